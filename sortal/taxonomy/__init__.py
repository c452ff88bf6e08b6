"""Categories: their names, their members and their tree."""
