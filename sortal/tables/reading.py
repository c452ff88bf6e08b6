"""The user's options for reading tables."""

from dataclasses import dataclass

from .decoding import UTF8


@dataclass(frozen=True)
class Reading:
    """Settles what a file cannot say of itself. It applies to every table of a command."""

    encoding: str = UTF8  # of text with no byte-order mark
