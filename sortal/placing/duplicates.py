"""Categories that duplicate one another: in their names, in their members, or in what their members are like."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..taxonomy.likeness import RewordingIndex, are_contrasting, wording
from ..taxonomy.paths import path_steps
from .corpus import Corpus
from .matrices import Matrix, best_of_product, best_of_rows, entries, row_numbers, unit_rows, with_values

_SAME_MEMBERS, _LEAST_MEMBERS = 0.9, 8  # a Jaccard overlap; in smaller categories it comes by chance
_LIKE_MEMBERS = 0.97  # how alike two categories' members are to each other, as a share of how alike each one's own are
_LEAST_LIKENESS = 0.1  # the mean cosine of a category's members, below which that share is noise
_MOST_COMPARED = 200  # members of each category


@dataclass(frozen=True)
class Duplicate:
    name: str
    duplicates: str  # the larger of the two
    reason: str
    members: int
    other_members: int
    shared_members: int


def find_duplicates(corpus: Corpus) -> list[Duplicate]:
    """List the pairs, the surest kind first. A category and one above it are no pair."""
    hierarchy, categories = corpus.hierarchy, corpus.categories
    found: dict[frozenset[int], Duplicate] = {}
    for reason, pairs in (
        ("the names say the same", _reworded(corpus)),
        ("the members are nearly the same", _with_same_members(corpus)),
        ("nothing tells the members apart", _with_like_members(corpus)),
    ):
        for pair in sorted(pairs, key=lambda pair: -categories.sizes[list(pair)].min()):
            smaller, larger = sorted(pair, key=lambda number: (categories.sizes[number], -number))
            names = (hierarchy.names[smaller], hierarchy.names[larger])
            is_nested = smaller in hierarchy.ancestors(larger) or larger in hierarchy.ancestors(smaller)
            if not is_nested and not are_contrasting(*names):
                counts = (categories.sizes[smaller], categories.sizes[larger], categories.overlaps[smaller, larger])
                found.setdefault(frozenset(pair), Duplicate(*names, reason, *map(int, counts)))
    return list(found.values())


def _reworded(corpus: Corpus) -> Iterator[tuple[int, int]]:
    """Pair names such as "Saturn moons" and "Moons of Saturn". Paths must have the same parent."""
    indexes: dict[tuple[str, ...], RewordingIndex] = {}
    numbers: dict[tuple[tuple[str, ...], str], int] = {}
    for number in np.argsort(-corpus.categories.sizes, kind="stable").tolist():
        *above, step = path_steps(corpus.hierarchy.names[number])
        index = indexes.setdefault(parent := tuple(map(str.casefold, above)), RewordingIndex())
        if (earlier := index.find(step)) is not None:
            yield number, numbers[parent, earlier]
        else:
            index.add(step)
            numbers[parent, step] = number


def _with_same_members(corpus: Corpus) -> Iterator[tuple[int, int]]:
    overlaps, sizes = corpus.categories.overlaps.tocoo(), corpus.categories.sizes
    either = sizes[overlaps.row] + sizes[overlaps.col] - overlaps.data
    is_same = (overlaps.row < overlaps.col) & (overlaps.data >= np.maximum(_LEAST_MEMBERS, _SAME_MEMBERS * either))
    pairs = zip(overlaps.row[is_same].tolist(), overlaps.col[is_same].tolist())
    return (pair for pair in pairs if not _are_siblings(corpus, pair))


def _with_like_members(corpus: Corpus) -> Iterator[tuple[int, int]]:
    """Pair disjoint categories whose members are as like the other's as their own, such as "Sofas" and "Couches"."""
    categories, entities = corpus.categories, corpus.entities
    numbers = np.flatnonzero(categories.sizes >= _LEAST_MEMBERS)
    profiles = categories.typical[numbers]
    profiles = unit_rows(with_values(profiles, profiles.data * entities.rarities[profiles.indices]))
    nearest = best_of_product(profiles, best_of_rows(profiles.T.tocsr(), 100), 4)
    first, second = numbers[row_numbers(nearest)], numbers[nearest.indices]
    is_apart = (first < second) & (nearest.data >= 0.7) & (entries(categories.overlaps, first, second) == 0)
    for pair in zip(first[is_apart].tolist(), second[is_apart].tolist()):
        words, other_words = (wording(path_steps(corpus.hierarchy.names[number])[-1]) for number in pair)
        if words & other_words:  # then the rest of the names tells them apart, as in "Camcorder accessories"
            continue
        one, other = (entities.vectors[categories.members[[number]].indices[:_MOST_COMPARED]] for number in pair)
        within = [_mean_cosine(vectors, vectors, is_same=True) for vectors in (one, other)]
        if min(within) >= _LEAST_LIKENESS and _mean_cosine(one, other) >= _LIKE_MEMBERS * np.mean(within):
            yield pair


def _are_siblings(corpus: Corpus, pair: tuple[int, int]) -> bool:
    """Whether two names share some words and each has its own too, as "Treaties of Finland" and "of Belgium" do."""
    words, other_words = (wording(corpus.hierarchy.names[number]) for number in pair)
    return bool(words & other_words and words - other_words and other_words - words)


def _mean_cosine(one: Matrix, other: Matrix, is_same: bool = False) -> float:
    cosines = (one @ other.T).toarray()
    return float(cosines[~np.eye(len(cosines), dtype=bool)].mean() if is_same else cosines.mean())
