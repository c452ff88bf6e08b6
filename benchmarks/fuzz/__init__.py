"""Fuzzers for the readers: each input must give rows or a one-line error."""
