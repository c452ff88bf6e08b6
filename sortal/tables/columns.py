"""The columns that a caller wants, and what the reader of each format gives for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..errors import InputError
from ..storage import StoragePath
from .cells import fold
from .remarks import Remarks

# The row's number as an editor or a spreadsheet shows it, then its cells, or what is wrong with it.
Row = tuple[int, Sequence[Any] | str]


@dataclass(frozen=True)
class Wanted:
    """Some columns of a file."""

    file: StoragePath
    names: Sequence[str]
    defaults: Sequence[Any]  # for each name, the cell where the file lacks that column

    def positions(self, columns: Sequence[str]) -> list[int | None]:
        """Find each name among the columns: as it is spelled, or else whatever its case and spaces."""
        return [self._position(name, columns) if name else None for name in self.names]

    def spellings(self, columns: Sequence[str]) -> list[str | None]:
        """Give each name as the columns spell it."""
        return [None if position is None else columns[position] for position in self.positions(columns)]

    def _position(self, name: str, columns: Sequence[str]) -> int | None:
        found = [index for index, column in enumerate(columns) if column == name]
        found = found or [index for index, column in enumerate(columns) if fold(column) == fold(name)]
        if len(found) > 1:
            raise InputError(f"{self.file} has {len(found)} columns called {name!r}: rename all but one")
        return found[0] if found else None


class FormatReader(Protocol):
    """Reads one file of one format."""

    columns: list[str]
    possible_header: int | None  # a row that holds the wanted column's name, yet seems to be data

    def rows(self, wanted: Wanted, remarks: Remarks) -> Iterator[Row]: ...
