"""Samples of staged reviews: to fit a tagger on, and to choose its model by."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sortal.aspects.method import SAMPLE_SIZE, sample_of
from sortal.schemas import TEXT

from ..bulk import shards
from ..bulk.shards import Shard
from ..bulk.staging import Staged
from ..bulk.worker import KEYED

_ROWS = pa.schema([*KEYED, *TEXT, ("id", pa.string())])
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
