"""Parquet files."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..storage import StoragePath
from .cells import fold, is_utf8
from .columns import Row, Wanted
from .opening import COMPRESSIONS, ending_of, read_whole
from .reading import Reading
from .remarks import Remarks

_BATCH_ROWS = 4096
_LONGEST_BINARY_ID = 32  # bytes
_BINARY_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


class ParquetReader:
    """Reads only the wanted columns, a batch at a time."""

    possible_header: int | None = None

    def __init__(self, file: StoragePath, anchor: str, reading: Reading) -> None:
        source = read_whole(file) if ending_of(file.name) in COMPRESSIONS else file.fs.open_input_file(file.path)
        self.parquet = pq.ParquetFile(source, pre_buffer=False, buffer_size=1 << 20)
        self.anchor = anchor
        self.columns: list[str] = self.parquet.schema_arrow.names

    def rows(self, wanted: Wanted, remarks: Remarks) -> Iterator[Row]:
        picked, schema = wanted.spellings(self.columns), self.parquet.schema_arrow
        has_bytes = any(schema.field(name).type in _BINARY_TYPES for name in picked if name)
        count = 0
        for batch in self.parquet.iter_batches(_BATCH_ROWS, columns=sorted(set(filter(None, picked)))):
            columns = [
                batch[name].to_pylist() if name else [default] * len(batch)
                for name, default in zip(picked, wanted.defaults)
            ]
            rows = zip(*columns)
            yield from enumerate((self._fault(wanted, row) or row for row in rows) if has_bytes else rows, count + 1)
            count += len(batch)
        if any(picked) and count != self.parquet.metadata.num_rows:
            raise OSError(f"it holds {count:,} rows, and states {self.parquet.metadata.num_rows:,}")

    def _fault(self, wanted: Wanted, cells: Sequence[Any]) -> str | None:
        """Refuse bytes that are neither text nor could be an id."""
        for name, cell in zip(wanted.names, cells):
            is_binary = isinstance(cell, bytes) and not is_utf8(cell)
            if is_binary and (len(cell) > _LONGEST_BINARY_ID or fold(name) == fold(self.anchor)):
                return f"the column {name!r} is not UTF-8 text"
        return None
