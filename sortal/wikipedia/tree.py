"""The category graph, which has cycles, and the split of its categories into the paper's three sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..hashing import digest
from ..naming.entities import name_key

SPLITS = ("train", "validation", "test")
ROOT = "Main topic classifications"


def split_of(category: str) -> str:
    """80, 10 and 10 in a hundred, by the name alone: so the same in every dump."""
    return SPLITS[max(0, int.from_bytes(digest(name_key(category))) % 10 - 7)]


def reached(starts: Iterable[str], links: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, int]]:
    """Each category that the links lead to, once, with its least distance."""
    frontier, distance = set(starts), 0
    seen = set(frontier)
    while frontier:
        yield from ((name, distance) for name in frontier)
        frontier = {following for name in frontier for following in links.get(name, ())} - seen
        seen |= frontier
        distance += 1


def layers(parents: Mapping[str, Sequence[str]], root: str | None = None) -> dict[str, int]:
    """The distance down from `root`; with none, from English Wikipedia's, or from each category with no parent."""
    children = defaultdict(list)
    for name, own in parents.items():
        for parent in own:
            children[parent].append(name)
    root = root or (ROOT if ROOT in children else None)
    return dict(
        reached([root] if root else (name for name in {*parents, *children} if not parents.get(name)), children)
    )
