"""`report.html`: one self-contained page for each run. It only reads: tasks sum up rows, and the driver merges."""
