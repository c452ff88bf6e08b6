"""Groups of entities that may deserve a category: those in one category, or of one kind, that share a further word."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from ..language.english import DEFINING_NOUN, content_words, stem, stems_of_name
from ..taxonomy.entities import MOST_MEMBERS, Entity
from ..taxonomy.likeness import OverlapIndex
from ..taxonomy.membership import count_stems

OPENING_CHARACTERS = 300  # of each text
GROUP_SIZES = range(4, 501)
LARGEST_ANCHOR = 50_000  # members; those of a broader one are found through their other categories
_KIND = "kind: "  # begins an anchor that is a defining noun, not a category
_LEAST_LIFT = 4  # how many times as common a word must be under an anchor as in the corpus
_SAME_GROUP = 0.4  # Jaccard overlap


class Profile(TypedDict):
    """What mining reads of an entity."""

    title: str
    words: list[str]
    categories: list[str]


class Group(TypedDict):
    set: str
    parent: str | None
    priority: float
    titles: list[str]
    words: list[list[str]]  # of each member
    categories: list[list[str]]


@dataclass(frozen=True)
class Frequencies:
    """In how many entities of a sample each stem occurs."""

    counts: Mapping[str, int]
    sample_size: int
    corpus_size: int

    @staticmethod
    def count(profiles: Iterable[Profile]) -> Counter[str]:
        return count_stems(
            set(map(stem, profile["words"])).union(*map(stems_of_name, profile["categories"])) for profile in profiles
        )

    def share(self, word_stem: str) -> float:
        return self.counts.get(word_stem, 1) / self.sample_size


def profile_of(entity: Entity) -> Profile:
    words = {word.lower() for word in content_words(entity["text"][:OPENING_CHARACTERS]) if len(word) > 2}
    return {"title": entity["title"], "words": sorted(words), "categories": entity["categories"]}


def anchors(entity: Entity) -> list[str]:
    """List where to look for an entity's fellows: in its categories, and among all that the same noun defines."""
    noun = DEFINING_NOUN.search(entity["text"][:400])
    found = [*entity["categories"], _KIND + noun[1].lower()] if noun else entity["categories"]
    return found or [_KIND + "unknown"]


def groups_in(anchor: str, members: Sequence[Profile], usual: Frequencies) -> Iterator[Group]:
    """Find the groups among an anchor's members: one for each word that is unusually common there."""
    words_by_stem = [{stem(word): word for word in member["words"]} for member in members]
    for rows, shared_stem in _telling_stems(anchor, words_by_stem, usual).items():
        read = rows[:MOST_MEMBERS]
        stems = count_stems(words_by_stem[row] for row in read)
        carried = Counter(name for row in read for name in members[row]["categories"])
        common_stems = [word_stem for word_stem, count in stems.items() if count >= 0.75 * len(read)]
        common_categories = [name for name, count in carried.most_common() if count >= 0.6 * len(read)]
        share_of_holders = min(1, len(rows) / (usual.share(shared_stem) * usual.corpus_size))  # in the whole corpus
        priority = (
            math.log(1 - sum(math.log(usual.share(word_stem)) for word_stem in common_stems))
            + 0.5 * math.log(1 + len(common_categories))
            + 0.7 * math.log(len(read))
            - 0.4 * math.log(len(members))
            + 0.3 * math.log(share_of_holders)
            - shared_stem[0].isdigit()  # most shared numbers are chance
        )
        yield Group(
            set=f"{anchor} + {min(words_by_stem[row][shared_stem] for row in read)}",
            parent=next(iter(common_categories), None) if anchor.startswith(_KIND) else anchor,
            priority=round(priority, 6),
            titles=[members[row]["title"] for row in rows],
            words=[members[row]["words"] for row in rows],
            categories=[members[row]["categories"] for row in rows],
        )


def best_first(group: Group) -> tuple[float, str]:
    """Give the key that sorts groups."""
    return -group["priority"], group["set"]


def distinct_groups(groups: Iterable[Group]) -> Iterator[Group]:
    """Drop each group that is much the same as an earlier one."""
    chosen = OverlapIndex()
    for group in groups:
        if max(chosen.overlaps(group["titles"]).values(), default=0) < _SAME_GROUP:
            chosen.add(group["titles"])
            yield group


def _telling_stems(anchor: str, stems: Sequence[Iterable[str]], usual: Frequencies) -> dict[tuple[int, ...], str]:
    """Map the rows that share an unusually common stem to the rarest stem that marks just those rows."""
    holders = defaultdict(list)
    for row, member_stems in enumerate(stems):
        for word_stem in member_stems:
            holders[word_stem].append(row)
    in_anchor = stems_of_name(anchor.removeprefix(_KIND))
    lift = min(_LEAST_LIFT, usual.corpus_size / len(stems))  # in a small corpus, no part can differ much from the whole
    rarest: dict[tuple[int, ...], str] = {}
    for word_stem in sorted(holders, key=lambda word_stem: (usual.share(word_stem), word_stem)):
        rows = holders[word_stem]
        is_unusual = len(rows) / len(stems) >= lift * usual.share(word_stem) - 1e-9
        if len(rows) in GROUP_SIZES and word_stem not in in_anchor and is_unusual:
            rarest.setdefault(tuple(rows), word_stem)
    return rarest
