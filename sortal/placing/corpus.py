"""A corpus as the membership model reads it: its entities, its categories, and what is counted about both."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.sparse import vstack

from ..errors import InputError
from .entities import Entities
from .hierarchy import Hierarchy, Tree
from .items import Item, content_hash, identity_key, title_key
from .labels import Categories, NameWords
from .matrices import Matrix, as_ones, best_of_product, best_of_rows, indicator, matrix_of, places_in, row_numbers
from .terms import ItemTerms

_SAMPLE = 6000  # entities with categories, whose text is kept for training
_BATCH = 4000
_NAMES_FOR_A_TERM = 100


@dataclass(frozen=True)
class NameIndex:
    """Finds the names whose words an item shows."""

    terms: np.ndarray  # sorted hashes of stems, and of pairs of stems
    shares: Matrix  # (terms, categories), how much of a name's rarity each term holds

    @staticmethod
    def of(categories: Categories, entities: Entities, chosen: np.ndarray) -> NameIndex:
        """Index the names that `chosen` marks."""
        names = categories.names
        hashes, rows = np.concatenate([names.stem, names.pair]), np.tile(names.rows, 2)
        rarities = np.concatenate(
            [entities.rarities[categories.word_terms], entities.rarities[categories.pair_terms] / 3]
        )
        is_kept = (hashes > 0) & chosen[rows]
        hashes, rows, rarities = hashes[is_kept], rows[is_kept], rarities[is_kept]
        shares = rarities / (np.bincount(rows, rarities)[rows] + 1) * (1 + np.log1p(categories.sizes[rows]) / 10)
        terms, numbers = np.unique(hashes, return_inverse=True)
        order = np.argsort(numbers, kind="stable")
        matrix = matrix_of(numbers[order], rows[order], shares[order], (len(terms) + 1, len(chosen)))
        return NameIndex(terms, best_of_rows(matrix, _NAMES_FOR_A_TERM))

    def matches(self, shown: Matrix, count: int) -> Matrix:
        """Give the share of each name that each item shows, for its best names: (items, categories)."""
        columns, shape = places_in(self.terms, shown.indices), (shown.shape[0], len(self.terms) + 1)
        is_known = columns < len(self.terms)
        weights = np.minimum(shown.data[is_known] + 0.3, 1)
        return best_of_product(
            matrix_of(row_numbers(shown)[is_known], columns[is_known], weights, shape), self.shares, count
        )


@dataclass(frozen=True)
class Corpus:
    entities: Entities
    hierarchy: Hierarchy
    categories: Categories  # numbered as in the hierarchy
    name_words: NameWords
    name_index: NameIndex

    @staticmethod
    def of(entities: Sequence[Item], tree: Tree = Tree()) -> tuple[Corpus, list[Item]]:
        """Read entities that are in memory. Of several with one identity, the last counts."""
        distinct = list({identity_key(entity): entity for entity in entities}.values())
        return Corpus.read((distinct[start : start + _BATCH] for start in range(0, len(distinct), _BATCH)), tree)

    @staticmethod
    def read(batches: Iterable[Sequence[Item]], tree: Tree) -> tuple[Corpus, list[Item]]:
        """Index entities, which must be distinct. Gives a sample of them too, since the corpus keeps no text."""
        described, compared, carried, sample = [], [], [], list[Item]()
        numbers, uses = dict[str, int](), Counter[str]()
        for batch in filter(None, batches):
            described.append(_described(batch))
            compared.append(ItemTerms.of(batch).compared())
            carried += [tuple(numbers.setdefault(name, len(numbers)) for name in item["categories"]) for item in batch]
            uses.update(name for item in batch for name in item["categories"])
            sample = heapq.nsmallest(_SAMPLE, [*sample, *(item for item in batch if item["categories"])], identity_key)
        if not sample:
            raise InputError("no entity of the corpus has a category, so there is nothing to learn from")
        table = pa.concat_tables(described)
        order = np.argsort(table["identity"].to_numpy(), kind="stable")
        entities = Entities.of(table.take(order), vstack(compared, format="csr")[order])
        hierarchy = Hierarchy.of(sorted(uses, key=lambda name: (-uses[name], name)), tree)
        as_categories = indicator([hierarchy.numbers_of([name]) for name in numbers], len(hierarchy.names))
        memberships = hierarchy.with_implied(as_ones(indicator(carried, len(numbers))[order] @ as_categories))
        categories = Categories.of(hierarchy.names, memberships, entities, memberships)
        may_be_offered = (categories.sizes > 0) | ~hierarchy.has_children  # the others only hold subcategories
        name_index = NameIndex.of(categories, entities, may_be_offered)
        return Corpus(entities, hierarchy, categories, NameWords.of(categories, entities), name_index), sample

    def filed(self, items: Sequence[Item]) -> Matrix:
        """Mark the categories that items say they have: (items, categories)."""
        return indicator([self.hierarchy.numbers_of(item["categories"]) for item in items], len(self.hierarchy.names))

    @cached_property
    def category_counts(self) -> np.ndarray:
        """Count each entity's categories."""
        return np.diff(self.categories.memberships.indptr).astype(np.float32)


def _described(items: Sequence[Item]) -> pa.Table:
    columns = {
        "title": pa.array([item["title"] for item in items], pa.large_string()),
        "identity": pa.array(map(identity_key, items), pa.int64()),
        "title_key": pa.array(map(title_key, items), pa.int64()),
        "content": np.frombuffer(b"".join(content_hash(item)[:8] for item in items), np.int64),
    }
    return pa.table(columns)
