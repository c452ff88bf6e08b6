"""Whether a model can read a text."""

import re
from collections.abc import Collection

import pycld2

_CLEAR = 24  # bytes; the language of less is doubtful
_ENGLISH = re.compile(r"\b(?:the|and|with|this|that|it|were|very|but|not|you|they|our)\b", re.IGNORECASE)


def foreign_language(text: str, known: Collection[str]) -> str | None:
    """The language's name, if the text is clearly in none of the `known` ones. An empty collection means any."""
    found = _detect(text) if known else []
    if not found or any(code in known for _, code in found):
        return None
    if "en" in known and 7 * len(_ENGLISH.findall(text)) >= len(text.split()):  # English about foreign things
        return None
    return found[0][0].replace("_", " ").title()


def language_codes(text: str) -> list[str]:
    return [code for _, code in _detect(text)]


def _detect(text: str) -> list[tuple[str, str]]:
    """The name and code of each language that makes up a fifth of the text, or nothing if the main one is doubtful."""
    if len(text.encode()) < _CLEAR:
        return []
    try:
        reliable, _, found = pycld2.detect(text, isPlainText=True)
    except pycld2.error:  # it refuses some rare characters
        return []
    _, code, percent, _ = found[0]  # "un" is unknown, and misspelt English passes for Scots
    if not reliable or percent < 60 or code in ("un", "sco"):
        return []
    return [(name, code.partition("-")[0]) for name, code, percent, _ in found if percent >= 20]
