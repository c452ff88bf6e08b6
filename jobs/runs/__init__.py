"""A run: its record, its folder, and the life cycle that every command goes through."""
