"""Groups of entities that may deserve a category: those in one category, or of one kind, that share a further word."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from ..naming.entities import SAMPLE, Entity
from ..naming.support import content_words, stem, stems_of_name
from .overlap import Memberships

OPENING = 300  # characters of each text
SIZES = range(4, 501)  # of a group
LARGEST_ANCHOR = 50_000  # members; those of a broader one are found through their other categories
KIND = "kind: "
_LEAST_LIFT = 4  # how many times as common a word must be here as in the corpus
_SAME_GROUP = 0.4  # Jaccard overlap
_DEFINED_AS = re.compile(
    r"\b(?:is|was|are|were) (?:an?|the|one of the) [^.;:(,]{0,70}?(\w+)"
    r"(?= (?:in|of|on|by|from|for|who|that|which|and|at|with|\w+ed)\b| ?[.;:(,])"
)


class Profile(TypedDict):
    title: str
    words: list[str]
    categories: list[str]


class Group(TypedDict):
    set: str
    parent: str | None
    merit: float
    titles: list[str]
    words: list[list[str]]  # of each member
    categories: list[list[str]]


def profile(entity: Entity) -> Profile:
    words = {word.lower() for word in content_words(entity["text"][:OPENING]) if len(word) > 2}
    return {"title": entity["title"], "words": sorted(words), "categories": entity["categories"]}


def anchors(entity: Entity) -> list[str]:
    """Where to look for its fellows: in its categories, and among all that are defined by the same noun."""
    kind = _DEFINED_AS.search(entity["text"][:400])
    found = [*entity["categories"], *([KIND + kind[1].lower()] if kind else ())]
    return found or [KIND + "unknown"]


@dataclass(frozen=True)
class Frequencies:
    """In how many entities of a sample each stem occurs."""

    counts: Mapping[str, int]
    sample: int
    corpus: int

    @staticmethod
    def count(profiles: Iterable[Profile]) -> Counter[str]:
        return Counter(
            one
            for own in profiles
            for one in set(map(stem, own["words"])).union(*map(stems_of_name, own["categories"]))
        )

    def share(self, one: str) -> float:
        return self.counts.get(one, 1) / self.sample


def groups_in(anchor: str, members: Sequence[Profile], usual: Frequencies) -> Iterator[Group]:
    stems = [{stem(word): word for word in member["words"]} for member in members]
    holders = defaultdict(list)
    for index, own in enumerate(stems):
        for one in own:
            holders[one].append(index)
    said = stems_of_name(anchor.removeprefix(KIND))
    # In a small corpus no word can be much commoner in one part than in the whole.
    lift = min(_LEAST_LIFT, usual.corpus / len(members))
    rarest: dict[tuple[int, ...], str] = {}
    for one in sorted(holders, key=lambda one: (usual.share(one), one)):
        held = holders[one]
        if len(held) in SIZES and one not in said and len(held) / len(members) >= lift * usual.share(one) - 1e-9:
            rarest.setdefault(tuple(held), one)
    for places, one in rarest.items():
        read, size = places[:SAMPLE], len(places)
        words = Counter(word for i in read for word in stems[i])
        carried = Counter(name for i in read for name in members[i]["categories"])
        common = [name for name, count in carried.most_common() if count >= 0.6 * len(read)]
        merit = (
            math.log(1 - sum(math.log(usual.share(word)) for word, count in words.items() if count >= 0.75 * len(read)))
            + 0.5 * math.log(1 + len(common))
            + 0.7 * math.log(len(read))
            - 0.4 * math.log(len(members))
            + 0.3 * math.log(min(1, size / (usual.share(one) * usual.corpus)))
            - one[0].isdigit()  # most shared numbers are chance
        )
        yield {
            "set": f"{anchor} + {min(stems[i][one] for i in read)}",
            "parent": next(iter(common), None) if anchor.startswith(KIND) else anchor,
            "merit": round(merit, 6),
            "titles": [members[i]["title"] for i in places],
            "words": [members[i]["words"] for i in places],
            "categories": [members[i]["categories"] for i in places],
        }


def best_first(group: Group) -> tuple[float, str]:
    return -group["merit"], group["set"]


def distinct_groups(groups: Iterable[Group]) -> Iterator[Group]:
    """Less those that are much the same as an earlier one."""
    chosen = Memberships()
    for group in groups:
        if max(chosen.overlaps(group["titles"]).values(), default=0) < _SAME_GROUP:
            chosen.add(group["titles"])
            yield group
