"""Parquet files sorted by an integer `slot`, so that one task can gather a range of slots from all of them.

This is the only shuffle: tasks write shards, the driver passes on their names, and each next task reads one bucket.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.errors import InputError
from sortal.hashing import checksum
from sortal.schemas import with_columns
from sortal.storage import StoragePath, as_parquet
from sortal.tables.opening import naming_damage

SLOTS = 2**32
BUCKET_BYTES = 48 * 2**20  # what one task holds, in Arrow's measure
_ROW_GROUP_BYTES, _MOST_ROW_GROUPS = 2**19, 64


class Bucket(NamedTuple):
    """A range of slots."""

    start: int = 0
    end: int = SLOTS  # is left out


@dataclass(frozen=True)
class Shard:
    """A file of slotted rows. Its name holds the other fields, so that a listing is enough to plan with."""

    file: StoragePath
    first_slot: int
    last_slot: int
    rows: int
    size: int

    @staticmethod
    def named(file: StoragePath) -> Shard:
        first_slot, last_slot, rows, size = map(int, file.name.split("-")[:4])
        return Shard(file, first_slot, last_slot, rows, size)

    def is_sound(self) -> bool:
        """Whether the file has the checksum that its name ends in. One of format 1 has none, and need only decode."""
        _, *checksums, _ = self.file.name.split(".")
        try:
            with naming_damage(self.file):
                return checksums == [self.file.checksum()] if checksums else len(self.file.open_parquet().read()) > 0
        except InputError:
            return False


def write(table: pa.Table, folder: StoragePath, tag: object) -> list[Shard]:
    """Write rows as a shard, if there are any. A retried task has the same tag, and so overwrites its own file."""
    if not len(table):
        return []
    table = table.sort_by("slot")
    first_slot, last_slot = table["slot"][0].as_py(), table["slot"][-1].as_py()
    row_groups = min(_MOST_ROW_GROUPS, 1 + table.nbytes // _ROW_GROUP_BYTES)
    data = as_parquet(table, math.ceil(len(table) / row_groups), statistics=["slot"])
    file = folder / f"{first_slot}-{last_slot}-{len(table)}-{table.nbytes}-{tag}.{checksum([data])}.parquet"
    file.write(data)
    return [Shard.named(file)]


def listed(folder: StoragePath) -> list[Shard]:
    return [Shard.named(file) for file in folder.files() if file.name.endswith(".parquet")]


def touching(shards: Iterable[Shard], bucket: Bucket) -> list[Shard]:
    return [shard for shard in shards if shard.first_slot < bucket.end and shard.last_slot >= bucket.start]


def read(shards: Iterable[Shard], bucket: Bucket, schema: pa.Schema) -> pa.Table:
    """Read the rows whose slot is in the bucket, with the columns of `schema`."""
    tables = [schema.empty_table()]
    for shard in touching(shards, bucket):
        file = shard.file.open_parquet()
        slot_column = [file.schema.column(index).path for index in range(file.metadata.num_columns)].index("slot")
        limits = (file.metadata.row_group(index).column(slot_column).statistics for index in range(file.num_row_groups))
        groups = [index for index, slots in enumerate(limits) if slots.min < bucket.end and slots.max >= bucket.start]
        table = file.read_row_groups(groups, columns=list({*schema.names, "slot"}), use_threads=False)
        start, end = np.searchsorted(table["slot"].to_numpy(), bucket)
        tables.append(table.slice(start, end - start).select(schema.names).cast(schema))
    return pa.concat_tables(tables)


def buckets(shards: Sequence[Shard]) -> list[Bucket]:
    """Cut the slots into equal buckets, each small enough for one task."""
    count = 1 + sum(shard.size for shard in shards) // BUCKET_BYTES
    return [Bucket(SLOTS * index // count, SLOTS * (index + 1) // count) for index in range(count)]


def hash_halves(hashes: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """View 128-bit hashes as integers: (hashes, 2)."""
    array = pa.chunked_array(hashes if isinstance(hashes, pa.ChunkedArray) else [hashes]).combine_chunks()
    return np.frombuffer(array.buffers()[1] or b"", "<u8", 2 * len(array), 16 * array.offset).reshape(-1, 2)


def slotted(table: pa.Table, hashes: pa.ChunkedArray | pa.Array) -> pa.Table:
    """Give each row the slot of its hash."""
    return with_columns(table, pa.table({"slot": (hash_halves(hashes)[:, 0] >> 32).astype(np.int64)}))


def look_up(keys: pa.ChunkedArray, table: pa.Table, by: str = "key") -> pa.Table:
    """Give, for each key, the first row of `table` that has it, or nulls."""
    return table.take(pc.index_in(keys, value_set=table[by].combine_chunks()))


def distinct(table: pa.Table, by: str = "key") -> pa.Table:
    """Keep the first row with each value."""
    return look_up(pc.unique(table[by]), table, by)
