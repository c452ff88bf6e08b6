"""From an input to shards of keyed rows, with a count of what differs from the published input."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ...storage import Place
from . import shards
from .shards import Range, Shard
from .source import ROW_BITS, Source, Tasks, short_names

# The ledger lists a generation's readable rows in 16 bytes each, for the next run to compare with.
LEDGER = pa.schema([("slot", pa.int64()), ("ident", pa.uint64()), ("content", pa.uint64())])


@dataclass(frozen=True)
class Staged:
    source: Source
    shards: list[Shard]  # slotted by key
    cuts: list[int]
    counts: Counter[str]
    first_reject: str

    def require_readable(self) -> None:
        total, unreadable = self.counts["input"], self.counts["unreadable"]
        if not total:
            raise InputError(f"{self.source.files[0]} holds no {self.source.unit}")
        if 2 * unreadable > total:
            raise InputError(f"{unreadable:,} of {total:,} {self.source.unit} are rejected, as in {self.first_reject}")

    def readable(self, span: Range, schema: pa.Schema) -> pa.Table:
        """The staged rows in a range that are not rejects."""
        rows = shards.read(self.shards, span, schema.append(pa.field("reason", pa.string())))
        return rows.filter(rows["reason"].is_null()).drop_columns("reason")


def stage(
    source: Source,
    tasks: Tasks,
    scratch: Place,
    limit: int | None = None,
    ledger: Place | None = None,
    old_ledger: Sequence[Shard] = (),
) -> Staged:
    gathered = source.gather(tasks, scratch / "gathered", limit)
    spans = shards.buckets([*gathered.shards, *old_ledger])
    items = [(source, gathered.shards, span, scratch / "staged", ledger, old_ledger) for span in spans]
    parts = tasks.map(_stage_bucket, items)
    (scratch / "gathered").remove()
    first_reject = ""
    if rejects := [reject for _, _, reject in parts if reject]:
        order, reason = min(rejects)
        first_reject = f"{short_names(source.files)[order >> ROW_BITS]}, row {order % 2**ROW_BITS}: {reason}"
    counts = sum((part[1] for part in parts), Counter[str]())
    return Staged(source, [shard for part in parts for shard in part[0]], gathered.cuts, counts, first_reject)


def _stage_bucket(
    source: Source, gathered: list[Shard], span: Range, folder: Place, ledger: Place | None, old: Sequence[Shard]
) -> tuple[list[Shard], Counter[str], tuple[int, str] | None]:
    rows = source.merge(shards.read(gathered, span, source.schema))
    rejects = rows.select(["order", "reason"]).filter(rows["reason"].is_valid()).sort_by("order")
    readable = rows.select(["slot", "ident", "key"]).filter(rows["reason"].is_null())
    ident, content = (shards.hash_words(readable[name])[:, 1] for name in ("ident", "key"))
    if ledger:
        shards.write(pa.table([readable["slot"], ident, content], schema=LEDGER), ledger, span[0])
    before = shards.read(old, span, LEDGER)
    old_ident, old_content = before["ident"].to_numpy(), before["content"].to_numpy()
    seen = _among(ident, old_ident)
    counts = Counter(
        input=len(rows),
        unreadable=len(rejects),
        before=len(before),
        new=int((~seen).sum()),
        changed=int((seen & ~_among(ident * 3 + content, old_ident * 3 + old_content)).sum()),
        removed=int((~_among(old_ident, ident)).sum()),
        repeated_ids=len(ident) - len(pc.unique(ident)) if source.has_ids else 0,
    )
    first = (rejects["order"][0].as_py(), rejects["reason"][0].as_py()) if len(rejects) else None
    return shards.write(shards.slotted(rows, "key"), folder, span[0]), counts, first


def _among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return pc.is_in(values, value_set=pa.array(others)).to_numpy(zero_copy_only=False)
