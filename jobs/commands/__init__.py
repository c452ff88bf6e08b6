"""One module for each command, with frozen `Options` and `run(options)`."""
