"""How fast each path is."""
