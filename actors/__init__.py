"""Model-holding classes for Ray Data. Each takes an Arrow batch and returns one, and imports no Ray."""
