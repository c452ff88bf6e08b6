"""Placing items on the bulk path, and keeping the earlier results that a changed corpus leaves standing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.actors.placer import PlacerActor
from sortal.models.compute import Resources, Workload
from sortal.placing.changes import Screen
from sortal.placing.folder import read_model
from sortal.schemas import MEASURED_PLACEMENTS, PLACEMENTS
from sortal.storage import StoragePath
from sortal.taxonomy.decisions import Decision, DeclinedMemberships

from ..bulk import shards
from ..bulk.shards import Bucket, Shard
from ..bulk.staging import Staged
from ..bulk.worker import KEYED, Answer, Stage
from ..runs.life_cycle import Job
from .membership import read_changes

ALGORITHM = 1  # raised whenever the same item, corpus and settings would give other placements
_BEST_NAME = Answer("suggestions", lambda suggestions: suggestions[0]["name"])
_SCREENED_AT_ONCE = 2048


def placer_stage(model: StoragePath, resources: Resources) -> Stage:
    workload = Workload(resources, unit_rows=32_768, least_rows=4096)
    return Stage("placer", partial(PlacerActor, model), MEASURED_PLACEMENTS, workload, answer=_BEST_NAME)


@dataclass(frozen=True)
class BestPlacements:
    """Presents each item's first `top` suggestions and its doubtful categories, without those that were declined."""

    top: int
    declined: Sequence[Decision] = ()

    def __call__(self, outputs: pa.Table, items: pa.Table) -> pa.Table:
        suggestions, doubtful = outputs["suggestions"], outputs["doubtful"]
        if self.declined:
            refused = DeclinedMemberships(self.declined)
            suggestions = self._without(refused, suggestions, items, is_removal=False)
            doubtful = self._without(refused, doubtful, items, is_removal=True)
        return pa.table([pc.list_slice(suggestions, 0, self.top), doubtful], schema=PLACEMENTS)

    @staticmethod
    def _without(refused: DeclinedMemberships, lists: pa.ChunkedArray, items: pa.Table, is_removal: bool) -> pa.Array:
        ids = items["id"].to_pylist()
        kept = [
            [one for one in placements if not refused.has(one["name"], title, identifier, is_removal)]
            for placements, title, identifier in zip(lists.to_pylist(), items["title"].to_pylist(), ids)
        ]
        return pa.array(kept, lists.type)


def still_standing(job: Job, items: Staged, stage: Stage, model: StoragePath, cache: Sequence[Shard]) -> list[Shard]:
    """Copy the part of a cache that the corpus's changes do not touch."""
    buckets, tasks = shards.buckets(items.shards), job.runner.width()
    calls = [
        (items, cache, buckets[first::tasks], stage.stored, model, job.scratch / "standing")
        for first in range(min(tasks, len(buckets)))
    ]
    with job.timed("screen"):
        return [shard for part in job.runner.map(_screen, calls) for shard in part]


def _screen(
    items: Staged,
    cache: Sequence[Shard],
    buckets: Sequence[Bucket],
    stored: pa.Schema,
    model: StoragePath,
    folder: StoragePath,
) -> list[Shard]:
    if not (changes := read_changes(model)):
        return []
    screen, written = Screen(read_model(model).corpus, changes), []
    for bucket in buckets:
        rows, results = (
            items.readable(bucket, pa.schema([*KEYED, *items.source.payload])),
            shards.read(cache, bucket, stored),
        )
        results = results.filter(pc.is_in(results["key"], rows["key"].combine_chunks()))
        stands = [np.zeros(0, bool)]
        for start in range(0, len(results), _SCREENED_AT_ONCE):
            part = results.slice(start, _SCREENED_AT_ONCE)
            stands.append(screen.still_stand(shards.look_up(part["key"], rows)["item"].to_pylist(), part.to_pylist()))
        written += shards.write(results.filter(np.concatenate(stands)), folder, bucket.start)
    return written
