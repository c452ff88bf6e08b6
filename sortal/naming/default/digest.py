"""The default generator's input: a short digest of what a set's members share."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ...language.english import DEFINITION, FUNCTION_WORDS
from ...taxonomy.entities import Entity, has_categories

DIGEST_MEMBERS = 40  # that are read
_TEXT_CHARACTERS = 700  # of each member
_LONGEST_PHRASE = 9  # words
_NEARLY_ALL = 0.75  # a longer phrase stands for its part if it has this share of the part's count
_TIERS = (("All", 0.9), ("Most", 0.65), ("Half", 0.4), ("Some", 0))  # each from that share of the members

_WORD_OR_MARK = re.compile(r"(?:[A-Z]\.){2,}|\w+(?:[-–'’&]\w+)*|[^\w\s]")
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")

Phrase = tuple[str, ...]  # in lower case
Counted = tuple[str, int]  # a phrase or a category, and how many members have it


def digest_of(members: Sequence[Entity], patterns: Sequence[str] = ()) -> str:
    """Write the shared phrases, the range of years, two definitions, the naming patterns and the shared categories."""
    members = members[:DIGEST_MEMBERS]
    openings = [member["text"][:_TEXT_CHARACTERS] for member in members]
    phrases = shared_phrases([f"{member['title']} | {opening}" for member, opening in zip(members, openings)], 15)
    parts = [f"{len(members)} members", *_by_share(phrases, len(members))]
    years = sorted(year[0] for opening in openings if (year := _YEAR.search(opening)))
    if 2 * len(years) > len(members):
        outliers = len(years) // 10
        parts.append(f"Years: {years[outliers]} to {years[-1 - outliers]}")
    parts += dict.fromkeys(_definition(member["title"], opening) for member, opening in zip(members[:2], openings))
    if patterns:
        parts.append(f"Like: {'; '.join(patterns)}")
    if has_categories(members):
        parts += _shared_categories(members)
    return ". ".join(parts)


def shared_phrases(texts: Sequence[str], most: int) -> list[Counted]:
    """Find the phrases that the most texts hold. Each adds a content word to those before it."""
    counts, spellings = _count_phrases(texts, least=max(min(2, len(texts)), len(texts) // 6))
    whole = {phrase: count for phrase, count in counts.items() if _is_content(phrase[0]) and _is_content(phrase[-1])}
    absorbed = {
        phrase[start:end]
        for phrase, count in whole.items()
        for start in range(len(phrase))
        for end in range(start + 1, len(phrase) + 1)
        if end - start < len(phrase) and count >= _NEARLY_ALL * counts[phrase[start:end]]
    }
    said: set[str] = set()
    chosen = []
    for phrase in sorted((phrase for phrase in whole if phrase not in absorbed), key=lambda phrase: -whole[phrase]):
        if any(_is_content(word) and word not in said for word in phrase):
            said.update(phrase)
            chosen.append((spellings[phrase], whole[phrase]))
            if len(chosen) == most:
                break
    return chosen


def _shared_categories(members: Sequence[Entity]) -> list[str]:
    """Write the commonest categories, and then the phrases in categories that those do not account for."""
    commonest = Counter(name for member in members for name in member["categories"]).most_common(5)
    phrases = [
        (phrase, count)
        for phrase, count in shared_phrases([" | ".join(member["categories"]) for member in members], 14)
        if not any(phrase.lower() in name.lower() and carriers >= _NEARLY_ALL * count for name, carriers in commonest)
    ]
    return ["Categories", *_by_share(commonest, len(members)), "In categories", *_by_share(phrases[:9], len(members))]


def _by_share(counted: Sequence[Counted], total: int) -> list[str]:
    """Group texts under "All", "Most", "Half" and "Some"."""
    tiers: dict[str, list[str]] = {}
    for text, count in counted:
        tier = next(name for name, share in _TIERS if count / total >= share)
        tiers.setdefault(tier, []).append(text)
    return [f"{tier}: {', '.join(texts)}" for tier, texts in tiers.items()]


def _definition(title: str, opening: str) -> str:
    found = DEFINITION.search(opening)
    return " ".join((found[1] if found else f"{title}: {opening}").split()[:11])


def _is_content(word: str) -> bool:
    return word[0].isalnum() and word not in FUNCTION_WORDS and not (len(word) <= 2 and word.isdigit())


def _count_phrases(texts: Sequence[str], least: int) -> tuple[dict[Phrase, int], dict[Phrase, str]]:
    """Count the texts that hold each phrase, if at least `least` do, and note how it is spelt.

    Phrases grow a word at a time, and only where both of their shorter parts were frequent.
    """
    spelt = [_WORD_OR_MARK.findall(text) for text in texts]
    lowered = [tuple(word.lower() for word in words) for words in spelt]
    starts = [[start for start, word in enumerate(words) if word[0].isalnum()] for words in lowered]
    counts: dict[Phrase, int] = {}
    spellings: dict[Phrase, str] = {}
    for size in range(1, _LONGEST_PHRASE + 1):
        seen: Counter[Phrase] = Counter()
        for words, its_starts in zip(lowered, starts):
            seen.update(dict.fromkeys(words[start : start + size] for start in its_starts).keys())
        counts.update((phrase, count) for phrase, count in seen.items() if count >= least)
        for index, words in enumerate(lowered):
            frequent = [start for start in starts[index] if words[start : start + size] in counts]
            for start in reversed(frequent):  # a later use is less often in a title's capitals
                spellings.setdefault(words[start : start + size], " ".join(spelt[index][start : start + size]))
            starts[index] = [start for start, following in pairwise(frequent) if following == start + 1]
    return counts, spellings
