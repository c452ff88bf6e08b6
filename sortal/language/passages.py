"""Splitting cleaned text into sentences, and a review into the passages that are scored."""

import functools
import re
import textwrap
from typing import Any

from .english import ABBREVIATIONS

LONGEST_PASSAGE = 400  # characters; a longer sentence is scored in pieces
_LETTER = re.compile(r"[^\W\d_]")
_INNER_STOP = re.compile(r"[.!?]\S*\s")


def sentences(text: str) -> list[str]:
    """Split cleaned text into sentences. A line break ends one too."""
    found: list[str] = []
    for line in text.split("\n"):
        found += _punkt().tokenize(line) if _INNER_STOP.search(line) else [line]
    return [sentence for sentence in found if sentence]


def passages(text: str) -> list[str]:
    """Split a cleaned review into passages. Those with no letter, such as "!!!", count only if there is no other."""
    found: list[str] = []
    for sentence in sentences(text):
        found += textwrap.wrap(sentence, LONGEST_PASSAGE // 2) if len(sentence) > LONGEST_PASSAGE else [sentence]
    if len(found) == 1:
        return found
    return [passage for passage in found if _LETTER.search(passage)] or found[:1]


@functools.cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS)
    return PunktSentenceTokenizer(parameters)
