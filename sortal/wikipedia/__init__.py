"""From the records of a Wikipedia dump to entities and categories."""
