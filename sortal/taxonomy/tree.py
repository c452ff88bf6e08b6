"""The category graph, which has cycles, and the split of its categories into the paper's three sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from ..hashing import digest
from .names import loose_key

SPLITS = ("train", "validation", "test")
ENGLISH_WIKIPEDIA_ROOT = "Main topic classifications"

Category = TypeVar("Category", str, int)  # a name, or a number


def split_of(category: str) -> str:
    """Assign a category to a split, 80 to 10 to 10. Only its name counts, so it is the same in every dump."""
    tenth = int.from_bytes(digest(loose_key(category))) % 10
    return SPLITS[max(0, tenth - 7)]


def reachable(
    starts: Iterable[Category], links: Mapping[Category, Sequence[Category]]
) -> Iterator[tuple[Category, int]]:
    """Walk the links breadth first. Gives each category once, with its least distance."""
    frontier, distance = set(starts), 0
    seen = set(frontier)
    while frontier:
        yield from ((name, distance) for name in frontier)
        frontier = {following for name in frontier for following in links.get(name, ())} - seen
        seen |= frontier
        distance += 1


def layers(parents: Mapping[str, Sequence[str]], root: str | None = None) -> dict[str, int]:
    """Measure each category's distance down from the root.

    The default root is English Wikipedia's, or else every category with no parent.
    """
    children = defaultdict(list)
    for name, its_parents in parents.items():
        for parent in its_parents:
            children[parent].append(name)
    if not root and ENGLISH_WIKIPEDIA_ROOT in children:
        root = ENGLISH_WIKIPEDIA_ROOT
    roots = [root] if root else [name for name in {*parents, *children} if not parents.get(name)]
    return dict(reachable(roots, children))
