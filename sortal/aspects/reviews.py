"""A review as the passages that are scored, and whether a model can read it."""

import re
import textwrap
from collections.abc import Collection

import pycld2

from ..text import sentences

PASSAGE = 400  # characters; a longer sentence is scored in pieces
_CLEAR = 24  # bytes; the language of less is doubtful
_ENGLISH = re.compile(r"\b(?:the|and|with|this|that|it|were|very|but|not|you|they|our)\b", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")


def passages(text: str) -> list[str]:
    """Of cleaned text. Bits with no letter, such as "!!!" or "5.", are left out unless there is nothing else."""
    found = sentences(text)
    if len(text) > PASSAGE:
        found = [
            piece for one in found for piece in (textwrap.wrap(one, PASSAGE // 2) if len(one) > PASSAGE else [one])
        ]
    return found if len(found) == 1 else [one for one in found if _LETTER.search(one)] or found[:1]


def foreign_language(text: str, known: Collection[str]) -> str | None:
    """The language's name, if the text is clearly in none of the `known` ones. An empty collection means any."""
    if not known or len(text.encode()) < _CLEAR:
        return None
    try:
        reliable, _, found = pycld2.detect(text, isPlainText=True)
    except pycld2.error:  # it refuses some rare characters
        return None
    name, code, percent, _ = found[0]  # "un" is unknown, and misspelt English passes for Scots
    if not reliable or percent < 60 or code in ("un", "sco") or any(c[:2] in known and p >= 20 for _, c, p, _ in found):
        return None
    if "en" in known and 7 * len(_ENGLISH.findall(text)) > len(text.split()):  # English about foreign things
        return None
    return name.replace("_", " ").title()
