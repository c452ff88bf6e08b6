"""What the bulk path needs from an input, and what all inputs share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import pyarrow as pa

from sortal.storage import StoragePath

from . import shards
from .shards import Shard
from .tasks import Runner

ROW_BITS = 40  # a row's `order` is its file's index, and then its number in this many bits
FLUSH_BYTES = 40 * 2**20

# The columns of every source's rows.
COMMON = pa.schema(
    [
        ("slot", pa.int64()),
        ("order", pa.int64()),
        ("id", pa.string()),
        ("identity", pa.binary(16)),  # which review or set this is, from one run to the next
        ("key", pa.binary(16)),  # a hash of all that decides its result
        ("reason", pa.string()),  # why it is a reject
        ("kept", pa.list_(pa.string())),  # the cells of the `--keep` columns
    ]
)

Row = TypeVar("Row")


class NumberedFile(NamedTuple):
    number: int  # among the input's files
    file: StoragePath

    def order(self, row: int) -> int:
        return self.number << ROW_BITS | row


@dataclass(frozen=True)
class Gathered:
    """An input that has been read."""

    shards: list[Shard]  # slotted by `identity`
    cuts: list[int]  # orders that split the input into parts that one task can hold

    @staticmethod
    def write(tables: Iterable[pa.Table], folder: StoragePath, tag: object) -> Gathered:
        written, cuts = [], []
        for index, table in enumerate(tables):
            cuts.append(int(table["order"].to_numpy().min()))
            written += shards.write(shards.slotted(table, table["identity"]), folder, f"{tag}_{index}")
        return Gathered(written, cuts)

    @staticmethod
    def join(parts: Sequence[Gathered]) -> Gathered:
        return Gathered(
            [shard for part in parts for shard in part.shards], [cut for part in parts for cut in part.cuts]
        )


class Source(Protocol):
    """An input to the bulk path."""

    @property
    def unit(self) -> str:
        """What its rows are called, such as "reviews"."""

    @property
    def id_name(self) -> str:
        """The results' first column."""

    @property
    def files(self) -> Sequence[StoragePath]: ...

    @property
    def keep(self) -> Sequence[str]:
        """The user's columns that are carried into the results."""

    @property
    def payload(self) -> pa.Schema:
        """The columns that actors read."""

    @property
    def schema(self) -> pa.Schema:
        """`COMMON`, the payload, and any columns of its own."""

    @property
    def shown(self) -> Sequence[str]:
        """Its own columns that are published beside the results."""

    @property
    def has_ids(self) -> bool: ...

    def gather(self, runner: Runner, folder: StoragePath, limit: int | None) -> Gathered:
        """Read the input once."""

    def merge(self, rows: pa.Table) -> pa.Table:
        """Make one row for each review or set, from all that was gathered for some identities."""


def numbered(files: Sequence[StoragePath]) -> list[NumberedFile]:
    return [NumberedFile(number, file) for number, file in enumerate(files)]


def file_groups(files: Sequence[StoragePath], width: int, limit: int | None = None) -> list[list[NumberedFile]]:
    """Group neighbouring files: a few groups for each task that can run, or one that can count up to a limit."""
    size, every_file = len(files) if limit else -(-len(files) // (4 * width)), numbered(files)
    return [every_file[start : start + size] for start in range(0, len(files), size)]


def short_names(files: Sequence[StoragePath]) -> list[str]:
    """Give each file's path from the folder that holds them all."""
    paths = [os.path.join("/", file.path) for file in files]  # a URI's starts with its bucket
    root = os.path.commonpath(list(map(os.path.dirname, paths)))
    return [os.path.relpath(path, root) for path in paths]


def in_batches(rows: Iterable[Row], size: Callable[[Row], int]) -> Iterator[list[Row]]:
    """Collect rows until their sizes add up to what one shard should hold."""
    batch, total = [], 0
    for row in rows:
        batch.append(row)
        total += size(row) + 100
        if total >= FLUSH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def table_of(rows: Sequence[tuple], schema: pa.Schema) -> pa.Table:
    """Make a table from tuples whose fields are in the schema's order."""
    return pa.table(list(zip(*rows)), schema=schema) if rows else schema.empty_table()
