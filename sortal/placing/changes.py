"""How a corpus differs from its last reading, and which earlier placements that leaves standing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .corpus import Corpus, NameIndex
from .entities import NEIGHBOURS
from .items import Item
from .matrices import Matrix, best_of_product, best_of_rows, only, places_in, row_numbers
from .terms import ItemTerms

_LEAST_VOTE, _LEAST_NAME_SHARE = 0.1, 0.7  # for an item to be near a category


@dataclass(frozen=True)
class Changes:
    entities: int  # that are new, changed or gone
    risen: list[str]  # categories that are new, or whose members have doubled or been replaced
    unsettled: list[str]  # those, and the ones that are gone, have halved, or have moved in the tree
    lost: list[tuple[str, str]]  # memberships that have ended, as a title and a name

    @staticmethod
    def between(old: Corpus, new: Corpus, settled_sizes: np.ndarray) -> tuple[Changes, np.ndarray]:
        """Compare two readings.

        `settled_sizes` are the old categories' sizes when each was last unsettled, so that slow growth counts too. The
        new categories' are returned.
        """
        old_names, names = old.hierarchy.names, new.hierarchy.names
        numbers = {name: number for number, name in enumerate(names)}
        columns = np.array([numbers.get(name, len(names)) for name in old_names])  # what is gone gets a blank place
        rows = places_in(new.entities.identities, old.entities.identities)
        old_memberships, sizes = old.categories.memberships.tocoo(), new.categories.sizes
        is_kept = np.isin(_pairs(old.categories.memberships, rows, columns), _pairs(new.categories.memberships))
        kept = np.bincount(columns[old_memberships.col[is_kept]], minlength=len(names) + 1)[:-1]
        before = np.full(len(names) + 1, -1, np.float32)
        before[columns] = settled_sizes
        before = before[:-1]
        has_risen = (before < 0) | (sizes > 2 * before) | (sizes > 2 * kept)
        is_unsettled = has_risen | (2 * sizes < before)

        links = new.hierarchy.parents.tocoo()
        is_moved = ~np.isin(_pairs(links), _pairs(old.hierarchy.parents, columns, columns)) & (before[links.row] >= 0)
        above_moved = set[int]().union(*map(new.hierarchy.ancestors, links.row[is_moved].tolist()))
        unsettled = [names[number] for number in sorted({*np.flatnonzero(is_unsettled).tolist(), *above_moved})]
        lost_titles = old.entities.titles.take(old_memberships.row[~is_kept]).to_pylist()
        changes = Changes(
            entities=int(
                (~np.isin(new.entities.contents, old.entities.contents)).sum() + (rows == len(new.entities)).sum()
            ),
            risen=[names[number] for number in np.flatnonzero(has_risen)],
            unsettled=[*unsettled, *(name for name in old_names if name not in numbers)],
            lost=list(zip(lost_titles, (old_names[number] for number in old_memberships.col[~is_kept]))),
        )
        return changes, np.where(is_unsettled, sizes, before)


class Screen:
    """Tells which earlier placements still stand, at a fraction of the cost of placing the items again."""

    def __init__(self, corpus: Corpus, changes: Changes) -> None:
        self.corpus, self.unsettled, self.lost = corpus, set(changes.unsettled), set(changes.lost)
        has_risen = np.zeros(len(corpus.hierarchy.names), bool)
        has_risen[corpus.hierarchy.numbers_of(changes.risen)] = True
        memberships = only(corpus.categories.memberships, has_risen[corpus.categories.memberships.indices])
        self.members = np.flatnonzero(np.diff(memberships.indptr))
        self.memberships = memberships[self.members]
        self.postings = best_of_rows(corpus.entities.vectors[self.members].T.tocsr(), NEIGHBOURS)
        self.name_index = NameIndex.of(corpus.categories, corpus.entities, has_risen)

    def still_stand(self, items: Sequence[Item], results: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """Check that each result cites nothing that has changed, and that no risen category is near its item."""
        is_sound = np.array([self._is_sound(item, result) for item, result in zip(items, results)], bool)
        return is_sound & ~self._is_near(items, np.array([result["crowding"] for result in results]))

    def _is_sound(self, item: Item, result: Mapping[str, Any]) -> bool:
        hierarchy, cited = self.corpus.hierarchy, [*result["suggestions"], *result["doubtful"]]
        own = (hierarchy.names[number] for number in hierarchy.numbers_of(item["categories"]))
        return self.unsettled.isdisjoint([*own, *(one["name"] for one in cited)]) and self.lost.isdisjoint(
            (title, one["name"]) for one in cited for title in one["evidence"]["members"]
        )

    def _is_near(self, items: Sequence[Item], crowding: np.ndarray) -> np.ndarray:
        """Find the items that show a risen category's name, or among whose neighbours its members would count."""
        terms, entities = ItemTerms.of(items), self.corpus.entities
        vectors, _ = entities.vectors_of(terms.compared(), entities.rows_of(items))
        weights = best_of_product(vectors, self.postings, NEIGHBOURS).power(2) @ self.memberships
        rows, is_near = row_numbers(weights), np.zeros(len(items), bool)
        is_near[rows[weights.data >= _LEAST_VOTE * (weights.data + crowding[rows])]] = True
        matches = self.name_index.matches(terms.shown(), 1)
        is_near[row_numbers(matches)[matches.data >= _LEAST_NAME_SHARE]] = True
        return is_near


def _pairs(matrix: Matrix, new_rows: np.ndarray | None = None, new_columns: np.ndarray | None = None) -> np.ndarray:
    """Give each entry's row and column as one integer, perhaps after numbering them anew."""
    entries = matrix.tocoo()
    rows = entries.row if new_rows is None else new_rows[entries.row]
    return rows.astype(np.int64) << 32 | (entries.col if new_columns is None else new_columns[entries.col])
