"""Placing items in this process, with no Ray."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..storage import Location, StoragePath, is_location
from ..tables import Reading, Table, as_list, find_files, records
from .corpus import Corpus
from .duplicates import Duplicate, find_duplicates
from .folder import read_model, write_model
from .hierarchy import Tree
from .items import Item, ItemColumns, make_item, read_items
from .model import TOP, MembershipModel
from .parents import read_parents


@dataclass(frozen=True)
class Verdict:
    """A category that an item should get, or should lose."""

    name: str
    score: float  # the chance that it belongs there; of a doubtful one, the doubt, from 0.5 to 1
    evidence: dict[str, list[str]]  # `words` or `missing_words`, and `members`

    def __repr__(self) -> str:
        return f"<{self.name}: {self.score:.2f}>"


@dataclass(frozen=True)
class Placement:
    id: str  # its title, if it has none
    title: str
    suggestions: list[Verdict]  # best first
    doubtful: list[Verdict]


class Placer:
    """Files items into a corpus's categories.

    Entities and items are dicts, a table, or the path of one. They have `title`, and perhaps `text`,
    `categories` and `id`.
    """

    def __init__(self, model: MembershipModel) -> None:
        self._model = model

    @staticmethod
    def fit(corpus: Any, parents: Mapping[str, Any] | Location | None = None) -> Placer:
        """Learn from a corpus. `parents` gives each category's parent or list of parents, or is the path of a table."""
        return Placer(MembershipModel.fit(*Corpus.of(_items(corpus), _tree(parents))))

    @staticmethod
    def load(folder: Location) -> Placer:
        """Load a folder from `save`, or a run of `sortal place`."""
        return Placer(read_model(StoragePath.at(folder)))

    def save(self, folder: Location) -> None:
        write_model(self._model, StoragePath.at(folder))

    def place(self, items: Any, top: int = TOP) -> list[Placement]:
        """Give each item the categories that it lacks, and those of its own that do not fit."""
        cleaned = _items(items)
        return [
            Placement(
                item["id"] or item["title"],
                item["title"],
                [Verdict(**suggestion) for suggestion in row["suggestions"]],
                [Verdict(**doubt) for doubt in row["doubtful"]],
            )
            for item, row in zip(cleaned, self._model.place(cleaned, top).to_pylist())
        ]

    def chances(self, items: Any, name: str, members: Any = ()) -> list[float]:
        """Give each item's chance of belonging under a name, which need not exist.

        `members` are entities of the corpus, or their titles, that are taken to belong. None votes for itself.
        """
        if isinstance(members, list | tuple):
            members = [{"title": member} if isinstance(member, str) else member for member in members]
        return self._model.chances(_items(items), name, _items(members)).tolist()

    def duplicates(self) -> list[Duplicate]:
        """List the corpus's categories that duplicate one another."""
        return find_duplicates(self._model.corpus)


def _items(table: Any) -> list[Item]:
    if is_location(table):
        return [item for file in find_files(table) for item in _items_in(Table(file, "title", Reading()))]
    items = []
    for index, row in enumerate(records(table)):
        try:
            items.append(make_item(*map(row.get, vars(ItemColumns()))))
        except InputError as error:
            raise InputError(f"item {index}: {error}") from None
    return items


def _items_in(table: Table) -> Sequence[Item]:
    table.require({"title": ""}, or_empty=True)
    items = []
    for number, item, _ in read_items(table, ItemColumns()):
        if isinstance(item, str):
            raise InputError(f"{table.place(number)}: {item}")
        items.append(item)
    return items


def _tree(parents: Mapping[str, Any] | Location | None) -> Tree:
    if parents is None or isinstance(parents, Mapping):
        return Tree({name: as_list([of] if isinstance(of, str) else of) or [] for name, of in (parents or {}).items()})
    return read_parents(find_files(parents), Reading())
