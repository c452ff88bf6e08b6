"""The recipes of the packaged opinion encoders. `sortal/aspects/default/trained/README.md` gives the commands."""
