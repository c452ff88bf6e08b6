"""The categories that a wiki or a catalogue has already."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .likeness import RewordingIndex
from .names import name_key
from .tree import reachable


@dataclass(frozen=True)
class ExistingCategories:
    names: Mapping[str, str]  # by `name_key`; a redirect gives its target
    parents: Mapping[str, Sequence[str]]

    def find(self, name: str) -> str | None:
        """Find the category that has this very name, or that it redirects to."""
        return self.names.get(name_key(name))

    def similar_to(self, name: str) -> str | None:
        """Find a category that this name seems to reword, as "Saturn moons" does "Moons of Saturn"."""
        return self._rewordings.find(name)

    def holds(self, category: str, carried: Sequence[str]) -> bool:
        """Whether an entity that carries these categories is in `category`, or in a subcategory at any depth."""
        starts = (self.names.get(name_key(name), name) for name in carried)
        return any(name == category for name, _ in reachable(starts, self.parents))

    @cached_property
    def _rewordings(self) -> RewordingIndex:
        return RewordingIndex(sorted(set(self.names.values())))
