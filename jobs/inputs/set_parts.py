"""Parts of sets, which may lie far apart in the input, and how they are combined and stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields

import pyarrow as pa

from sortal.hashing import digest
from sortal.schemas import MEMBERS, NAMES
from sortal.storage import StoragePath
from sortal.taxonomy.entities import MOST_MEMBERS, Entity, canonical

from ..bulk import shards
from ..bulk.shards import Bucket, Shard
from ..bulk.source import COMMON, Gathered, in_batches
from .corpus import latest_articles

_NAMED_UNKNOWN_TITLES = 20
PARTS = pa.schema(
    [
        *COMMON,
        *MEMBERS,
        ("group", pa.int64()),
        ("category", pa.string()),
        ("listed", pa.int64()),
        ("missing", pa.int64()),
        ("titles", NAMES),
        ("unknown_titles", NAMES),
    ]
)


@dataclass
class SetPart:
    """Some or all of one set."""

    order: int
    id: str
    kept: list[str]
    group: int = 0  # rows that share a set's id, yet stand alone, differ here
    category: str = ""
    reason: str | None = None
    members: list[Entity] = field(default_factory=list)
    listed: int = 0  # titles, found or not
    missing: int = 0
    unknown_titles: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)  # of the members that are read, once the set is whole

    @property
    def identity(self) -> bytes:
        return digest(self.id or str(self.order))

    def size(self) -> int:
        return sum(len(member["text"]) + 30 * len(member["categories"]) + 50 for member in self.members)


_FIELDS = [part_field.name for part_field in fields(SetPart)]


def combined(parts: Iterable[SetPart]) -> list[SetPart]:
    """Make one part for each set, holding no more members than are ever read."""
    sets: dict[tuple[str, int], SetPart] = {}
    for part in sorted(parts, key=lambda part: part.order):
        whole = sets.setdefault((part.id, part.group), part)
        if whole is not part:
            whole.members += part.members
            whole.listed += part.listed
            whole.missing += part.missing
            whole.unknown_titles += part.unknown_titles
            whole.category = whole.category or part.category
    for whole in sets.values():
        whole.unknown_titles = sorted(whole.unknown_titles)[:_NAMED_UNKNOWN_TITLES]
        if len(whole.members) > MOST_MEMBERS:
            whole.members = canonical(whole.members)
    return list(sets.values())


def to_table(
    parts: Sequence[SetPart], identities: Sequence[bytes] | None = None, keys: Sequence[bytes] | None = None
) -> pa.Table:
    """Store parts as rows. By default their identity is their set's, and stands in for the key."""
    identities = identities or [part.identity for part in parts]
    columns = {name: [getattr(part, name) for part in parts] for name in _FIELDS}
    return pa.table(
        {**columns, "slot": [0] * len(parts), "identity": identities, "key": keys or identities}, schema=PARTS
    )


def from_table(table: pa.Table) -> list[SetPart]:
    return [SetPart(**row) for row in table.select(_FIELDS).to_pylist()]


def gather_parts(parts: Iterable[SetPart], folder: StoragePath, tag: object) -> Gathered:
    """Write parts into shards that are slotted by set."""
    return Gathered.write((to_table(combined(batch)) for batch in in_batches(parts, SetPart.size)), folder, tag)


def give_titles_their_articles(
    listed: list[Shard], articles: list[Shard], bucket: Bucket, folder: StoragePath
) -> Gathered:
    """Join a bucket of listed titles to the corpus. Both are slotted by title."""
    corpus = latest_articles(articles, bucket)

    def parts() -> Iterator[SetPart]:
        for batch in shards.read(listed, bucket, PARTS).to_batches(20_000):
            found = shards.look_up(batch["identity"], corpus, "identity")["entity"].to_pylist()
            for part, article in zip(from_table(batch), found):
                if part.members:
                    part.listed, part.missing = 1, int(article is None)
                    part.unknown_titles = [] if article else [part.members[0]["title"]]
                    part.members = [article] if article else []
                yield part

    return gather_parts(parts(), folder, bucket.start)
