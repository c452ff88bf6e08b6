"""A corpus's entities as TF-IDF vectors, with an index that finds an item's nearest ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from .items import Item, identity_key, title_key
from .matrices import Matrix, best_of_product, best_of_rows, matrix_of, only, places_in, ranks, row_numbers

NEIGHBOURS = 50
_MOST_TERMS = 8_000_000  # the commonest
_LEAST_WEIGHT = 0.04  # of a term that is searched for
_POSTINGS = 200  # entities for each term, so that a search takes no longer in a larger corpus


@dataclass(frozen=True)
class Entities:
    """They are in the order of their `identities`. Tables by term have a blank place at the end, for unknown ones."""

    titles: pa.Array
    identities: np.ndarray
    title_keys: np.ndarray
    contents: np.ndarray  # a hash of each, to count what changes
    terms: np.ndarray  # sorted hashes
    frequencies: np.ndarray  # how many entities have each term
    vectors: Matrix  # (entities, terms)
    postings: Matrix  # (terms, entities), the entities in which each term weighs most

    @staticmethod
    def of(described: pa.Table, compared: Matrix) -> Entities:
        """Index entities, given their `title`, `identity`, `title_key` and `content`, and their compared terms."""
        terms, counts = np.unique(compared.indices, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST_TERMS])
        terms, frequencies = terms[kept], np.append(counts[kept], 0).astype(np.float32)
        vectors, _ = _vectors(compared, terms, frequencies, len(described), np.ones(len(described), bool))
        postings = best_of_rows(vectors.T.tocsr(), _POSTINGS)
        identities, title_keys, contents = (described[name].to_numpy() for name in ("identity", "title_key", "content"))
        titles = described["title"].combine_chunks()
        return Entities(titles, identities, title_keys, contents, terms, frequencies, vectors, postings)

    def __len__(self) -> int:
        return len(self.identities)

    def rows_of(self, items: Sequence[Item]) -> np.ndarray:
        """Find the items that are entities of the corpus. Others get -1. Where either side has no id, titles decide."""
        title_keys = np.array(list(map(title_key, items)), np.int64)
        has_id = np.array([bool(item["id"]) for item in items], bool)
        identities = np.array(
            [identity_key(item) if item["id"] else key for item, key in zip(items, title_keys)], np.int64
        )
        order, ordered_keys = self._by_title
        rows, namesakes = places_in(self.identities, identities), order[places_in(ordered_keys, title_keys)]
        both_have_ids = has_id & (self.identities[namesakes] != self.title_keys[namesakes])
        return np.where(rows < len(self), rows, np.where(both_have_ids, -1, namesakes))

    def numbers_of(self, hashes: np.ndarray) -> np.ndarray:
        """Find terms by their hashes."""
        return places_in(self.terms, hashes)

    def vectors_of(self, compared: Matrix, own_rows: np.ndarray) -> tuple[Matrix, Matrix]:
        """Give items' vectors, and their terms' weights apart from rarity. Both are (items, terms)."""
        return _vectors(compared, self.terms, self.frequencies, len(self), own_rows >= 0)

    def nearest(self, vectors: Matrix, own_rows: np.ndarray) -> Matrix:
        """Give each item's cosine with its nearest entities other than itself, the nearest first: (items, entities)."""
        found = best_of_product(only(vectors, vectors.data > _LEAST_WEIGHT), self.postings, NEIGHBOURS + 1)
        found = only(found, found.indices != own_rows[row_numbers(found)])
        return only(found, ranks(row_numbers(found)) < NEIGHBOURS)

    @cached_property
    def rarities(self) -> np.ndarray:
        return np.log((len(self) + 2) / np.maximum(1, self.frequencies))

    @cached_property
    def _by_title(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.title_keys, kind="stable")
        return np.append(order, -1), self.title_keys[order]


def _vectors(
    compared: Matrix, terms: np.ndarray, frequencies: np.ndarray, corpus_size: int, is_counted: np.ndarray
) -> tuple[Matrix, Matrix]:
    """Weigh terms as if every item were in the corpus, so that those that are get no advantage."""
    distinct, numbers = np.unique(compared.indices, return_inverse=True)
    rows, columns = row_numbers(compared), places_in(terms, distinct).astype(np.int32)[numbers]
    weights = compared.data * np.log((corpus_size + 3) / (frequencies[columns] + 2 - is_counted[rows]))
    weights /= np.sqrt(np.bincount(rows, weights**2), dtype=np.float32)[rows]
    is_known, shape = columns < len(terms), (compared.shape[0], len(terms) + 1)
    rows, columns = rows[is_known], columns[is_known]
    emphasis = np.minimum(compared.data[is_known], 1)
    return matrix_of(rows, columns, weights[is_known], shape), matrix_of(rows, columns, emphasis, shape)
