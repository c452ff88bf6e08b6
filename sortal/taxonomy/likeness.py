"""When two names, two sets of members, or two named sets are much alike. Likeness never replaces a name."""

from __future__ import annotations

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..language.english import JOINING_WORDS, content_words, without_number
from .names import loose_key, name_key, spelling_key, words_of

_SAME_MEMBERS = 0.8  # Jaccard overlap
_LIKE_MEMBERS = 0.5  # the least overlap at which like names make two sets one
_FILLERS = frozenset(["a", "an", "the", "s", "and", "&"])
_RELATIONS = {"in": "place", "at": "place", "on": "place", "over": "place", "by": "by", "for": "for", "from": "from"}
_VAGUE_PREPOSITION = "of"  # may stand for any of those relations
_TELLING_PREPOSITIONS = frozenset(["about", "after", "against", "before", "into", "to", "under", "with", "without"])


class NamedTitles(NamedTuple):
    name: str
    titles: Collection[str] = ()  # empty if the members are not known


def wording(name: str) -> frozenset[str]:
    """Reduce a name to its words, without order, case, plurals and joining words."""
    return frozenset(map(without_number, set(re.findall(r"\w+", name.casefold())) - JOINING_WORDS))


class _Structure(NamedTuple):
    """What a name says, in lower case."""

    words: list[str]  # sorted, without fillers and the prepositions that a rewording may drop
    phrases: list[list[str]]  # the sorted words between one preposition and the next
    relations: set[str]
    leading_capitals: list[str]  # the words of the first phrase that may be proper names, in order


@functools.lru_cache(maxsize=10_000)
def _structure_of(name: str, ignore_plurals: bool) -> _Structure:
    phrases: list[list[str]] = [[]]
    relations, leading_capitals = set(), []
    for place, written in enumerate(words_of(name)):
        word = written.casefold()
        is_label = place > 0 and len(written) == 1 and written.isupper()  # as in "Serie A"
        if word in _RELATIONS:
            relations.add(_RELATIONS[word])
            phrases.append([])
        elif word == _VAGUE_PREPOSITION:
            phrases.append([])
        elif word in _TELLING_PREPOSITIONS:
            phrases.append([word])
        elif is_label or word not in _FILLERS:
            phrases[-1].append(without_number(word) if ignore_plurals else word)
            if len(phrases) == 1 and not written.islower():
                leading_capitals.append(phrases[-1][-1])
    words = sorted(word for phrase in phrases for word in phrase)
    return _Structure(words, list(map(sorted, phrases)), relations, leading_capitals)


def is_rewording(name: str, other_name: str, ignore_plurals: bool = False) -> bool:
    """Guess whether two names say the same, as "Saturn moons" and "Moons of Saturn" do.

    They do not if a word differs, if their prepositions state other relations, or if words have swapped roles.
    """
    one, other = _structure_of(name, ignore_plurals), _structure_of(other_name, ignore_plurals)
    if one.words != other.words or (one.relations and other.relations and one.relations != other.relations):
        return False
    if len(one.phrases) == len(other.phrases) and one.phrases != other.phrases:
        return False
    capitals = [word for word in one.leading_capitals if word in other.leading_capitals]
    return capitals == [word for word in other.leading_capitals if word in one.leading_capitals]


def are_contrasting(name: str, other_name: str) -> bool:
    """Whether two names share their content words or letters and yet differ, as "Books by X" and "Books about X"."""
    if spelling_key(name) == spelling_key(other_name) or is_rewording(name, other_name, ignore_plurals=True):
        return False
    words, other_words = (wording(" ".join(content_words(name_key(one)))) for one in (name, other_name))
    return words == other_words or loose_key(name) == loose_key(other_name)


class RewordingIndex:
    """Finds a name that a given one seems to reword."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names_worded: dict[frozenset[str], list[str]] = defaultdict(list)
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        self._names_worded[wording(name_key(name))].append(name)

    def find(self, name: str) -> str | None:
        """Find the first name that differs from this one only in wording or in plurals."""
        others = self._names_worded.get(wording(name_key(name)), ())
        return next((other for other in others if is_rewording(name, other, ignore_plurals=True)), None)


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
        self.names: list[str] = []
        self.sets_named: dict[str, list[int]] = defaultdict(list)  # by `name_key`
        for name, titles in named_sets:
            self.add(name, titles)

    def add(self, name: str, titles: Collection[str]) -> None:
        self.sets_named[name_key(name)].append(len(self.names))
        self.names.append(name)
        self.members.add(titles)

    def find(self, name: str, titles: Collection[str]) -> int | None:
        """Find a set with the same name, with nearly the same members, or with half the members and a like name.

        A set whose name contrasts with this one is another set, whatever its members.
        """
        if numbers := self.sets_named.get(name_key(name)):
            return numbers[0]
        for number, overlap in sorted(self.members.overlaps(titles).items()):
            other_name = self.names[number]
            if overlap < _LIKE_MEMBERS or are_contrasting(name, other_name):
                continue
            if overlap >= _SAME_MEMBERS or overlap + _word_overlap(name, other_name) >= 1:
                return number
        return None

    def names_for(self, titles: Collection[str]) -> list[str]:
        """List the names of the sets with nearly the same members."""
        overlaps = sorted(self.members.overlaps(titles).items())
        return [self.names[number] for number, overlap in overlaps if overlap >= _SAME_MEMBERS]

    def has_pair(self, name: str, titles: Collection[str]) -> bool:
        """Whether this name is here for some of these members, or for no members in particular."""
        numbers = self.sets_named.get(name_key(name), ())
        overlaps = self.members.overlaps(titles) if numbers else {}
        return any(number in overlaps or not self.members.sizes[number] for number in numbers)


def _word_overlap(name: str, other_name: str) -> float:
    """Give the Jaccard overlap of two names' words."""
    words, other_words = (set(_structure_of(one, ignore_plurals=True).words) for one in (name, other_name))
    return len(words & other_words) / max(1, len(words | other_words))
