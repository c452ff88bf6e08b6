"""What the path needs from an input, and what all inputs share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from ...storage import Place
from . import shards
from .shards import Shard

ROW_BITS = 40  # a row's order is its file's index, then its number
FLUSH_BYTES = 40 * 2**20

# `ident` says which review or set a row is, from one run to the next. `key` hashes what decides its result.
COMMON = pa.schema(
    [
        ("slot", pa.int64()),
        ("order", pa.int64()),
        ("id", pa.string()),
        ("ident", pa.binary(16)),
        ("key", pa.binary(16)),
        ("reason", pa.string()),
        ("kept", pa.list_(pa.string())),
    ]
)


class Tasks(Protocol):
    def width(self) -> int: ...

    def map(self, task: Callable[..., Any], items: Iterable[tuple[Any, ...]]) -> list[Any]: ...


@dataclass(frozen=True)
class Gathered:
    shards: list[Shard]  # slotted by `ident`
    cuts: list[int]  # orders that split the input into parts that one task can hold


class Source(Protocol):
    @property
    def unit(self) -> str:
        """What its rows are called."""

    @property
    def id_name(self) -> str:
        """The results' first column."""

    @property
    def files(self) -> Sequence[Place]: ...

    @property
    def keep(self) -> Sequence[str]: ...

    @property
    def payload(self) -> pa.Schema:
        """The columns that actors read."""

    @property
    def schema(self) -> pa.Schema:
        """COMMON, the payload, and any of its own."""

    @property
    def shown(self) -> Sequence[str]:
        """Its own columns that are published beside the results."""

    @property
    def has_ids(self) -> bool: ...

    def gather(self, tasks: Tasks, folder: Place, limit: int | None) -> Gathered:
        """Read the input once."""

    def merge(self, rows: pa.Table) -> pa.Table:
        """From all that was gathered for some idents, one row for each review or set."""


def file_groups(files: Sequence[Place], width: int, limit: int | None = None) -> list[list[tuple[int, Place]]]:
    """Runs of neighbouring files with their indexes: a few for each task that can run, or one to count to a limit."""
    size = len(files) if limit else -(-len(files) // (4 * width))
    indexed = list(enumerate(files))
    return [indexed[start : start + size] for start in range(0, len(files), size)]


def first_filled(files: Sequence[Place]) -> Place:
    """Spark and its like leave empty parts among the others."""
    return next((file for file in files if file.size()), files[0])


def short_names(files: Sequence[Place]) -> list[str]:
    """Each file's path from the folder that holds them all."""
    root = os.path.commonpath([file.parent.path for file in files])
    return [os.path.relpath(file.path, root) for file in files]


def in_batches(rows: Iterable[Any], size: Callable[[Any], int]) -> Iterator[list[Any]]:
    batch, total = [], 0
    for row in rows:
        batch.append(row)
        total += size(row) + 100
        if total >= FLUSH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def write_gathered(tables: Iterable[pa.Table], folder: Place, tag: object) -> Gathered:
    written, cuts = [], []
    for index, table in enumerate(tables):
        cuts.append(int(table["order"].to_numpy().min()))
        written += shards.write(shards.slotted(table, "ident"), folder, f"{tag}_{index}")
    return Gathered(written, cuts)


def join_gathered(parts: Sequence[Gathered]) -> Gathered:
    return Gathered([shard for part in parts for shard in part.shards], [cut for part in parts for cut in part.cuts])
