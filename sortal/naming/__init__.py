"""Naming the category that a set of entities shares."""
