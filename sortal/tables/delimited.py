"""Records of comma-, semicolon- or tab-separated text, where one broken row costs only itself."""

import csv
from collections import deque
from collections.abc import Iterator

from .decoding import MAX_LINE

DELIMITERS = ",;\t|"
ONE_COLUMN = "\x1f"  # a delimiter that text never holds


def records(lines: Iterator[str], delimiter: str) -> Iterator[list[str] | str]:
    """Each record's cells, or what is wrong with it."""
    csv.field_size_limit(MAX_LINE)
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(lines, "")):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True):
                taken.clear()
                yield cells
            return
        except csv.Error as error:
            # An unclosed quote swallows the rows after it, so those are read again.
            returned.extendleft(reversed(taken[1:]))
            first = taken[0].rstrip("\r\n")
            taken.clear()
            yield first.split(delimiter) if delimiter in ("\t", ONE_COLUMN) else f"malformed row: {error}"
