"""The members of a set, in the one form that every method sees."""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from ..hashing import digest
from ..language.cleaning import clean
from ..tables import as_list, as_text
from .names import loose_key

MOST_MEMBERS = 100  # a larger set is named from this many, chosen by hash
_TEXT_CHARACTERS = 4000  # of a member's text that are read


class Entity(TypedDict):
    title: str
    text: str
    categories: list[str]


class NamedSet(NamedTuple):
    name: str
    members: list[Entity]


def make_entity(title: Any, text: Any, categories: Any = None) -> Entity:
    """Make an entity from a table's cells."""
    return {
        "title": " ".join(clean(as_text(title)[:_TEXT_CHARACTERS]).split()),
        "text": clean(as_text(text)[:_TEXT_CHARACTERS]),
        "categories": sorted(set(as_list(categories) or ())),
    }


def canonical(members: Iterable[Entity]) -> list[Entity]:
    """Sample distinct members, in an order that depends only on their content. Parts' samples merge to the whole's."""
    distinct: dict[bytes, Entity] = {}
    for member in members:
        key = digest(f"{member['title']}\0{member['text']}")
        if key in distinct:
            member = {**member, "categories": sorted({*member["categories"], *distinct[key]["categories"]})}
        distinct[key] = member
    return [distinct[key] for key in heapq.nsmallest(MOST_MEMBERS, distinct)]


def from_records(records: Iterable[Mapping[str, Any]]) -> list[Entity]:
    """Make a canonical set from rows with `title`, `text` and perhaps `categories`."""
    return canonical(make_entity(row.get("title"), row.get("text"), row.get("categories")) for row in records)


def excerpt(members: Sequence[Entity]) -> str:
    """Take enough of a set's text to tell its language."""
    return " ".join(member["text"][:300] for member in members[:10])


def has_categories(members: Iterable[Entity]) -> bool:
    return any(member["categories"] for member in members)


def without_categories(members: Iterable[Entity], hidden_keys: Collection[str]) -> list[Entity]:
    """Copy the members, less their categories whose `loose_key` is hidden."""
    return [
        {**member, "categories": [name for name in member["categories"] if loose_key(name) not in hidden_keys]}
        for member in members
    ]


def text_only(members: Iterable[Entity]) -> list[Entity]:
    """Copy the members, less all their categories."""
    return [{**member, "categories": []} for member in members]
