"""Parquet files sorted by an integer `slot`, so that one task can gather a range of slots from all of them.

This is the only shuffle: tasks write shards, the driver passes on their names, and each next task reads one range.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...storage import Place

SLOTS = 2**32
BUCKET_BYTES = 48 * 2**20  # what one task holds, in Arrow's measure
Range = tuple[int, int]  # the end is left out


@dataclass(frozen=True)
class Shard:
    file: Place
    first: int
    last: int
    rows: int
    size: int

    @staticmethod
    def named(file: Place) -> Shard:
        return Shard(file, *map(int, file.name.split("-")[:4]))


def to_parquet(table: pa.Table, file: Place, group_rows: int | None = None) -> None:
    sink = pa.BufferOutputStream()
    statistics = ["slot"] if "slot" in table.column_names else True
    pq.write_table(
        table, sink, row_group_size=group_rows, compression="zstd", use_dictionary=False, write_statistics=statistics
    )
    file.write(sink.getvalue())


def open_parquet(file: Place) -> pq.ParquetFile:
    return pq.ParquetFile(file.fs.open_input_file(file.path))


def write(table: pa.Table, folder: Place, tag: object) -> list[Shard]:
    """The name depends only on the rows and the tag, so a retried task overwrites its own file."""
    if not len(table):
        return []
    table = table.sort_by("slot")
    first, last = table["slot"][0].as_py(), table["slot"][-1].as_py()
    file = folder / f"{first}-{last}-{len(table)}-{table.nbytes}-{tag}.parquet"
    to_parquet(table, file, math.ceil(len(table) / min(64, 1 + table.nbytes // 2**19)))
    return [Shard.named(file)]


def listed(folder: Place) -> list[Shard]:
    return [Shard.named(file) for file in folder.files() if file.name.endswith(".parquet")]


def touching(shards: Iterable[Shard], span: Range) -> list[Shard]:
    return [shard for shard in shards if shard.first < span[1] and shard.last >= span[0]]


def read(shards: Iterable[Shard], span: Range, schema: pa.Schema) -> pa.Table:
    """The rows whose slot is in `span`, with the columns of `schema`."""
    tables = [schema.empty_table()]
    for shard in touching(shards, span):
        file = open_parquet(shard.file)
        column = [file.schema.column(i).path for i in range(file.metadata.num_columns)].index("slot")
        limits = [file.metadata.row_group(i).column(column).statistics for i in range(file.num_row_groups)]
        groups = [i for i, slots in enumerate(limits) if slots.min < span[1] and slots.max >= span[0]]
        table = file.read_row_groups(groups, columns=list({*schema.names, "slot"}), use_threads=False)
        start, end = np.searchsorted(table["slot"].to_numpy(), span)
        tables.append(table.slice(start, end - start).select(schema.names).cast(schema))
    return pa.concat_tables(tables)


def buckets(shards: Sequence[Shard]) -> list[Range]:
    """Equal ranges of hashed slots, each small enough for one task."""
    count = 1 + sum(shard.size for shard in shards) // BUCKET_BYTES
    return [(SLOTS * i // count, SLOTS * (i + 1) // count) for i in range(count)]


def hash_words(hashes: pa.ChunkedArray) -> np.ndarray:
    """128-bit hashes as pairs of integers."""
    array = hashes.combine_chunks()
    return np.frombuffer(array.buffers()[1] or b"", "<u8", 2 * len(array), 16 * array.offset).reshape(-1, 2)


def slotted(table: pa.Table, by: str) -> pa.Table:
    """The table with its slots taken from a column of hashes."""
    slots = pa.array((hash_words(table[by])[:, 0] >> 32).astype(np.int64))
    return with_column(table, "slot", slots)


def with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    if name in table.column_names:
        return table.set_column(table.column_names.index(name), name, values)
    return table.append_column(name, values)


def look_up(keys: pa.ChunkedArray, table: pa.Table, by: str = "key") -> pa.Table:
    """For each key, the first row of `table` that has it, or nulls."""
    return table.take(pc.index_in(keys, value_set=table[by].combine_chunks()))


def distinct(table: pa.Table, by: str = "key") -> pa.Table:
    return look_up(pc.unique(table[by]), table, by)
