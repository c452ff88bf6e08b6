"""How far a set's members bear out each word of a name: the ranker's features, and the user's evidence."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from ..text import FUNCTION_WORDS
from .entities import Entity, name_key

LEAD = 1500  # characters of each text
_WORD = re.compile(r"\w+")


class Suggestion(TypedDict):
    name: str
    score: float
    evidence: list[str]
    misfits: list[str]


@functools.lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """Crude on purpose: "swimmers" meets "swimming", and "Australia" meets "Australian"."""
    word = word.lower()
    return word if word[0].isdigit() else re.sub(r"(ies|s|y)$", "", word)[:6] or word


def content_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word.lower() not in FUNCTION_WORDS]


def stems_of_text(text: str) -> frozenset[str]:
    return frozenset(map(stem, set(_WORD.findall(text.lower())) - FUNCTION_WORDS))


stems_of_name = functools.lru_cache(maxsize=100_000)(stems_of_text)


def evidence_for(name: str, counts: Counter[str], size: int) -> list[str]:
    return [f"{word}: {counts[stem(word)]} of {size}" for word in dict.fromkeys(content_words(name))]


class Support:
    def __init__(self, members: Sequence[Entity]) -> None:
        self.members = members
        self.text_stems = [stems_of_text(f"{member['title']} {member['text'][:LEAD]}") for member in members]
        self.category_stems = [set().union(*map(stems_of_name, member["categories"])) for member in members]
        self.stems = [text | categories for text, categories in zip(self.text_stems, self.category_stems)]
        self.counts = Counter(one for own in self.stems for one in own)
        self.carriers = Counter(name_key(name) for member in members for name in member["categories"])

    def carried(self, name: str) -> float:
        """The share of members that have this category already."""
        return self.carriers[name_key(name)] / len(self.members)

    def suggestion(self, name: str, score: float) -> Suggestion:
        size = len(self.members)
        evidence = evidence_for(name, self.counts, size)
        # A member does not fit when it lacks most of the words that most of the others show.
        shared = {one for one in stems_of_name(name) if self.counts[one] >= 0.7 * size}
        misfits = [m["title"] for m, own in zip(self.members, self.stems) if 2 * len(shared & own) < len(shared)]
        return {"name": name, "score": round(score, 4), "evidence": evidence, "misfits": sorted(misfits)[:10]}
