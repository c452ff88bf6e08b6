"""When two names, two sets of members, or two named sets are much alike."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..language.english import JOINING_WORDS, without_number

_SAME_MEMBERS = 0.8  # Jaccard overlap


class NamedTitles(NamedTuple):
    name: str
    titles: Collection[str] = ()  # empty if the members are not known


def wording(name: str) -> frozenset[str]:
    """Reduce a name to its words, without order, case, plurals and joining words."""
    return frozenset(map(without_number, set(re.findall(r"\w+", name.casefold())) - JOINING_WORDS))


class OverlapIndex:
    """Finds the sets of titles that overlap a given one. Sets are numbered as they are added."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.sets_with: dict[str, list[int]] = defaultdict(list)

    def add(self, titles: Collection[str]) -> None:
        for title in titles:
            self.sets_with[title].append(len(self.sizes))
        self.sizes.append(len(titles))

    def overlaps(self, titles: Collection[str]) -> dict[int, float]:
        """Give the Jaccard overlap with each set that has any."""
        shared = Counter(number for title in titles for number in self.sets_with.get(title, ()))
        return {number: count / (len(titles) + self.sizes[number] - count) for number, count in shared.items()}


class LikenessIndex:
    """Finds the named sets that are much like a given one. Sets are numbered as they are added."""

    def __init__(self, named_sets: Iterable[NamedTitles] = ()) -> None:
        self.members = OverlapIndex()
        self.wordings: list[frozenset[str]] = []
        self.sets_worded: dict[frozenset[str], list[int]] = defaultdict(list)
        for name, titles in named_sets:
            self.add(name, titles)

    def add(self, name: str, titles: Collection[str]) -> None:
        self.sets_worded[wording(name)].append(len(self.wordings))
        self.wordings.append(wording(name))
        self.members.add(titles)

    def find(self, name: str, titles: Collection[str]) -> int | None:
        """Find a set with the same wording, with nearly the same members, or with much of both."""
        words = wording(name)
        if words in self.sets_worded:
            return self.sets_worded[words][0]
        for number, overlap in sorted(self.members.overlaps(titles).items()):
            other = self.wordings[number]
            if overlap >= _SAME_MEMBERS or overlap + len(words & other) / len(words | other) >= 1:
                return number
        return None

    def has_pair(self, name: str, titles: Collection[str]) -> bool:
        """Whether this name is here for some of these members, or for no members in particular."""
        numbers = self.sets_worded.get(wording(name), ())
        overlaps = self.members.overlaps(titles) if numbers else {}
        return any(number in overlaps or not self.members.sizes[number] for number in numbers)
