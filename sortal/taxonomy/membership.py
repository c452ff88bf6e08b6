"""How far a set's members bear out each word of a name: the ranker's features, and the user's evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from ..language.english import content_words, stem, stems_of_name, stems_of_text
from .entities import Entity
from .names import spelling_key

MOST_SHARE = 0.7  # of the members, from which a word is one that they have in common
_TEXT_CHARACTERS = 1500  # of each member that are read
_MOST_MISFITS = 10


def count_stems(stems_by_member: Iterable[Iterable[str]]) -> Counter[str]:
    """Count the members that show each stem."""
    return Counter(word_stem for stems in stems_by_member for word_stem in stems)


def evidence_for(name: str, counts: Counter[str], size: int) -> list[str]:
    """Say, for each word of a name, how many of the members show it."""
    return [f"{word}: {counts[stem(word)]} of {size}" for word in dict.fromkeys(content_words(name))]


class Support:
    """The stems that each member of a set shows, in its text and in its categories."""

    def __init__(self, members: Sequence[Entity]) -> None:
        self.members = members
        self.text_stems = [
            stems_of_text(f"{member['title']} {member['text'][:_TEXT_CHARACTERS]}") for member in members
        ]
        self.category_stems = [set().union(*map(stems_of_name, member["categories"])) for member in members]
        self.stems = [text | categories for text, categories in zip(self.text_stems, self.category_stems)]
        self.counts = count_stems(self.stems)
        self._carriers = Counter(spelling_key(name) for member in members for name in member["categories"])

    def share_carrying(self, name: str) -> float:
        """Give the share of members that have this category already."""
        return self._carriers[spelling_key(name)] / len(self.members)

    def evidence(self, name: str) -> list[str]:
        return evidence_for(name, self.counts, len(self.members))

    def misfits(self, name: str) -> list[str]:
        """List the members that lack most of the name's words that the others have in common."""
        least = MOST_SHARE * len(self.members)
        common = {word_stem for word_stem in stems_of_name(name) if self.counts[word_stem] >= least}
        titles = [
            member["title"] for member, stems in zip(self.members, self.stems) if 2 * len(common & stems) < len(common)
        ]
        return sorted(titles)[:_MOST_MISFITS]
