"""Computing a result for each row of a large input, in files and without Ray. A runner places the tasks."""
