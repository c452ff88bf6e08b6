"""The groups that a corpus suggests, mined in tasks and given to the bulk path as sets."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sortal.discovery.groups import (
    GROUP_SIZES,
    LARGEST_ANCHOR,
    Frequencies,
    Group,
    anchors,
    best_first,
    distinct_groups,
    groups_in,
    profile_of,
)
from sortal.errors import InputError
from sortal.hashing import digest
from sortal.schemas import NAMES
from sortal.storage import StoragePath

from ..bulk import shards
from ..bulk.parts import write_part
from ..bulk.shards import Bucket, Shard
from ..bulk.source import in_batches
from ..bulk.tasks import Runner
from .corpus import Corpus, latest_articles
from .sets import Sets, Shape

ENTITIES_FOR_A_GROUP = 10  # by default
_LEAST_GROUPS = 200
_ROW_GROUP = 64  # groups, so that merging many files holds few of each
_PROFILES = pa.schema([("title", pa.string()), ("words", NAMES), ("categories", NAMES)])
_ANCHORED = _PROFILES.append(pa.field("anchor", pa.string()))
_GROUPS = pa.schema(
    {"set": pa.string(), "parent": pa.string(), "priority": pa.float64(), "titles": NAMES}
    | dict.fromkeys(["words", "categories"], pa.list_(NAMES))
)


@dataclass(frozen=True)
class MinedGroups:
    """The chosen groups, with the corpus that they come from."""

    file: StoragePath  # of `Group` rows, best first
    articles: list[Shard]
    entities: int
    category_names: StoragePath  # a folder with the names that entities carry

    def as_sets(self) -> Sets:
        """Give the groups as an input to the bulk path."""
        return Sets([self.file], Shape.TITLES, corpus=self.articles, unit="groups")


class _IndexedBucket(NamedTuple):
    anchored: list[Shard]
    entities: int


def mine_groups(corpus: Corpus, runner: Runner, scratch: StoragePath, most: int | None) -> MinedGroups:
    """File each entity under its anchors, find the groups under each anchor, and choose the best distinct ones."""
    articles, names = corpus.gather(runner, scratch / "corpus"), scratch / "category-names"
    frequencies_file = scratch / "frequencies.json"
    calls = [(articles, bucket, scratch / "anchored", names, frequencies_file) for bucket in shards.buckets(articles)]
    indexed = runner.map(_index, calls)
    anchored, entities = [shard for part in indexed for shard in part.anchored], sum(part.entities for part in indexed)
    if not entities:
        raise InputError(f"{corpus.files[0]} holds no entities")
    most = most or max(_LEAST_GROUPS, entities // ENTITIES_FOR_A_GROUP)
    buckets = shards.buckets(anchored)
    from_each = 1000 + 5 * most // len(buckets)  # with room for those that repeat another
    counts = (frequencies_file, max(1, indexed[0].entities), entities)
    files = runner.map(_mine, [(anchored, bucket, *counts, from_each, scratch / "mined") for bucket in buckets])
    runner.call(_choose, files, most, scratch / "groups.parquet")
    (scratch / "anchored").remove()
    return MinedGroups(scratch / "groups.parquet", articles, entities, names)


def _index(
    articles: Sequence[Shard], bucket: Bucket, folder: StoragePath, names: StoragePath, frequencies_file: StoragePath
) -> _IndexedBucket:
    """File a bucket's entities under their anchors. The first bucket is also the sample for the frequencies."""
    entities = latest_articles(articles, bucket)["entity"].to_pylist()
    profiles = list(map(profile_of, entities))
    carried = sorted({name for entity in entities for name in entity["categories"]})
    write_part(pa.table({"name": pa.array(carried, pa.string())}), names, bucket.start)
    if bucket.start == 0:
        frequencies_file.write_json(Frequencies.count(profiles))
    table, written = pa.Table.from_pylist(profiles, _PROFILES), []
    filed = ((row, anchor) for row, entity in enumerate(entities) for anchor in anchors(entity))
    for part, batch in enumerate(in_batches(filed, lambda _: 1000)):
        rows, batch_anchors = zip(*batch)
        anchored = table.take(list(rows)).append_column("anchor", pa.array(batch_anchors))
        hashes = pa.array(map(digest, batch_anchors), pa.binary(16))
        written += shards.write(shards.slotted(anchored, hashes), folder, f"{bucket.start}_{part}")
    return _IndexedBucket(written, len(entities))


def _mine(
    anchored: Sequence[Shard],
    bucket: Bucket,
    frequencies_file: StoragePath,
    sample_size: int,
    corpus_size: int,
    most: int,
    folder: StoragePath,
) -> StoragePath:
    """Write the best groups under a bucket's anchors, best first."""
    usual = Frequencies(frequencies_file.read_json(), sample_size, corpus_size)
    rows = shards.read(anchored, bucket, _ANCHORED).sort_by([("anchor", "ascending"), ("title", "ascending")])
    runs = pc.run_end_encode(rows["anchor"].combine_chunks())
    ends, profiles = runs.run_ends.to_pylist(), rows.drop_columns("anchor")

    def groups() -> Iterator[Group]:
        for anchor, start, end in zip(runs.values.to_pylist(), [0, *ends], ends):
            if GROUP_SIZES.start <= end - start <= LARGEST_ANCHOR:
                yield from groups_in(anchor, profiles[start:end].to_pylist(), usual)

    file = folder / f"{bucket.start}.parquet"
    file.write_parquet(pa.Table.from_pylist(heapq.nsmallest(most, groups(), key=best_first), _GROUPS), _ROW_GROUP)
    return file


def _choose(files: Sequence[StoragePath], most: int, target: StoragePath) -> None:
    def read(file: StoragePath) -> Iterator[Any]:
        return (row for batch in file.open_parquet().iter_batches(_ROW_GROUP) for row in batch.to_pylist())

    chosen = islice(distinct_groups(heapq.merge(*map(read, files), key=best_first)), most)
    tables = (pa.Table.from_pylist(batch, _GROUPS) for batch in in_batches(chosen, lambda _: 5000))
    target.write_parquet(pa.concat_tables([_GROUPS.empty_table(), *tables]))
