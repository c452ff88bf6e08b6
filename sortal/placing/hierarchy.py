"""The categories that items can be placed in, and which of them lie under which."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np

from ..taxonomy.paths import path_key, path_prefixes
from ..taxonomy.tree import reachable
from .matrices import Matrix, as_ones, indicator

_MOST_ANCESTORS = 1000  # the nearest; further up a wiki's graph, nearly everything is reached


@dataclass(frozen=True)
class Tree:
    """What a wiki's category pages, or a catalogue's table of parents, say."""

    parents: Mapping[str, Sequence[str]] = field(default_factory=dict)
    redirects: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Hierarchy:
    """Categories are numbered by their place in `names`."""

    names: list[str]
    parents: Matrix  # (categories, categories), a row for each child
    redirects: dict[str, str]  # from one `path_key` to another

    @staticmethod
    def of(carried: Iterable[str], tree: Tree) -> Hierarchy:
        """Gather the names that entities carry, the commonest spelling first, and those in paths and in the tree."""
        redirects = {path_key(name): path_key(target) for name, target in tree.redirects.items()}
        listed = [(name, parent) for name, parents in tree.parents.items() for parent in parents]
        spellings: dict[str, str] = {}
        links = set[tuple[str, str]]()
        for name in (*tree.redirects.values(), *carried, *tree.parents, *(parent for _, parent in listed)):
            prefixes = path_prefixes(name)
            keys = list(map(path_key, prefixes))
            for key, prefix in zip(keys, prefixes):
                spellings.setdefault(key, prefix)
            links.update((child, parent) for parent, child in pairwise(keys))
        links.update((path_key(name), path_key(parent)) for name, parent in listed)
        keys = sorted(spellings.keys() - {key for key, target in redirects.items() if target not in redirects})
        numbers = {key: number for number, key in enumerate(keys)}
        parents: list[set[int]] = [set() for _ in keys]
        for child, parent in links:
            parent = parent if parent in numbers else redirects[parent]
            if child in numbers and child != parent:
                parents[numbers[child]].add(numbers[parent])
        matrix = indicator(list(map(sorted, parents)), len(keys))
        return Hierarchy([spellings[key] for key in keys], matrix, redirects)

    def number_of(self, name: str) -> int | None:
        """Find a category by any spelling of its name, or by a redirect to it."""
        if (number := self._by_name.get(name)) is not None:
            return number
        return self._by_key.get(key := path_key(name), self._by_key.get(self.redirects.get(key, "")))

    def numbers_of(self, names: Iterable[str]) -> list[int]:
        """Find those of the names that are categories."""
        return sorted({number for number in map(self.number_of, names) if number is not None})

    def held_through(self, names: Iterable[str]) -> set[int]:
        """Find the categories that an item with these names is in, directly or through a subcategory."""
        direct = self.numbers_of(prefix for name in names for prefix in path_prefixes(name))
        return set(direct).union(*map(self.ancestors, direct))

    def held_names(self, names: Iterable[str]) -> list[str]:
        return [self.names[number] for number in self.held_through(names)]

    def with_implied(self, memberships: Matrix) -> Matrix:
        """Add every ancestor, if each category has at most one parent. In a wiki's web, membership does not pass up."""
        while self.is_forest and (wider := as_ones(memberships + memberships @ self.parents)).nnz > memberships.nnz:
            memberships = wider
        return memberships

    def most_specific(self, chances: Mapping[int, float]) -> list[int]:
        """Choose among categories, given best first, so that none lies under another.

        A subcategory takes the place of those above it if it keeps at least half of their chance.
        """
        above = {number: self.ancestors(number) & chances.keys() for number in chances}
        likely = [number for number in chances if all(2 * chances[number] >= chances[one] for one in above[number])]
        chosen: list[int] = []
        for number in likely:
            if not any(number in above[other] for other in chosen):  # in a cycle, the better one stays
                chosen = [*(other for other in chosen if other not in above[number]), number]
        return chosen

    @functools.cached_property
    def ancestors(self) -> Callable[[int], frozenset[int]]:
        @functools.lru_cache(maxsize=20_000)
        def ancestors_of(number: int) -> frozenset[int]:
            found = reachable([number], self._parent_lists)
            return frozenset(other for other, _ in islice(found, 1, 1 + _MOST_ANCESTORS))

        return ancestors_of

    @functools.cached_property
    def is_forest(self) -> bool:
        return bool(self.parents.nnz and np.diff(self.parents.indptr).max() == 1)

    @functools.cached_property
    def has_children(self) -> np.ndarray:
        return np.bincount(self.parents.indices, minlength=len(self.names)) > 0

    @functools.cached_property
    def _parent_lists(self) -> dict[int, list[int]]:
        numbers, starts = self.parents.indices.tolist(), self.parents.indptr.tolist()
        return {child: numbers[start:end] for child, (start, end) in enumerate(pairwise(starts)) if end > start}

    @functools.cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @functools.cached_property
    def _by_key(self) -> dict[str, int]:
        return {path_key(name): number for number, name in enumerate(self.names)}
