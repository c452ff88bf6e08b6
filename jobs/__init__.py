"""Ray drivers: one file for each command, and the run machinery that they share."""
