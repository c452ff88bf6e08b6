"""Which row of a grid is its header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .cells import as_text, fold
from .decoding import BYTE_ORDER_MARK
from .reading import Reading

_HEADER_WITHIN = 50  # rows
_ROWS_BELOW = 20  # that are sampled below the lowest header
# Two of these in one row are no accident.
_USUAL_COLUMNS = frozenset(["id", "text", "labels", "set", "title", "titles", "category", "categories"])
_ID_COLUMN = re.compile(r"(?i:(^|[ _.-])(id|key|uuid))$|[a-z]I[dD]$")


@dataclass(frozen=True)
class Header:
    """A grid's header or, where it has none with the wanted column, the widest early row, for messages."""

    names: list[str]
    number: int = 0  # of its row; 0 if the wanted column is not in it
    possible: int | None = None  # a row that holds the wanted column's name, yet seems to be data

    def merit(self) -> tuple[bool, int]:
        """Rank the headers that different ways to read a file give."""
        return bool(self.number), len(self.names) if self.number else _filled(self.names)


def sample_size(reading: Reading) -> int:
    """Count the first rows that `find_header` needs."""
    return max(_HEADER_WITHIN, reading.header_row or 0) + _ROWS_BELOW


def column_names(cells: Sequence[Any] | str) -> list[str]:
    """Read a row as a header. In joined files it may start with a byte-order mark, which hides its quotes."""
    names = [] if isinstance(cells, str) else list(map(as_text, cells))
    return [name[1:].strip('"') if name.startswith(BYTE_ORDER_MARK) else name for name in names]


def find_header(sample: Sequence[Sequence[Any] | str], anchor: str, reading: Reading, titles: bool = True) -> Header:
    """Find the first row that holds the column `anchor`, unless it is a row of a table that began above it.

    With `titles` false, rows above the header are not taken for a title merely because they are narrower.
    """
    rows, anchor = list(map(column_names, sample)), fold(anchor)
    stated = reading.header_row
    if stated and stated <= len(rows) and anchor in map(fold, rows[stated - 1]):
        return Header(rows[stated - 1], stated)
    found = Header(_widest(rows))
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        names = set(map(fold, row))
        if len(names & {anchor, *_USUAL_COLUMNS}) > 1:
            if anchor in names:
                return Header(row, index + 1)
            return found if found.number else Header(row)
        if anchor not in names or found.number:
            continue
        is_first = not any(map(any, rows[:index]))
        if not (is_first or _follows_a_gap(rows, index) or (titles and _is_widest_yet(rows, index))):
            return Header(_widest(rows[:index]), possible=index + 1)
        found = Header(row, index + 1)
        if _filled(row) > 1:  # a lone word may itself be a title
            break
    return found


def is_later_header(names: Sequence[str], header: Sequence[str]) -> bool:
    """Tell whether a row that holds a column's name is the header of another export, joined to the first."""
    folded, known = set(map(fold, names)) - {""}, set(map(fold, header)) - {""}
    shared, others = folded & known, folded - known
    if folded == known or (len(shared) > 1 and len(shared) > len(others)):
        return True
    has_only_words = all(len(name) < 30 and not any(map(str.isdigit, name)) for name in others)
    return len(folded) > 1 and has_only_words and (len(shared) > 1 or bool(_ID_COLUMN.search(names[0])))


def is_like_an_id(cell: str) -> bool:
    """Tell whether a cell is one word with a digit in it."""
    return " " not in cell and any(map(str.isdigit, cell))


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _widest(rows: Sequence[list[str]]) -> list[str]:
    """Find the fullest of the first few rows."""
    return max(rows[:5], key=_filled, default=[])


def _width(row: Sequence[str]) -> int:
    """Count the cells up to the last filled one. A lone cell is one wide, wherever it stands."""
    return _filled(row) if _filled(row) < 2 else max(index for index, cell in enumerate(row, 1) if cell)


def _is_widest_yet(rows: Sequence[Sequence[str]], index: int) -> bool:
    return all(_width(above) < _width(rows[index]) for above in rows[:index])


def _follows_a_gap(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Tell whether a row of short words opens a block, below a few lines that an empty one sets apart."""
    opens_block = not any(rows[index - 1]) and any(map(any, rows[index + 1 : index + 2]))
    is_wordy = all(len(cell) < 30 and not is_like_an_id(cell) for cell in rows[index])
    return opens_block and is_wordy and sum(map(any, rows[:index])) <= 5
