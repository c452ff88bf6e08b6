"""The members of a set, in the one form that every method sees."""

import heapq
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypedDict

from ..hashing import digest
from ..tables import as_list, as_text
from ..text import clean

SAMPLE = 100  # a larger set is named from this many members, chosen by hash
CONTEXT = 4000  # characters of a member's text that are read

_NOT_A_LETTER = re.compile(r"[\W_]+")


class Entity(TypedDict):
    title: str
    text: str
    categories: list[str]


def entity(title: Any, text: Any, categories: Any = None) -> Entity:
    return {
        "title": " ".join(clean(as_text(title)[:CONTEXT]).split()),
        "text": clean(as_text(text)[:CONTEXT]),
        "categories": sorted(set(as_list(categories) or ())),
    }


def canonical(members: Iterable[Entity]) -> list[Entity]:
    """Distinct members, in an order that depends only on their content. Samples of parts merge to the whole's."""
    distinct: dict[bytes, Entity] = {}
    for member in members:
        key = digest(f"{member['title']}\0{member['text']}")
        if key in distinct:
            member = {**member, "categories": sorted({*member["categories"], *distinct[key]["categories"]})}
        distinct[key] = member
    return [distinct[key] for key in heapq.nsmallest(SAMPLE, distinct)]


def from_records(records: Iterable[Mapping[str, Any]]) -> list[Entity]:
    return canonical(entity(row.get("title"), row.get("text"), row.get("categories")) for row in records)


def excerpt(members: Sequence[Entity]) -> str:
    """Enough of a set's text to tell its language."""
    return " ".join(member["text"][:300] for member in members[:10])


def name_key(name: str) -> str:
    """What makes two category names the same: not case, spaces or punctuation."""
    return _NOT_A_LETTER.sub("", name.casefold())


def without(members: Iterable[Entity], hidden: Collection[str]) -> list[Entity]:
    """The members, less their categories whose `name_key` is hidden."""
    return [
        {**member, "categories": [name for name in member["categories"] if name_key(name) not in hidden]}
        for member in members
    ]
