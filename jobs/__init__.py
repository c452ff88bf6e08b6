"""The commands, and all that runs them on Ray."""
