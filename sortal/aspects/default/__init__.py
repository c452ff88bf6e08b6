"""The default method: a small encoder that was trained on opinions, with a linear head."""
