"""Comma-, semicolon- or tab-separated text, where one broken row costs only itself."""

import csv
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice, tee
from typing import Any

from ..errors import InputError
from ..storage import StoragePath
from .columns import Row, Wanted
from .decoding import MAX_LINE, lines
from .grids import Grid
from .header import find_header, is_like_an_id, sample_size
from .quoting import Likeness, likeness_to_rows
from .reading import Reading
from .remarks import Remarks

_ONE_COLUMN = "\x1f"  # a delimiter that text never holds
_DELIMITERS = _ONE_COLUMN + ",;\t|"
_OFTEN_UNQUOTED = ("\t", _ONE_COLUMN)  # many programs write these with quotes as plain text

Record = Sequence[str] | str  # its cells, or what is wrong with it


class DelimitedReader:
    """Reads with the delimiter that gives the widest header."""

    def __init__(self, file: StoragePath, anchor: str, reading: Reading) -> None:
        self.file, self.reading = file, reading
        samples = {
            delimiter: [record for _, record in islice(_records(copy, delimiter), sample_size(reading))]
            for delimiter, copy in zip(_DELIMITERS, tee(lines(file, reading.encoding), len(_DELIMITERS)))
        }
        most_regular = max(map(_regularity, samples.values()))
        headers = {
            delimiter: find_header(sample, anchor, reading, titles=_regularity(sample) == most_regular)
            for delimiter, sample in samples.items()
        }
        self.delimiter = max(headers, key=lambda delimiter: headers[delimiter].merit())
        self.header = headers[self.delimiter]
        self.columns, self.possible_header = self.header.names, self.header.possible
        below = samples[self.delimiter][self.header.number :]
        self.first_rows = [record for record in below if not isinstance(record, str) and any(record)]

    def rows(self, wanted: Wanted, remarks: Remarks) -> Iterator[Row]:
        text = lines(self.file, self.reading.encoding)
        records = _records(text, self.delimiter, partial(self._has_stray_quote, remarks))
        grid = Grid(str(self.file), self.header)
        return grid.rows(records, wanted, remarks, self._fault)

    def _fault(self, cells: Sequence[Any], width: int) -> str | None:
        """Refuse a row whose text may be cut by a delimiter or a line break that was not quoted."""
        if len(cells) == width:  # so it follows a broken row
            is_remainder = self._starts_rows_with_ids and " " in cells[0].strip()
            return "malformed row: it seems to be the rest of the row above" if is_remainder else None
        fault = f"malformed row: {len(cells)} cells under a header of {width}"
        if len(cells) > width:
            return None if len(cells) <= self._padded_width and not any(map(str.strip, cells[width:])) else fault
        lacks_only_unnamed = width == len(self.columns) and not any(self.columns[len(cells) :])
        if self.reading.short_rows or lacks_only_unnamed:
            return None
        return f"{fault}; if only empty cells are left out, give --short-rows"

    @cached_property
    def _starts_rows_with_ids(self) -> bool:
        return 2 * sum(is_like_an_id(row[0]) for row in self.first_rows) > len(self.first_rows)

    @cached_property
    def _is_spaced(self) -> bool:
        """Whether the header has a space after every delimiter, as the rows then do."""
        first_lines = islice(lines(self.file, self.reading.encoding), self.header.number)
        header_line = "".join(deque(first_lines, maxlen=1))
        return header_line.count(f"{self.delimiter} ") >= len(self.columns) - 1

    @cached_property
    def _padded_width(self) -> int:
        """Count the cells that every row has, as when a delimiter ends each. It is 0 if prose may be split."""
        first_lines = islice(lines(self.file, self.reading.encoding), sample_size(self.reading))
        below = islice(csv.reader(first_lines, delimiter=self.delimiter), self.header.number, None)
        if any(cell.startswith(" ") for row in below for cell in row[1:] if cell.strip()):
            return 0
        return min(map(len, self.first_rows), default=0)

    def _has_stray_quote(self, remarks: Remarks, number: int, cells: Sequence[str], taken: Sequence[str]) -> bool:
        """Decide whether a quote that seems to open a cell is only text, so that its line is a row by itself."""
        choice, width = self.reading.quoted_rows, len(self.columns)
        if number <= self.header.number or choice == "keep":
            return False
        if len(taken) == 1:
            return len(cells) < width == taken[0].count(self.delimiter) + 1
        likeness = Likeness.WEAK
        if self.delimiter != _ONE_COLUMN:
            likeness = likeness_to_rows(taken, self.delimiter, width, self._is_spaced)
        if likeness == Likeness.NONE:
            return False
        if choice or len(cells) < width:
            return True
        place, is_tab_separated = f"{self.file}, row {number}", self.delimiter == "\t"
        if is_tab_separated and likeness == Likeness.STRONG:
            remarks.add("Stray quotes read as text (--quoted-rows keep reads what they enclose as one cell)", place)
            return True
        if not is_tab_separated and likeness == Likeness.WEAK:
            remarks.add("Quoted cells of several lines read as one (--quoted-rows split reads each line)", place)
            return False
        raise InputError(
            f"{place}: a quoted cell of {len(taken):,} lines seems to hold whole rows. "
            "Give --quoted-rows split if its quotes are stray, or --quoted-rows keep if it is one cell"
        )


def _regularity(sample: Sequence[Record]) -> int:
    """Count the records that have the commonest width, of those that the delimiter splits at all."""
    widths = Counter(len(record) for record in sample if not isinstance(record, str) and len(record) > 1)
    return max(widths.values(), default=0)


def _records(
    text: Iterator[str], delimiter: str, has_stray_quote: Callable[[int, list[str], list[str]], bool] | None = None
) -> Iterator[Row]:
    """Split lines into numbered records. `has_stray_quote` is asked where quotes hold a line break or a tab."""
    csv.field_size_limit(MAX_LINE)
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(text, "")):
            taken.append(line)
            yield line

    number = 1
    while True:
        fault = None
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True):
                is_doubtful = len(taken) > 1 or (delimiter == "\t" and taken[0].count("\t") >= len(cells) > 0)
                if is_doubtful and has_stray_quote and has_stray_quote(number, cells, taken):
                    break
                taken.clear()
                yield number, cells
                number += 1
            else:
                return
        except csv.Error as error:
            fault = None if delimiter in _OFTEN_UNQUOTED else f"malformed row: {error}"
        # A stray quote swallowed the lines after its own, so those are read again.
        returned.extendleft(reversed(taken[1:]))
        first_line = taken[0].rstrip("\r\n")
        taken.clear()
        yield number, fault or first_line.split(delimiter)
        number += 1
