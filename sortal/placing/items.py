"""Items to be placed, and a corpus's entities, in the one form that the membership model sees."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from ..errors import InputError
from ..hashing import digest
from ..tables import Remarks, Table
from ..tables.cells import as_id
from ..taxonomy.entities import make_entity
from ..taxonomy.names import name_key


class Item(TypedDict):
    id: str  # empty if it has none
    title: str
    text: str
    categories: list[str]


@dataclass(frozen=True)
class ItemColumns:
    """The names of the columns that hold items."""

    id: str = "id"
    title: str = "title"
    text: str = "text"
    categories: str = "categories"

    def required(self) -> dict[str, str]:
        """Give the columns that a corpus must have, with their options. Any that the user named is among them."""
        roles = [role for role, name in vars(self).items() if name not in (role, "")]
        return {getattr(self, role): f"--{role}-column" for role in ["title", "categories", *roles]}


def make_item(identifier: Any, title: Any, text: Any, categories: Any) -> Item:
    """Make an item from a table's cells."""
    entity = make_entity(title, text, categories)
    if not entity["title"]:
        raise InputError("it has no title")
    return {"id": as_id(identifier), **entity}


def read_items(
    table: Table, columns: ItemColumns, remarks: Remarks | None = None, more: Sequence[str] = ()
) -> Iterator[tuple[int, Item | str, Sequence[Any]]]:
    """Give each row's number, its item or else its fault, and its cells in `more` columns."""
    for number, cells in table.rows([*vars(columns).values(), *more], remarks):
        if isinstance(cells, str):
            yield number, cells, [None] * len(more)
            continue
        try:
            yield number, make_item(*cells[:4]), cells[4:]
        except InputError as error:
            yield number, str(error), cells[4:]


def title_key(item: Item) -> int:
    return _key(name_key(item["title"]))


def identity_key(item: Item) -> int:
    """Hash what an entity is known by: its title, and its id if it has one, since products may share a title."""
    return _key(f"{name_key(item['title'])}\0{item['id']}") if item["id"] else title_key(item)


def content_hash(item: Item) -> bytes:
    return digest("\0".join([item["id"], item["title"], item["text"], *item["categories"]]))


def _key(text: str) -> int:
    return int.from_bytes(digest(text)[:8], signed=True)
