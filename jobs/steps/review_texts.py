"""Keeping each review's text in input order, so that a workbook can show it beside its result or its reject."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sortal.schemas import TEXT
from sortal.storage import StoragePath

from ..bulk import shards
from ..bulk.parts import batches_in, write_part
from ..bulk.shards import Bucket, Shard
from ..bulk.staging import Staged
from ..bulk.tasks import Runner
from ..bulk.worker import KEYED

_KEY_AND_REASON = pa.schema([*KEYED, ("reason", pa.string())])
_ORDERED_TEXTS = pa.schema([("slot", pa.int64()), *TEXT, ("is_result", pa.bool_())])


def write_texts(runner: Runner, staged: Staged, cache: StoragePath, scratch: StoragePath, target: StoragePath) -> None:
    """Write every row's `text` and `is_result`. Rows are staged by key, so they are shuffled back into their order."""
    cached = shards.listed(cache)
    calls = [(staged, shards.touching(cached, bucket), bucket, scratch) for bucket in shards.buckets(staged.shards)]
    ordered = [shard for written in runner.map(_slot_by_order, calls) for shard in written]
    cuts = [0, *sorted(set(staged.cuts))[1:]]
    ranges = map(Bucket, cuts, [*cuts[1:], 2**63 - 1])
    runner.map(_write_range, [(ordered, orders, target, index) for index, orders in enumerate(ranges)])


def read_texts(folder: StoragePath, of_results: bool) -> Iterator[str]:
    """Read the texts of the results, or else of the rejects, in their order."""
    for batch in batches_in(folder):
        yield from batch["text"].filter(pc.equal(batch["is_result"], of_results)).to_pylist()


def _slot_by_order(staged: Staged, cache: Sequence[Shard], bucket: Bucket, scratch: StoragePath) -> list[Shard]:
    rows = shards.read(staged.shards, bucket, pa.schema([*_KEY_AND_REASON, ("order", pa.int64()), *TEXT]))
    cached = shards.read(cache, bucket, _KEY_AND_REASON)
    answered = cached["key"].filter(cached["reason"].is_null()).combine_chunks()
    is_result = pc.and_(rows["reason"].is_null(), pc.is_in(rows["key"], answered))
    return shards.write(
        pa.table([rows["order"], rows["text"], is_result], schema=_ORDERED_TEXTS), scratch, bucket.start
    )


def _write_range(ordered: Sequence[Shard], orders: Bucket, target: StoragePath, index: int) -> None:
    write_part(shards.read(ordered, orders, _ORDERED_TEXTS).sort_by("slot").drop_columns("slot"), target, index)
