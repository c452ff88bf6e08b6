"""The wanted columns of one table file, row by row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..errors import InputError
from ..storage import StoragePath
from .cells import fold
from .columns import FormatReader, Row, Wanted
from .delimited import DelimitedReader
from .files import FORMATS, format_of_name
from .json_records import JsonReader
from .opening import COMPRESSIONS, FileVersion, content_name, naming_damage, require_unchanged
from .parquet import ParquetReader
from .reading import Reading
from .remarks import Remarks
from .workbooks import WorkbookReader

_READERS: dict[str, Callable[[StoragePath, str, Reading], FormatReader]] = {
    "csv": DelimitedReader,
    "json": JsonReader,
    "parquet": ParquetReader,
    "workbook": WorkbookReader,
}


class _Opened(NamedTuple):
    version: FileVersion  # from before anything was read
    reader: FormatReader


@dataclass(frozen=True)
class Table:
    """A table file. Its header is the row that holds the column `anchor`."""

    file: StoragePath
    anchor: str
    reading: Reading = Reading()

    def columns(self) -> list[str]:
        """List the names in the header."""
        return [name for name in self._opened.reader.columns if name]

    def has(self, name: str) -> bool:
        """Tell whether a column is in the header, or is a `key=value` folder above the file."""
        return fold(name) in map(fold, [*self.columns(), *self._partitions()])

    def require(self, wanted: Mapping[str, str], or_empty: bool = False) -> None:
        """Check that each column is there. `wanted` maps its name to the option that names another."""
        columns = self.columns()
        if not columns and not or_empty:
            raise InputError(f"{self.file} holds no rows")
        for name, option in wanted.items():
            if columns and not self.has(name):
                listed = ", ".join(repr(column[:40]) for column in columns[:30])
                advice = f"; choose with {option}" if option else ""
                if number := self._opened.reader.possible_header:
                    advice += f", or give --header-row {number} if that row is the header"
                raise InputError(f"{self.file} has no column {name!r}. Its columns are {listed}{advice}")

    def remark_on_absent(self, names: Sequence[str], remarks: Remarks) -> None:
        """Note each of these columns that the file lacks, though the input's first file has it."""
        for name in names:
            if self.columns() and not self.has(name):
                remarks.add(f"Files with no column {name!r}, which is left blank", str(self.file))

    def rows(self, names: Sequence[str], remarks: Remarks | None = None) -> Iterator[Row]:
        """Read the cells under `names`, with None for an absent column.

        Empty rows are passed over. What else is skipped goes into `remarks`, or without them into the log.
        """
        partitions = {fold(key): value for key, value in self._partitions().items()}
        wanted = Wanted(self.file, names, [partitions.get(fold(name)) for name in names])
        collected = Remarks() if remarks is None else remarks
        with naming_damage(self.file):
            yield from self._opened.reader.rows(wanted, collected)
            require_unchanged(self.file, self._opened.version)
        if remarks is None:
            collected.log()

    def sound_rows(self, names: Sequence[str]) -> Iterator[tuple[int, Sequence[Any]]]:
        """Read the rows of a table that has no rejects, such as examples: a broken row is an error."""
        for number, cells in self.rows(names):
            if isinstance(cells, str):
                raise InputError(f"{self.place(number)}: {cells}")
            yield number, cells

    def place(self, number: int) -> str:
        """Name a row, for a message."""
        return f"{self.file}, row {number}"

    @cached_property
    def _opened(self) -> _Opened:
        with naming_damage(self.file):
            version, kind = FileVersion.of(self.file), format_of_name(content_name(self.file))
            if kind is None:
                endings = f"{', '.join(FORMATS)}, then perhaps {', '.join(COMPRESSIONS)}"
                raise InputError(f"{self.file}: a table's name ends in {endings}")
            return _Opened(version, _READERS[kind](self.file, self.anchor, self.reading))

    def _partitions(self) -> dict[str, str]:
        folders = (part.partition("=") for part in self.file.parent.path.split("/"))
        return {key: unquote(value) for key, equals, value in folders if equals}


def first_table(files: Sequence[StoragePath], anchor: str, reading: Reading) -> Table:
    """Open the first file that has any columns. Spark and its like leave empty parts among the others."""
    tables = (Table(file, anchor, reading) for file in files if file.size())
    return next((table for table in tables if table.columns()), Table(files[0], anchor, reading))
