"""Tagging reviews on the bulk path, and what a run keeps besides each review's tags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.actors.scorer import ScorerActor
from sortal.aspects.definitions import Aspect, current_names
from sortal.aspects.methods import tagging_method
from sortal.aspects.state import TaggerState
from sortal.models.compute import Compute
from sortal.schemas import NAMES, TEXT, tags_schema
from sortal.storage import StoragePath
from sortal.tables import fold

from ..bulk import shards
from ..bulk.shards import Bucket, Shard
from ..bulk.staging import Staged
from ..bulk.tasks import Runner
from ..bulk.worker import KEYED, Answer, Stage

ALGORITHM = 5  # raised whenever the same review, tagger and settings would give other labels
_SAMPLED_REVIEWS = 10_000
_FREQUENT_REVIEWS = 500


def scorer_stage(tagger: TaggerState, compute: Compute, batch_tokens: int | None) -> Stage:
    workload = tagging_method(tagger.settings.method).workload(compute)
    return Stage(
        "scorer",
        partial(ScorerActor, tagger, compute, batch_tokens),
        tags_schema(tagger.aspect_names),
        workload,
        answer=Answer("labels", partial(_under_current_names, current_names(tagger.aspects))),
    )


def _under_current_names(names: Mapping[str, str], labels: Sequence[str]) -> set[str]:
    """Give labels as they are called now, so that a renamed aspect does not count as another label."""
    return {names.get(fold(label), label) for label in labels}


def count_labels(runner: Runner, results: StoragePath, aspect_names: Sequence[str]) -> dict[str, int]:
    """Count the reviews that have each aspect."""
    counts = sum(runner.map(_count_labels, [(file,) for file in results.files()]), Counter[str]())
    return {name: counts[name] for name in aspect_names}


def write_sample(
    runner: Runner, staged: Staged, cache: StoragePath, stage: Stage, aspects: Sequence[Aspect], file: StoragePath
) -> None:
    """Keep some distinct reviews with their text, for `discover`.

    `evidence` lists the sentences that a real aspect caught. `weight` is the number of results that a review stands
    for. The most repeated reviews are always kept, and marked `is_frequent`: left to chance, one "No comment" with a
    million copies would decide every estimate.
    """
    sampler, buckets = _Sampler(staged, shards.listed(cache), stage.stored, aspects), shards.buckets(staged.shards)
    counted = runner.map(sampler.count, [(bucket,) for bucket in buckets])
    repeated = _most_repeated(pa.concat_tables(table for _, table in counted))["key"].combine_chunks()
    keys_by_bucket = (table["key"].filter(pc.is_in(table["key"], repeated)) for _, table in counted)
    frequent = runner.map(sampler.reviews, [pair for pair in zip(buckets, keys_by_bucket) if len(pair[1])])
    results = sum(count for count, _ in counted)
    runner.call(sampler.write, buckets[0], frequent, repeated, results, file)  # slots are hashes: any bucket is fair


@dataclass(frozen=True)
class _Sampler:
    """The tasks that draw a run's sample. Each reads one bucket of keys."""

    staged: Staged
    cache: Sequence[Shard]
    cache_schema: pa.Schema
    aspects: Sequence[Aspect]

    def count(self, bucket: Bucket) -> tuple[int, pa.Table]:
        """Count a bucket's results, and the copies of its most repeated reviews."""
        copies = self._copies(bucket)
        return pc.sum(copies["copies"]).as_py() or 0, _most_repeated(copies)

    def reviews(self, bucket: Bucket, keys: pa.ChunkedArray) -> pa.Table:
        """Give the sample's rows for these keys, each weighted by its copies."""
        tags = shards.look_up(keys, shards.read(self.cache, bucket, self.cache_schema))
        real = {aspect.name for aspect in self.aspects if not aspect.catch_all}
        caught = [[sentence for label, sentence in pairs if label in real] for pairs in tags["evidence"].to_pylist()]
        columns = {
            "text": shards.look_up(keys, self.staged.readable(bucket, pa.schema([*KEYED, *TEXT])))["text"],
            "evidence": pa.array(caught, NAMES),
            "weight": shards.look_up(keys, self._copies(bucket))["copies"].cast(pa.float64()),
        }
        return pa.table(columns)

    def write(
        self, bucket: Bucket, frequent: Sequence[pa.Table], frequent_keys: pa.Array, results: int, file: StoragePath
    ) -> None:
        """Write the frequent reviews, and a bucket's first others, which stand for all the remaining results."""
        keys = self._copies(bucket)["key"]
        drawn = self.reviews(bucket, keys.filter(pc.invert(pc.is_in(keys, frequent_keys))).slice(0, _SAMPLED_REVIEWS))
        remaining = results - sum(pc.sum(table["weight"]).as_py() for table in frequent)
        weights = pc.multiply(drawn["weight"], remaining / (pc.sum(drawn["weight"]).as_py() or 1))
        sample = pa.concat_tables([*frequent, drawn.drop_columns("weight").append_column("weight", weights)])
        is_frequent = np.arange(len(sample)) < len(frequent_keys)
        file.write_parquet(sample.append_column("is_frequent", pa.array(is_frequent)))

    def _copies(self, bucket: Bucket) -> pa.Table:
        """Count the rows of each key that has a result, in the cache's order."""
        cached = shards.read(self.cache, bucket, pa.schema([*KEYED, ("reason", pa.string())]))
        keys = cached["key"].filter(cached["reason"].is_null())
        places = pc.index_in(self.staged.readable(bucket, KEYED)["key"], keys.combine_chunks()).drop_null()
        return pa.table({"key": keys, "copies": np.bincount(places.to_numpy(), minlength=len(keys))})


def _most_repeated(copies: pa.Table) -> pa.Table:
    repeated = copies.filter(pc.greater(copies["copies"], 1)).sort_by([("copies", "descending")])
    return repeated.take(np.arange(min(len(repeated), _FREQUENT_REVIEWS)))  # a slice would be sent with its whole table


def _count_labels(file: StoragePath) -> Counter[str]:
    counted = pc.value_counts(pc.list_flatten(file.open_parquet().read(["labels"])["labels"]))
    return Counter({entry["values"]: entry["counts"] for entry in counted.to_pylist()})
