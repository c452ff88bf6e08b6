"""Filing items into the categories that exist, and finding the misfiled."""
