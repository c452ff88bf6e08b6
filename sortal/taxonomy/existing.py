"""The categories that a wiki or a catalogue has already."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .likeness import wording
from .names import name_key
from .tree import reachable


@dataclass(frozen=True)
class ExistingCategories:
    names: Mapping[str, str]  # by `name_key`; a redirect gives its target
    parents: Mapping[str, Sequence[str]]

    def find(self, name: str) -> str | None:
        """Find the category of this name or, failing that, of the same words: "Saturn moons" is "Moons of Saturn"."""
        return self.names.get(name_key(name)) or self._by_wording.get(wording(name))

    def holds(self, category: str, carried: Sequence[str]) -> bool:
        """Whether an entity that carries these categories is in `category`, or in a subcategory at any depth."""
        starts = (self.names.get(name_key(name), name) for name in carried)
        return any(name == category for name, _ in reachable(starts, self.parents))

    @cached_property
    def _by_wording(self) -> dict[frozenset[str], str]:
        return {wording(name): name for name in sorted(self.names.values())}
