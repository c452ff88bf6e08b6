"""The steps that commands are made of."""
