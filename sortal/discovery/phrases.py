"""The noun phrases of English reviews, and which of them name the product and not an aspect of it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import pycld2

from ..aspects.words import words_of
from ..language import english
from ..language.english import is_evaluative, part_of_speech, without_number
from ..taxonomy.likeness import wording

_LONGEST_PHRASE = 3  # words
_DESCRIBING_TERMS = 5
_LEAST_TERM_SHARE = 1 / 15  # of a phrase's passages, that hold a noun which describes it
_LEAST_SHARE = 1 / 8  # of a noun's mentions, for a way of using it to be more than chance
_LEAST_POINTED_SHARE = 1 / 16  # of the determiners of a usual word for the product, that are "this" or "these"
# A mention that judges its phrase, as "the pitch is" and "generous pitch" do, weighs 1. These are for other mentions.
_BARE_WORD_WEIGHT, _BARE_COMPOUND_WEIGHT = 0.2, 0.6
_TOKEN = re.compile(r"\w+(?:['-]\w+)*|\S")
_PLAIN_WORD = re.compile(r"[a-z]{2,}(?:-[a-z]+)*")
_EVERYDAY = wording(english.EVERYDAY_NOUNS)
_LANGUAGES = frozenset(without_number(name.lower()) for name, _ in pycld2.LANGUAGES)

_Key = tuple[str, ...]  # a phrase's words, without case or number


class Phrase(NamedTuple):
    text: str
    mentions: float  # weighted, since a thing that is only named is seldom an aspect


class _Mention(NamedTuple):
    """One use of a noun phrase."""

    words: list[str]  # nouns, perhaps after one adjective that does not judge; in lower case, unless all in capitals
    is_capitalised: list[bool | None]  # by word; None where a capital would say nothing
    opening_word: str  # the one before its adjectives, such as "the"
    is_judged: bool


class Phrases:
    """The noun phrases of some passages, and how they are used."""

    def __init__(self, passages: Iterable[str]) -> None:
        self._spellings: dict[_Key, Counter[str]] = defaultdict(Counter)
        self._weights: dict[_Key, float] = defaultdict(float)
        self._heads = Counter[str]()  # mentions, by their last word; the next three count some of these
        self._determined = Counter[str]()  # after "the", "my" and the like
        self._as_common_noun = Counter[str]()  # the same, or in the plural
        self._pointed_at = Counter[str]()  # after "this" or "these"
        self._capitals = Counter[str]()  # a word's uses with a capital, less those without
        for passage in passages:
            for mention in _mentions(passage):
                self._count(mention)
        self._most_pointed = max(self._pointed_at.values(), default=0)

    def product_words(self) -> list[str]:
        """Find the usual words for the product: those that most often follow "this", as in "this hotel"."""
        return [
            self._spelling((noun,))
            for noun, count in self._pointed_at.items()
            if count > max(1, _LEAST_POINTED_SHARE * self._determined[noun]) and 3 * count >= self._most_pointed
        ]

    def possible_aspects(self) -> list[Phrase]:
        """List the phrases that could name an aspect, the most mentioned first."""
        product = set(map(_key_of, self.product_words()))
        keys = (key for key in self._recurring() if product.isdisjoint(key) and self._could_be_aspect(key))
        return [Phrase(self._spelling(key), self._weights[key]) for key in keys]

    def describe(self, phrase: str, telling_words: Iterable[str], passages: Sequence[str]) -> str:
        """Describe a phrase by its longer forms, and by the telling words that are nouns and common in its passages."""
        key = tuple(map(_key_of, phrase.split()))
        longer = (other for other in self._recurring() if other != key and other[-len(key) :] == key)
        terms = [self._spelling(other) for other in longer if not any(map(self._is_proper, other))][:2]
        said = set(map(_key_of, " ".join([phrase, *terms, *self.product_words()]).split()))
        counts = Counter(noun for passage in passages for noun in set(map(_key_of, words_of(passage))))
        for noun in dict.fromkeys(map(_key_of, telling_words)):
            if noun not in said and counts[noun] > _LEAST_TERM_SHARE * len(passages) and self._could_be_aspect((noun,)):
                terms.append(self._spelling((noun,)))
        return f"The {phrase}: {', '.join(terms[:_DESCRIBING_TERMS])}" if terms else f"Anything about the {phrase}"

    def _recurring(self) -> list[_Key]:
        """List the phrases that occur more than once, the most mentioned first."""
        keys = (key for key, spellings in self._spellings.items() if spellings.total() > 1)
        return sorted(keys, key=lambda key: (-self._weights[key], key))

    def _is_proper(self, word: str) -> bool:
        return self._capitals[word] > 0 or word in _LANGUAGES

    def _could_be_aspect(self, key: _Key) -> bool:
        """Rule out proper names, languages, other words for the product, and what reviews of anything say."""
        if any(map(self._is_proper, key)) or _EVERYDAY.issuperset(key):
            return False
        head = key[-1]
        return self._as_common_noun[head] > _LEAST_SHARE * self._heads[head] and not self._is_whole(head)

    def _is_whole(self, noun: str) -> bool:
        """Tell the whole that is reviewed from a part of it: people write "this inn", but "the bathroom"."""
        return self._pointed_at[noun] > max(1, _LEAST_SHARE * min(self._determined[noun], self._most_pointed))

    def _spelling(self, key: _Key) -> str:
        return self._spellings[key].most_common(1)[0][0]

    def _count(self, mention: _Mention) -> None:
        key, tag = tuple(map(_key_of, mention.words)), part_of_speech(mention.words[-1].lower())
        for start in range(len(key)):
            self._spellings[key[start:]][" ".join(mention.words[start:])] += 1
            bare_weight = _BARE_COMPOUND_WEIGHT if len(key[start:]) > 1 else _BARE_WORD_WEIGHT
            self._weights[key[start:]] += 1 if mention.is_judged else bare_weight
        for word, is_capitalised in zip(key, mention.is_capitalised):
            if is_capitalised is not None:
                self._capitals[word] += 1 if is_capitalised else -1
        head, has_determiner = key[-1], mention.opening_word in english.DETERMINERS
        self._heads[head] += 1
        self._determined[head] += has_determiner
        self._as_common_noun[head] += has_determiner or tag == "NNS"
        is_pointed_at = english.DEMONSTRATIVES.get(mention.opening_word) == tag  # unlike in "this tastes good"
        self._pointed_at[head] += is_pointed_at and head not in _EVERYDAY


def _key_of(word: str) -> str:
    return without_number(word.lower())


def _mentions(passage: str) -> Iterator[_Mention]:
    """Find each run of nouns, with the words around it."""
    typed = _TOKEN.findall(passage.replace("’", "'"))
    words = [*(token.lower() for token in typed), ""]  # so that each run has a word before it, at -1, and after it
    for is_noun, run in groupby(range(len(typed)), lambda place: _has_tag(words[place], "NN")):
        if not is_noun:
            continue
        places = list(run)
        opening, before, after = places[0], words[places[0] - 1], words[places[-1] + 1]
        while _has_tag(words[opening - 1], "JJ"):
            opening -= 1
        is_judged = after in english.LINKING_VERBS or any(map(is_evaluative, words[opening : places[0]]))
        if _has_tag(before, "JJ") and part_of_speech(before) == "JJ" and not is_evaluative(before):  # "digital timer"
            places.insert(0, places[0] - 1)
        places = places[-_LONGEST_PHRASE:]
        yield _Mention(
            [typed[place] if typed[place].isupper() else words[place] for place in places],
            [_is_capitalised(typed[place], opens_passage=not place) for place in places],
            words[opening - 1],
            is_judged,
        )


def _has_tag(word: str, tag: str) -> bool:
    is_content_word = _PLAIN_WORD.fullmatch(word) and word not in english.FUNCTION_WORDS
    return bool(is_content_word) and part_of_speech(word).startswith(tag)


def _is_capitalised(word: str, opens_passage: bool) -> bool | None:
    """Tell whether a word has a capital. That says nothing at the start of a passage, or in a word such as "TV"."""
    return None if opens_passage or word.isupper() else not word.islower()
