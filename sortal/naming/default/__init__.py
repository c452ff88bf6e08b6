"""The default method: a digest of what the members share, and a learnt ranker."""
