"""The groups that a corpus suggests, as an input to the bulk path."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from ..actors.schemas import NAMES
from ..discovery.groups import (
    LARGEST_ANCHOR,
    SIZES,
    Frequencies,
    Group,
    anchors,
    best_first,
    distinct_groups,
    groups_in,
    profile,
)
from ..hashing import digest
from ..storage import Place
from .bulk import shards
from .bulk.shards import Range, Shard
from .bulk.source import Gathered, Tasks, in_batches
from .corpus import CORPUS
from .sets import SetColumns, Sets

ENTITIES_A_GROUP = 10  # by default
_LEAST_GROUPS = 200
_PROFILE = pa.schema([("title", pa.string()), ("words", NAMES), ("categories", NAMES)])
_ANCHORED = _PROFILE.append(pa.field("anchor", pa.string()))
_GROUPS = pa.schema(
    {"set": pa.string(), "parent": pa.string(), "merit": pa.float64(), "titles": NAMES}
    | dict.fromkeys(["words", "categories"], pa.list_(NAMES))
)


@dataclass(frozen=True)
class Groups(Sets):
    """`files` are the corpus's. Gathering leaves `groups.parquet`, `names/` and `entities.json` beside its folder."""

    most: int | None = None
    unit: ClassVar = "groups"

    def gather(self, tasks: Tasks, folder: Place, limit: int | None) -> Gathered:
        assert self.corpus
        aside, articles = folder.parent, self.corpus.gather(tasks, folder / "corpus")
        indexed = tasks.map(_index, [(articles, span, folder, aside) for span in shards.buckets(articles)])
        anchored, counts = [shard for own, _ in indexed for shard in own], [count for _, count in indexed]
        (aside / "entities.json").write_json(sum(counts))
        most = self.most or max(_LEAST_GROUPS, sum(counts) // ENTITIES_A_GROUP)
        spans = shards.buckets(anchored)
        each = 1000 + 5 * most // len(spans)  # with room for those that repeat another
        tasks.map(_mine, [(anchored, span, folder, counts[0], sum(counts), each) for span in spans])
        tasks.map(_choose, [(folder / "groups", most, aside / "groups.parquet")])
        listed = replace(self, files=[aside / "groups.parquet"], columns=SetColumns())
        return listed.gather_listed(tasks, folder, limit, articles)


def _index(articles: Sequence[Shard], span: Range, folder: Place, aside: Place) -> tuple[list[Shard], int]:
    """File each entity under its anchors, and note the categories in use. The first bucket is the sample."""
    rows = shards.distinct(shards.read(articles, span, CORPUS).sort_by([("order", "descending")]), "ident")
    entities = [entity for entity in rows["entity"].to_pylist() if entity["title"]]
    profiles = list(map(profile, entities))
    names = pa.array(sorted({name for entity in entities for name in entity["categories"]}), pa.string())
    shards.to_parquet(pa.table({"name": names}), aside / "names" / f"{span[0]}.parquet")
    if span[0] == 0:
        (folder / "frequencies.json").write_json(Frequencies.count(profiles))
    table, written = pa.Table.from_pylist(profiles, _PROFILE), []
    filed = ((index, anchor) for index, entity in enumerate(entities) for anchor in anchors(entity))
    for part, batch in enumerate(in_batches(filed, lambda _: 1000)):
        places, own = zip(*batch)
        rows = table.take(list(places)).append_column("anchor", pa.array(own))
        rows = shards.slotted(rows.append_column("hash", pa.array(map(digest, own), pa.binary(16))), "hash")
        written += shards.write(rows, folder / "anchored", f"{span[0]}_{part}")
    return written, len(entities)


def _mine(anchored: Sequence[Shard], span: Range, folder: Place, sample: int, corpus: int, most: int) -> None:
    usual = Frequencies((folder / "frequencies.json").read_json(), max(1, sample), corpus)
    rows = shards.read(anchored, span, _ANCHORED).sort_by([("anchor", "ascending"), ("title", "ascending")])
    runs = pc.run_end_encode(rows["anchor"].combine_chunks())
    ends, profiles = runs.run_ends.to_pylist(), rows.drop_columns("anchor")

    def groups() -> Iterator[Group]:
        for anchor, start, end in zip(runs.values.to_pylist(), [0, *ends], ends):
            if SIZES.start <= end - start <= LARGEST_ANCHOR:
                yield from groups_in(anchor, profiles[start:end].to_pylist(), usual)

    best = heapq.nsmallest(most, groups(), key=best_first)
    shards.to_parquet(pa.Table.from_pylist(best, _GROUPS), folder / "groups" / f"{span[0]}.parquet", 64)


def _choose(folder: Place, most: int, target: Place) -> None:
    def read(file: Place) -> Iterator[Any]:
        return (row for batch in shards.open_parquet(file).iter_batches(64) for row in batch.to_pylist())

    chosen = islice(distinct_groups(heapq.merge(*map(read, folder.files()), key=best_first)), most)
    tables = (pa.Table.from_pylist(batch, _GROUPS) for batch in in_batches(chosen, lambda _: 5000))
    shards.to_parquet(pa.concat_tables([_GROUPS.empty_table(), *tables]), target)
