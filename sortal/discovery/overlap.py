"""When two sets of members, or two proposals, are much the same."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

_JOINING = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "s", "the"}


def wording(name: str) -> frozenset[str]:
    """What is left of a name without order, case, plurals and joining words."""
    return frozenset(re.sub(r"(ies|s|y)$", "", word) for word in set(re.findall(r"\w+", name.casefold())) - _JOINING)


class Memberships:
    """Sets of titles, numbered as they are added."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.places: dict[str, list[int]] = defaultdict(list)

    def add(self, titles: Collection[str]) -> None:
        for title in titles:
            self.places[title].append(len(self.sizes))
        self.sizes.append(len(titles))

    def overlaps(self, titles: Collection[str]) -> dict[int, float]:
        """The Jaccard overlap with each set that has any."""
        shared = Counter(place for title in titles for place in self.places.get(title, ()))
        return {place: count / (len(titles) + self.sizes[place] - count) for place, count in shared.items()}


class Seen:
    """Named sets. Another is the same as one of them if its name is, or if name and members are both alike."""

    def __init__(self, named: Iterable[tuple[str, Collection[str]]] = ()) -> None:
        self.members, self.wordings = Memberships(), list[frozenset[str]]()
        self.named: dict[frozenset[str], list[int]] = defaultdict(list)
        for name, titles in named:
            self.add(name, titles)

    def add(self, name: str, titles: Collection[str]) -> None:
        self.named[wording(name)].append(len(self.wordings))
        self.wordings.append(wording(name))
        self.members.add(titles)

    def find(self, name: str, titles: Collection[str]) -> int | None:
        words = wording(name)
        if words in self.named:
            return self.named[words][0]
        for place, overlap in sorted(self.members.overlaps(titles).items()):
            other = self.wordings[place]
            if overlap >= 0.8 or overlap + len(words & other) / len(words | other) >= 1:
                return place
        return None

    def has_pair(self, name: str, titles: Collection[str]) -> bool:
        """Whether this name is here for some of these members, or for no members in particular."""
        places = self.named.get(wording(name), ())
        overlaps = self.members.overlaps(titles) if places else {}
        return any(place in overlaps or not self.members.sizes[place] for place in places)
