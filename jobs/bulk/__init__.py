"""The one path for every bulk job: read, key, compute what is new, commit, publish."""
