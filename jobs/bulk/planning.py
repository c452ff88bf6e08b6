"""Which keys a stage has yet to compute, cut into units of work."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from ...storage import Place
from . import shards
from .shards import Range, Shard
from .staging import Staged
from .worker import KEYED, Stage, Unit


@dataclass(frozen=True)
class Todo:
    staged: Staged
    stage: Stage
    done: Sequence[Shard]
    earlier: tuple[Stage, Sequence[Shard]] | None  # the stage before, whose output this one reads
    chunks: Place
    scratch: Place

    def within(self, span: Range) -> Todo:
        """With only the chunks that a task on this range reads, since there may be very many."""
        earlier = self.earlier and (self.earlier[0], shards.touching(self.earlier[1], span))
        return replace(self, done=shards.touching(self.done, span), earlier=earlier)

    def units(self, span: Range, least: int) -> list[Unit]:
        done = shards.read(self.done, span, KEYED)["key"].combine_chunks()
        rows = self.staged.readable(span, pa.schema([*KEYED, *self.staged.source.payload]))
        rows = shards.distinct(rows.filter(pc.invert(pc.is_in(rows["key"], value_set=done)))).sort_by("slot")
        if not len(rows):
            return []
        if self.earlier:
            before, chunks = self.earlier
            outputs = shards.look_up(rows["key"], shards.read(chunks, span, before.stored))
            for name in before.output.names:
                rows = rows.append_column(name, outputs[name])
        size = min(self.stage.unit_rows, max(self.stage.least_rows, math.ceil(len(rows) / least)))
        file = self.scratch / "todo" / f"{span[0]}.parquet"
        shards.to_parquet(rows, file, size)
        return [
            Unit(file, group, min(size, len(rows) - start), f"{span[0]}_{group}", self.chunks, self.scratch)
            for group, start in enumerate(range(0, len(rows), size))
        ]
