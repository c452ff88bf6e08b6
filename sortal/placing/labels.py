"""What is counted about categories, and about the words of their names.

All are counts, so that an entity's own vote can be taken out of them exactly.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import vstack

from .entities import Entities
from .matrices import Matrix, as_ones, entries, matrix_of, only, row_numbers, with_values
from .terms import TERMS, Words

TYPICAL_SHARE = 0.3  # of a category's members, from which a term is typical of it
LEAST_RARITY = 0.7  # of a term that tells anything: half of the corpus has a commoner one
_LEAST_CATEGORY_SHARE, _LEAST_WORD_SHARE = 0.08, 0.25  # of the entities with a term, for it to be a sign
_BLOCK = 100_000  # memberships whose terms are counted at once
_MOST_NAME_WORDS = 24  # the last


@dataclass(frozen=True)
class Signs:
    """The terms that point to each label, because many entities with the term have the label."""

    counts: Matrix  # (terms, labels)
    frequencies: np.ndarray  # of the term of each of those entries
    least_share: np.ndarray  # (1,)

    @staticmethod
    def of(term_counts: Sequence[Matrix], entities: Entities, least_share: float) -> Signs:
        counts = vstack(term_counts, format="csr").T.tocsr()
        return Signs(counts, entities.frequencies[row_numbers(counts)], np.array([least_share], np.float32))

    @staticmethod
    def among(term_counts: Matrix, entities: Entities, least_share: float) -> Matrix:
        """Keep the counts of (labels, terms) that may be signs."""
        return only(term_counts, term_counts.data >= least_share * entities.frequencies[term_counts.indices])

    def strengths(self, emphasis: Matrix, is_entity: np.ndarray, own_labels: Matrix) -> Matrix:
        """Add up each item's signs of each label: (items, labels). An entity is taken out of the counts."""
        of_entities = is_entity[row_numbers(emphasis)]
        if not of_entities.any():
            return emphasis @ self._for_outsiders
        inside = only(emphasis, of_entities)
        lacked = inside @ self._for_entities_without
        held = (inside @ self._for_entities_with).multiply(own_labels)
        return only(emphasis, ~of_entities) @ self._for_outsiders + lacked - lacked.multiply(own_labels) + held

    def _weights(self, counts: np.ndarray, frequencies: np.ndarray) -> Matrix:
        is_sign = (counts >= 2) & (counts >= self.least_share * (frequencies + 1))
        return only(with_values(self.counts, np.log1p(-counts / (frequencies + 1.5)) ** 2), is_sign)

    @cached_property
    def _for_outsiders(self) -> Matrix:
        return self._weights(self.counts.data, self.frequencies)

    @cached_property
    def _for_entities_with(self) -> Matrix:
        return self._weights(self.counts.data - 1, self.frequencies - 1)

    @cached_property
    def _for_entities_without(self) -> Matrix:
        return self._weights(np.minimum(self.counts.data, self.frequencies - 1), self.frequencies - 1)


@dataclass(frozen=True)
class Names:
    """The words of some names, end to end."""

    starts: np.ndarray  # (names + 1,)
    word: np.ndarray  # the hashes of `Words`
    stem: np.ndarray
    root: np.ndarray
    pair: np.ndarray
    is_number: np.ndarray

    @staticmethod
    def of(names: Sequence[str]) -> Names:
        words = Words.of(names)
        is_kept = np.bincount(words.rows)[words.rows] - words.positions <= _MOST_NAME_WORDS
        is_number = pc.match_substring_regex(words.spellings.dictionary_decode(), r"^\d").to_numpy(False)
        forms = (form[is_kept] for form in (words.word, words.stem, words.root, words.pair, is_number))
        return Names(np.searchsorted(words.rows[is_kept], np.arange(len(names) + 1)), *forms)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


@dataclass(frozen=True)
class Categories:
    """Named sets of entities: the corpus's own, or ones that are only proposed."""

    keys: np.ndarray  # a hash of each name, which is no word's
    names: Names
    memberships: Matrix  # (entities, categories)
    signs: Signs
    typical: Matrix  # (categories, terms), how many members have each typical term
    word_terms: np.ndarray  # for each word of the names, its place among the terms
    pair_terms: np.ndarray
    members_with_word: np.ndarray
    members_with_pair: np.ndarray
    overlaps: Matrix  # (the corpus's categories, categories), how many members they share

    @staticmethod
    def of(names: Sequence[str], memberships: Matrix, entities: Entities, existing: Matrix) -> Categories:
        """Count what the members show. `existing` is the memberships of the corpus's own categories."""
        words, sizes = Names.of(names), memberships.sum(0)
        name_terms = [entities.numbers_of(hashes) for hashes in (words.word, words.pair)]
        signs, typical, showing = [], [], [np.zeros(len(words.word), np.float32) for _ in name_terms]
        for block, counts in _term_counts(memberships, entities):
            in_block = slice(words.starts[block.start], words.starts[block.stop])
            for terms, found in zip(name_terms, showing):
                found[in_block] = entries(counts, words.rows[in_block] - block.start, terms[in_block])
            counts = only(counts, counts.data >= 2)
            signs.append(Signs.among(counts, entities, _LEAST_CATEGORY_SHARE))
            is_usual = counts.data >= TYPICAL_SHARE * (sizes[block][row_numbers(counts)] - 1)
            is_telling = entities.rarities[counts.indices] >= LEAST_RARITY
            typical.append(only(counts, is_usual & is_telling))
        return Categories(
            np.array([zlib.crc32(name.encode()) + TERMS for name in names], np.int64),
            words,
            memberships,
            Signs.of(signs, entities, _LEAST_CATEGORY_SHARE),
            vstack(typical, format="csr"),
            word_terms=name_terms[0],
            pair_terms=name_terms[1],
            members_with_word=showing[0],
            members_with_pair=showing[1],
            overlaps=existing.T.tocsr() @ memberships,
        )

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.memberships.sum(0)

    @cached_property
    def members(self) -> Matrix:
        """(categories, entities)"""
        return self.memberships.T.tocsr()


@dataclass(frozen=True)
class NameWords:
    """The words of the corpus's category names. An entity carries those of its categories.

    Tables by word have a blank place at the end, for a word that no name has.
    """

    keys: np.ndarray  # sorted hashes
    of_names: Matrix  # (categories, words)
    carried: Matrix  # (entities, words)
    carrying_members: Matrix  # (categories, words), how many members carry each word
    carriers_showing: np.ndarray  # how many of those that carry each word have it in their title or text
    signs: Signs

    @staticmethod
    def of(categories: Categories, entities: Entities) -> NameWords:
        names = categories.names
        keys, numbers = np.unique(names.word, return_inverse=True)
        of_names = matrix_of(names.rows, numbers, np.ones(len(numbers)), (len(categories.keys), len(keys) + 1))
        of_names.sum_duplicates()
        carried = as_ones(categories.memberships @ of_names)
        terms, signs, showing = entities.numbers_of(np.append(keys, 0)), [], []
        for block, counts in _term_counts(carried, entities):
            showing.append(entries(counts, np.arange(counts.shape[0]), terms[block]))
            signs.append(Signs.among(only(counts, counts.data >= 2), entities, _LEAST_WORD_SHARE))
        signs_of_words = Signs.of(signs, entities, _LEAST_WORD_SHARE)
        return NameWords(
            keys, as_ones(of_names), carried, categories.members @ carried, np.concatenate(showing), signs_of_words
        )

    @cached_property
    def carriers(self) -> np.ndarray:
        return self.carried.sum(0)

    @cached_property
    def name_counts(self) -> np.ndarray:
        return self.of_names.sum(0)


def _term_counts(labels: Matrix, entities: Entities) -> Iterator[tuple[slice, Matrix]]:
    """Count the entities that have each label and each term, for one block of labels at a time: (labels, terms)."""
    holders, has_term = labels.T.tocsr(), as_ones(entities.vectors)
    cuts = np.unique([0, *np.searchsorted(holders.indptr, range(_BLOCK, holders.nnz, _BLOCK)), labels.shape[1]])
    for block in map(slice, cuts, cuts[1:]):
        yield block, holders[block] @ has_term
