"""The default method: a small sentence encoder with a linear head."""
