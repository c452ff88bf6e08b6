"""From an input to shards of keyed rows, with a count of what differs from the published input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.errors import InputError
from sortal.storage import StoragePath

from . import shards
from .shards import Bucket, Shard
from .source import ROW_BITS, Source, short_names
from .tasks import Runner

# Half of each readable row's identity, and half of its key.
_LEDGER = pa.schema([("slot", pa.int64()), ("ident", pa.uint64()), ("content", pa.uint64())])


@dataclass(frozen=True)
class InputCounts:
    input: int = 0
    unreadable: int = 0
    before: int = 0  # readable rows in the published input
    new: int = 0
    changed: int = 0
    removed: int = 0
    repeated_ids: int = 0

    def __add__(self, other: InputCounts) -> InputCounts:
        return InputCounts(*map(sum, zip(astuple(self), astuple(other))))


@dataclass(frozen=True)
class Ledgers:
    """A ledger lists a generation's rows in 16 bytes each, for the next run to compare with."""

    published: Sequence[Shard]
    new_folder: StoragePath


@dataclass(frozen=True)
class Staged:
    """An input whose rows have their keys."""

    source: Source
    shards: list[Shard]  # slotted by key
    cuts: list[int]
    counts: InputCounts
    first_reject: str  # its place and its reason

    @property
    def has_news(self) -> bool:
        return bool(self.counts.new or self.counts.changed)

    def require_readable(self) -> None:
        total, unreadable = self.counts.input, self.counts.unreadable
        if not total:
            raise InputError(f"{self.source.files[0]} holds no {self.source.unit}")
        if 2 * unreadable > total:
            raise InputError(f"{unreadable:,} of {total:,} {self.source.unit} are rejected, as in {self.first_reject}")

    def readable(self, bucket: Bucket, schema: pa.Schema) -> pa.Table:
        """Read a bucket's rows, less the rejects."""
        rows = shards.read(self.shards, bucket, schema.append(pa.field("reason", pa.string())))
        return rows.filter(rows["reason"].is_null()).drop_columns("reason")


class _StagedBucket(NamedTuple):
    shards: list[Shard]
    counts: InputCounts
    first_reject: tuple[int, str] | None  # its order and its reason


def stage(
    source: Source, runner: Runner, scratch: StoragePath, limit: int | None = None, ledgers: Ledgers | None = None
) -> Staged:
    """Read an input, merge its rows by identity, and slot them by key."""
    gathered = source.gather(runner, scratch / "gathered", limit)
    buckets = shards.buckets([*gathered.shards, *(ledgers.published if ledgers else ())])
    parts = runner.map(
        _stage_bucket, [(source, gathered.shards, bucket, scratch / "staged", ledgers) for bucket in buckets]
    )
    (scratch / "gathered").remove()
    first_reject = ""
    if rejects := [part.first_reject for part in parts if part.first_reject]:
        order, reason = min(rejects)
        first_reject = f"{short_names(source.files)[order >> ROW_BITS]}, row {order % 2**ROW_BITS}: {reason}"
    counts = sum((part.counts for part in parts), InputCounts())
    return Staged(source, [shard for part in parts for shard in part.shards], gathered.cuts, counts, first_reject)


def _stage_bucket(
    source: Source, gathered: list[Shard], bucket: Bucket, folder: StoragePath, ledgers: Ledgers | None
) -> _StagedBucket:
    rows = source.merge(shards.read(gathered, bucket, source.schema))
    rejects = rows.select(["order", "reason"]).filter(rows["reason"].is_valid()).sort_by("order")
    readable = rows.select(["slot", "identity", "key"]).filter(rows["reason"].is_null())
    identities, contents = (shards.hash_halves(readable[name])[:, 1] for name in ("identity", "key"))
    if ledgers:
        shards.write(
            pa.table([readable["slot"], identities, contents], schema=_LEDGER), ledgers.new_folder, bucket.start
        )
    before = shards.read(ledgers.published if ledgers else (), bucket, _LEDGER)
    old_identities, old_contents = before["ident"].to_numpy(), before["content"].to_numpy()
    is_known = _among(identities, old_identities)
    is_same = _among(identities * 3 + contents, old_identities * 3 + old_contents)  # both, mixed into one number
    counts = InputCounts(
        input=len(rows),
        unreadable=len(rejects),
        before=len(before),
        new=int((~is_known).sum()),
        changed=int((is_known & ~is_same).sum()),
        removed=int((~_among(old_identities, identities)).sum()),
        repeated_ids=len(identities) - len(pc.unique(identities)) if source.has_ids else 0,
    )
    first_reject = (rejects["order"][0].as_py(), rejects["reason"][0].as_py()) if len(rejects) else None
    return _StagedBucket(shards.write(shards.slotted(rows, rows["key"]), folder, bucket.start), counts, first_reject)


def _among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return pc.is_in(values, value_set=pa.array(others)).to_numpy(zero_copy_only=False)
