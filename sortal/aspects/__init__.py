"""Tagging reviews with the aspects that they talk about."""
