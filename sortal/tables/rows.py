"""The wanted columns of one table file, row by row."""

import contextlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from ..storage import StoragePath, raise_if_outage
from . import delimited
from .cells import as_text
from .decoding import lines
from .files import COMPRESSIONS, FORMATS, format_of
from .reading import Reading

# The row's number as an editor or a spreadsheet shows it, then its cells, or what is wrong with it.
Row = tuple[int, Sequence[Any] | str]

HEADER_WITHIN = 50  # rows
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)  # an id such as 1e5 stays as written


def fold(name: str) -> str:
    return " ".join(name.split()).casefold()


@dataclass(frozen=True)
class Table:
    """A table file. Its header is the first row that holds the column `anchor`."""

    file: StoragePath
    anchor: str
    reading: Reading = Reading()

    def columns(self) -> list[str]:
        with self._reading() as kind:
            if kind == "parquet":
                own = pq.read_schema(self._seekable()).names
            elif kind == "json":
                records = (record for _, record in islice(self._objects(), 1000) if isinstance(record, dict))
                own = list(dict.fromkeys(key for record in records for key in record))
            else:
                own = self._grid()[0]
        return [name for name in own if name]

    def has(self, name: str) -> bool:
        return fold(name) in map(fold, [*self.columns(), *self._partitions()])

    def require(self, wanted: Mapping[str, str], or_empty: bool = False) -> None:
        """Check that each column is there. `wanted` maps its name to the option that names another."""
        columns = self.columns()
        present = set(map(fold, [*columns, *self._partitions()]))
        if not columns and not or_empty:
            raise InputError(f"{self.file} holds no rows")
        for name, option in wanted.items():
            if columns and fold(name) not in present:
                listed = ", ".join(repr(column[:40]) for column in columns[:30])
                advice = f"; choose with {option}" if option else ""
                raise InputError(f"{self.file} has no column {name!r}. Its columns are {listed}{advice}")

    def rows(self, names: Sequence[str]) -> Iterator[Row]:
        """The cells under `names`, with None for an absent column. Empty rows are skipped."""
        partitions = {fold(key): value for key, value in self._partitions().items()}
        defaults = [partitions.get(fold(name)) for name in names]
        with self._reading() as kind:
            read = {"parquet": self._parquet_rows, "json": self._json_rows}.get(kind, self._grid_rows)
            yield from read(names, defaults)

    def sound_rows(self, names: Sequence[str]) -> Iterator[tuple[int, Sequence[Any]]]:
        """Give the rows of a table that has no rejects, such as examples: a broken row is an error."""
        for number, cells in self.rows(names):
            if isinstance(cells, str):
                raise InputError(f"{self.file}, row {number}: {cells}")
            yield number, cells

    @contextlib.contextmanager
    def _reading(self) -> Iterator[str]:
        kind = format_of(self.file)
        if kind is None:
            raise InputError(f"{self.file}: a table's name ends in {', '.join(FORMATS)}, then perhaps .gz, .bz2, .zst")
        try:
            yield kind
        except (OSError, pa.ArrowException, zipfile.BadZipFile, UnicodeError) as error:
            raise_if_outage(error)
            raise InputError(f"cannot read {self.file}: {error}") from None

    def _partitions(self) -> dict[str, str]:
        folders = (part.partition("=") for part in self.file.parent.path.split("/"))
        return {key: unquote(value) for key, equals, value in folders if equals}

    def _match(self, names: Sequence[str], columns: Sequence[str]) -> list[int | None]:
        places = []
        for name in names:
            found = [i for i, column in enumerate(columns) if column == name] or [
                i for i, column in enumerate(columns) if name and fold(column) == fold(name)
            ]
            if name and len(found) > 1:
                raise InputError(f"{self.file} has {len(found)} columns called {name!r}: rename all but one")
            places.append(found[0] if found and name else None)
        return places

    def _seekable(self) -> Any:
        if self.file.name.endswith(COMPRESSIONS):
            return io.BytesIO(self.file.fs.open_input_stream(self.file.path).read())
        return self.file.fs.open_input_file(self.file.path)

    def _parquet_rows(self, names: Sequence[str], defaults: Sequence[Any]) -> Iterator[Row]:
        file = pq.ParquetFile(self._seekable(), pre_buffer=False, buffer_size=1 << 20)
        columns = file.schema_arrow.names
        picked = [None if place is None else columns[place] for place in self._match(names, columns)]
        number = 1
        for batch in file.iter_batches(4096, columns=sorted(set(filter(None, picked)))):
            cells = [batch[c].to_pylist() if c else [default] * len(batch) for c, default in zip(picked, defaults)]
            yield from enumerate(zip(*cells), number)
            number += len(batch)

    def _objects(self) -> Iterator[tuple[int, dict[str, Any] | str]]:
        for number, line in enumerate(lines(self.file, self.reading.encoding), 1):
            if line.isspace():
                continue
            if number == 1 and (line.lstrip().startswith("[") or line.strip() == "{"):
                raise InputError(f"{self.file} is one JSON document: save it as JSON Lines, one object on each line")
            try:
                record = _JSON.decode(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                yield number, f"malformed JSON: {getattr(error, 'msg', 'too deeply nested')}"
            else:
                yield number, record if isinstance(record, dict) else "the line is not a JSON object"

    def _json_rows(self, names: Sequence[str], defaults: Sequence[Any]) -> Iterator[Row]:
        keys: tuple[str, ...] = ()
        picked: list[Any] = [None] * len(names)
        for number, record in self._objects():
            if isinstance(record, str):
                yield number, record
                continue
            if tuple(record) != keys:
                keys = tuple(record)
                picked = [None if place is None else keys[place] for place in self._match(names, keys)]
            yield number, list(map(record.get, picked, defaults))

    def _readings(self) -> Iterator[Iterable[Sequence[Any] | str]]:
        """Each way to see the file as a grid: a workbook's sheets, or text split by each delimiter."""
        if format_of(self.file) == "xlsx":
            import openpyxl

            for sheet in openpyxl.load_workbook(self._seekable(), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some exporters state too small a range
                yield sheet.iter_rows(values_only=True)
        else:
            for delimiter in delimited.ONE_COLUMN + delimited.DELIMITERS:
                yield delimited.records(lines(self.file, self.reading.encoding), delimiter)

    def _grid(self) -> tuple[list[str], Iterator[Row]]:
        """The header and the rows after it. With no header, the widest early row stands in for messages."""
        best: tuple[tuple[bool, int], list[str], Iterator[Row]] = ((False, 0), [], iter(()))
        for reading in self._readings():
            rows = enumerate(reading, 1)
            for seen, (_, cells) in enumerate(islice(rows, HEADER_WITHIN)):
                header = [] if isinstance(cells, str) else [as_text(cell) for cell in cells]
                anchored = fold(self.anchor) in map(fold, header)
                merit = (anchored, len(header) if anchored else sum(map(bool, header)) * (seen < 5))
                if merit > best[0]:
                    best = (merit, header, rows)
                if anchored:
                    break
        return best[1], best[2]

    def _grid_rows(self, names: Sequence[str], defaults: Sequence[Any]) -> Iterator[Row]:
        header, rows = self._grid()
        picked = list(zip(self._match(names, header), defaults))
        ragged_is_broken = format_of(self.file) == "csv"
        for number, cells in rows:
            if isinstance(cells, str):
                yield number, cells
            elif cells == header or not any(map(as_text, cells)):  # joined exports repeat their header
                continue
            elif ragged_is_broken and any(cells[len(header) :]):
                yield number, f"malformed row: {len(cells)} cells under a header of {len(header)}"
            else:
                yield number, [default if at is None or at >= len(cells) else cells[at] for at, default in picked]
