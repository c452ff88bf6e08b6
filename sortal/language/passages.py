"""Splitting cleaned text into sentences, and a review into the passages that are scored."""

import functools
import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from .boundaries import informal_boundaries
from .decoration import plain_letters, undecorated
from .english import ABBREVIATIONS

LONGEST_PASSAGE = 400  # characters; a longer sentence is scored in pieces
_LETTER = re.compile(r"[^\W\d_]")
_INNER_STOP = re.compile(r"[.!?][^\s.!?]*+\s")


def sentences(text: str) -> list[str]:
    """Split cleaned prose into sentences. A line break ends one too."""
    return [line[start:end] for line in text.split("\n") for start, end in _sentence_spans(line)]


def passages(text: str) -> list[str]:
    """Split a cleaned review into passages, as a model should read them."""
    return [undecorated(passage) for passage in typed_passages(text)]


def typed_passages(text: str) -> list[str]:
    """Split a cleaned review into passages, as they were typed.

    Those with no letter, such as "!!!", count only if there is no other.
    """
    found: list[str] = []
    for line in text.split("\n"):
        for sentence in _typed_sentences(line):
            found += textwrap.wrap(sentence, LONGEST_PASSAGE // 2) if len(sentence) > LONGEST_PASSAGE else [sentence]
    if len(found) == 1:
        return found
    return [passage for passage in found if _LETTER.search(plain_letters(passage))] or found[:1]


def _typed_sentences(line: str) -> Iterator[str]:
    plain = plain_letters(line)
    for offset, limit in pairwise([0, *informal_boundaries(plain), len(line)]):
        for start, end in _sentence_spans(plain[offset:limit].rstrip()):
            yield line[offset + start : offset + end]


def _sentence_spans(line: str) -> Iterable[tuple[int, int]]:
    spans = _punkt().span_tokenize(line) if _INNER_STOP.search(line) else [(0, len(line))]
    return ((start, end) for start, end in spans if start < end)


@functools.cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS)
    return PunktSentenceTokenizer(parameters)
