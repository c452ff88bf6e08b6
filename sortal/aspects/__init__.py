"""Tagging reviews with aspects."""
