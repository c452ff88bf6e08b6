"""Users' files, as sources of rows for the bulk path."""
