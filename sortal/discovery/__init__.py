"""Finding what a category system lacks: groups of entities to name, and themes that no aspect catches."""
