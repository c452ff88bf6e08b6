"""Samples of staged reviews: to fit a tagger on, to choose its model by, and to find themes in."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.aspects.method import SAMPLE_SIZE, sample_of
from sortal.schemas import TEXT
from sortal.storage import StoragePath

from ..bulk import shards
from ..bulk.shards import Bucket, Shard
from ..bulk.staging import Staged
from ..bulk.tasks import Runner
from ..bulk.worker import KEYED

_ROWS = pa.schema([*KEYED, *TEXT, ("id", pa.string())])
_WEIGHTED = 10_000  # reviews, at most, in a weighted sample
_SURVEYED = 1000  # reviews of each kind
_LEAST_NEWS = 400  # fewer new reviews are filled up with others, so that a handful cannot change the model


def fitting_sample(reviews: Staged) -> dict[str, str]:
    """Sample the whole input, and give each text's id. Keys are hashes, so the lowest slots hold a fair share."""
    ids: dict[str, str] = {}
    for bucket in shards.buckets(reviews.shards):
        rows = shards.distinct(reviews.readable(bucket, _ROWS).sort_by("id")).sort_by("key").slice(0, SAMPLE_SIZE)
        ids.update(zip(rows["text"].to_pylist(), rows["id"].to_pylist()))
        if len(ids) >= SAMPLE_SIZE:
            break
    return {text: ids[text] for text in sample_of(ids)}


def survey(reviews: Staged, cache: Sequence[Shard]) -> list[list[str]]:
    """Sample the whole input and, if there is a published cache, the reviews that it does not hold."""
    bucket = shards.buckets(reviews.shards)[0]
    rows = shards.distinct(reviews.readable(bucket, _ROWS)).sort_by("key")
    whole = rows["text"][:_SURVEYED].to_pylist()
    known = shards.read([shard for shard in shards.touching(cache, bucket) if shard.is_sound()], bucket, KEYED)
    if not len(known):
        return [whole]
    news = rows["text"].filter(pc.invert(pc.is_in(rows["key"], known["key"].combine_chunks())))[:_SURVEYED].to_pylist()
    return [whole, list(dict.fromkeys([*news, *whole]))[: max(len(news), _LEAST_NEWS)]]


def write_weighted_sample(runner: Runner, reviews: Staged, folder: StoragePath) -> None:
    """Write a sample of distinct texts, each with the `weight` of the rows that it stands for.

    A text's chance grows with its copies. One with so many that it is sure to be taken is marked `is_frequent`.
    """
    rate = min(1, _WEIGHTED / (reviews.counts.input - reviews.counts.unreadable))
    runner.map(_write_weighted, [(reviews, bucket, rate, folder) for bucket in shards.buckets(reviews.shards)])


def _write_weighted(reviews: Staged, bucket: Bucket, rate: float, folder: StoragePath) -> None:
    rows = reviews.readable(bucket, pa.schema([*KEYED, *TEXT]))
    counted = rows.group_by("key").aggregate([([], "count_all")]).sort_by("key")
    copies = counted["count_all"].to_numpy()
    draws = shards.hash_halves(counted["key"])[:, 1] / 2.0**64  # from 0 to 1, and the same for a text every week
    is_taken = draws <= rate * copies
    columns = {
        "text": shards.look_up(counted["key"].filter(is_taken), rows)["text"],
        "weight": np.maximum(copies[is_taken], 1 / rate),
        "is_frequent": copies[is_taken] > 1 / rate,
    }
    (folder / f"{bucket.start:010}.parquet").write_parquet(pa.table(columns))
