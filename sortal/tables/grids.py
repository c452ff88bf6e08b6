"""The wanted cells of the rows below a header, for delimited text and for sheets alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any

from ..errors import InputError
from .cells import as_text
from .columns import Row, Wanted
from .decoding import BYTE_ORDER_MARK
from .header import Header, column_names, is_later_header
from .remarks import Remarks

# Says what is wrong, if anything, with a row that follows a broken one or has not as many cells as the header.
# It gets the row's cells and the header's width.
RowCheck = Callable[[Sequence[Any], int], str | None]


@dataclass(frozen=True)
class Grid:
    """Delimited text, or one sheet."""

    place: str  # for messages
    header: Header

    def rows(self, grid: Iterable[Row], wanted: Wanted, remarks: Remarks, fault_of: RowCheck) -> Iterator[Row]:
        """Pick the wanted cells from all the grid's rows. Joined exports are each read by their own header."""
        grid, names, spellings = iter(grid), self.header.names, self._spellings(wanted)
        for number, cells in islice(grid, self.header.number):
            if number < self.header.number and (isinstance(cells, str) or any(map(as_text, cells))):
                remarks.add("Skipped rows above the header", f"{self.place}, row {number}")
        pick, width, defaults = _picker(wanted.positions(names)), len(names), list(wanted.defaults)
        follows_break = False
        for number, cells in grid:
            if isinstance(cells, str):
                follows_break = True
                yield number, cells
            elif not spellings.isdisjoint(cells) and is_later_header(column_names(cells), names):
                names = column_names(cells)
                pick, width = _picker(self.matching_positions(wanted, names, number)), len(names)
                remarks.add("Skipped rows that are a further header", f"{self.place}, row {number}")
            elif not cells or (not as_text(cells[0]) and not any(map(as_text, cells))):
                continue
            elif len(cells) == width and not follows_break:
                yield number, pick([*cells, *defaults])
            else:
                fault = fault_of(cells, width)
                follows_break = bool(fault) and len(cells) < width
                yield number, fault or pick([*cells, *[None] * width, *defaults])

    def matching_positions(self, wanted: Wanted, names: Sequence[str], number: int) -> list[int | None]:
        """Find the wanted columns in a further header, which must have all those that this grid's has."""
        positions = wanted.positions(names)
        for name, before, now in zip(wanted.names, wanted.positions(self.header.names), positions):
            if before is not None and now is None:
                raise InputError(
                    f"{self.place}, row {number} is a further header, with no column {name!r}: "
                    "give the columns the same names throughout"
                )
        return positions

    def _spellings(self, wanted: Wanted) -> frozenset[str]:
        """List how a further header may spell a wanted column, so that other rows cost only one look-up."""
        written = filter(None, wanted.spellings(self.header.names))
        cases = {case(name) for name in written for case in (str, str.lower, str.upper, str.title)}
        forms = ("{}", "{} ", " {}", " {} ", BYTE_ORDER_MARK + "{}", BYTE_ORDER_MARK + '"{}"')
        return frozenset(form.format(name) for name in cases for form in forms)


def _picker(positions: Sequence[int | None]) -> Callable[[list[Any]], Sequence[Any]]:
    """Make a function that picks the wanted cells from a row that is followed by their defaults."""
    indexes = [index - len(positions) if position is None else position for index, position in enumerate(positions)]
    return itemgetter(*indexes) if len(indexes) > 1 else lambda cells: [cells[index] for index in indexes]
