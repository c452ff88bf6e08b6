"""Which keys a stage has yet to compute, cut into units of work."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from sortal.schemas import with_columns

from . import shards
from .shards import Bucket, Shard
from .staging import Staged
from .tasks import Runner
from .worker import KEYED, Stage, StageFolders, Unit

_UNITS_FOR_AN_ACTOR = 8  # at least, so that actors end at about the same time


@dataclass(frozen=True)
class Planner:
    """Writes the rows that a stage must compute, with the output of the stage before it."""

    staged: Staged
    stage: Stage
    folders: StageFolders
    done: Sequence[Shard]
    earlier_stage: Stage | None = None
    earlier_chunks: Sequence[Shard] = ()

    def units(self, runner: Runner) -> list[Unit]:
        buckets = shards.buckets(self.staged.shards)
        least = math.ceil(_UNITS_FOR_AN_ACTOR * runner.width() / len(buckets))
        parts = runner.map(Planner._bucket_units, [(self._within(bucket), bucket, least) for bucket in buckets])
        return [unit for part in parts for unit in part]

    def _within(self, bucket: Bucket) -> Planner:
        """Keep only the chunks that a task on this bucket reads, since there may be very many."""
        done, earlier = shards.touching(self.done, bucket), shards.touching(self.earlier_chunks, bucket)
        return replace(self, done=done, earlier_chunks=earlier)

    def _bucket_units(self, bucket: Bucket, least_units: int) -> list[Unit]:
        done = shards.read(self.done, bucket, KEYED)["key"].combine_chunks()
        rows = self.staged.readable(bucket, pa.schema([*KEYED, *self.staged.source.payload]))
        rows = shards.distinct(rows.filter(pc.invert(pc.is_in(rows["key"], value_set=done)))).sort_by("slot")
        if not len(rows):
            return []
        if self.earlier_stage:
            outputs = shards.look_up(rows["key"], shards.read(self.earlier_chunks, bucket, self.earlier_stage.stored))
            rows = with_columns(rows, outputs.select(self.earlier_stage.output.names))
        workload = self.stage.workload
        size = min(workload.unit_rows, max(workload.least_rows, math.ceil(len(rows) / least_units)))
        self.folders.todo(bucket.start).write_parquet(rows, size, statistics=False)
        starts = range(0, len(rows), size)
        return [Unit(bucket.start, group, min(size, len(rows) - start)) for group, start in enumerate(starts)]
