"""The default generator's input: a short digest of what a set's members share."""

import re
from collections import Counter
from collections.abc import Sequence

from ..text import FUNCTION_WORDS
from .entities import Entity

MEMBERS = 40
LEAD = 700  # characters of each text
LONGEST_PHRASE = 9  # words

_WORD_OR_BREAK = re.compile(r"(?:[A-Z]\.){2,}|\w+(?:[-–'’&]\w+)*|[^\w\s]")
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_DEFINITION = re.compile(r"\b(?:is|was|are|were) (?:an?|the|one of the) ((?:[A-Z]\.|[^.;:(]){3,})")

Phrase = tuple[str, ...]


def words(text: str) -> list[str]:
    """Words, and the punctuation marks between them."""
    return _WORD_OR_BREAK.findall(text)


def is_content(word: str) -> bool:
    return word[0].isalnum() and word not in FUNCTION_WORDS and not (len(word) <= 2 and word.isdigit())


def digest_of(members: Sequence[Entity], patterns: Sequence[str] = ()) -> str:
    members = members[:MEMBERS]
    parts = [f"{len(members)} members"]
    phrases = shared_phrases([f"{member['title']} | {member['text'][:LEAD]}" for member in members], 15)
    parts += _by_share(phrases, len(members))
    years = sorted(year[0] for member in members if (year := _YEAR.search(member["text"][:LEAD])))
    if 2 * len(years) > len(members):
        parts.append(f"Years: {years[len(years) // 10]} to {years[-1 - len(years) // 10]}")
    parts += dict.fromkeys(_definition(member) for member in members[:2])
    if patterns:
        parts.append(f"Like: {'; '.join(patterns)}")
    if any(member["categories"] for member in members):
        parts += _categories(members)
    return ". ".join(parts)


def _categories(members: Sequence[Entity]) -> list[str]:
    counts = Counter(name for member in members for name in member["categories"])
    whole = counts.most_common(5)
    phrases = [
        (phrase, count)
        for phrase, count in shared_phrases([" | ".join(member["categories"]) for member in members], 14)
        if not any(phrase.lower() in name.lower() and carried >= 0.75 * count for name, carried in whole)
    ]
    return ["Categories", *_by_share(whole, len(members)), "In categories", *_by_share(phrases[:9], len(members))]


def _by_share(counted: Sequence[tuple[str, int]], total: int) -> list[str]:
    tiers: dict[str, list[str]] = {}
    for text, count in counted:
        share = count / total
        tier = "All" if share >= 0.9 else "Most" if share >= 0.65 else "Half" if share >= 0.4 else "Some"
        tiers.setdefault(tier, []).append(text)
    return [f"{tier}: {', '.join(texts)}" for tier, texts in tiers.items()]


def _definition(member: Entity) -> str:
    found = _DEFINITION.search(member["text"][:LEAD])
    return " ".join((found[1] if found else f"{member['title']}: {member['text'][:LEAD]}").split()[:11])


def shared_phrases(texts: Sequence[str], most: int) -> list[tuple[str, int]]:
    """The phrases that the most texts hold, with how many do. Each adds a word to those before it."""
    counts, spellings = _count_phrases(texts, least=max(min(2, len(texts)), len(texts) // 6))
    whole = {phrase: count for phrase, count in counts.items() if _stands_alone(phrase)}
    absorbed = {
        phrase[start:end]
        for phrase, count in whole.items()
        for start in range(len(phrase))
        for end in range(start + 1, len(phrase) + 1)
        if end - start < len(phrase) and count >= 0.75 * counts[phrase[start:end]]
    }
    said: set[str] = set()
    chosen = []
    for phrase in sorted((phrase for phrase in whole if phrase not in absorbed), key=lambda phrase: -whole[phrase]):
        if any(is_content(word) and word not in said for word in phrase):
            said.update(phrase)
            chosen.append((spellings[phrase], whole[phrase]))
            if len(chosen) == most:
                break
    return chosen


def _stands_alone(phrase: Phrase) -> bool:
    return is_content(phrase[0]) and is_content(phrase[-1])


def _count_phrases(texts: Sequence[str], least: int) -> tuple[dict[Phrase, int], dict[Phrase, str]]:
    """In how many texts each phrase occurs, if in at least `least`. Only frequent phrases are grown by a word."""
    spelled = [words(text) for text in texts]
    lowered = [tuple(word.lower() for word in text) for text in spelled]
    starts = [[i for i, word in enumerate(text) if word[0].isalnum()] for text in lowered]
    counts: dict[Phrase, int] = {}
    spellings: dict[Phrase, str] = {}
    for size in range(1, LONGEST_PHRASE + 1):
        seen: Counter[Phrase] = Counter()
        for text, places in zip(lowered, starts):
            seen.update(dict.fromkeys(text[i : i + size] for i in places).keys())
        counts.update((phrase, count) for phrase, count in seen.items() if count >= least)
        for n, text in enumerate(lowered):
            frequent = [i for i in starts[n] if text[i : i + size] in counts]
            for i in reversed(frequent):  # a later use is less often in a title's capitals
                spellings.setdefault(text[i : i + size], " ".join(spelled[n][i : i + size]))
            starts[n] = [i for i, following in zip(frequent, frequent[1:]) if following == i + 1]  # noqa: RUF007
    return counts, spellings
