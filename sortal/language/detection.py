"""Which language a text is in, and whether a model can read it."""

from collections.abc import Collection
from typing import NamedTuple

import pycld2

from .english import TELLTALE_WORD

_LEAST_BYTES = 24  # the language of less is doubtful
_DOUBTFUL_CODES = ("un", "sco")  # "un" is unknown, and misspelt English passes for Scots


class Language(NamedTuple):
    name: str
    code: str


def detect_languages(text: str) -> list[Language]:
    """List each language that makes up a fifth of the text, the main one first. A doubtful text has none."""
    if len(text.encode()) < _LEAST_BYTES:
        return []
    try:
        reliable, _, found = pycld2.detect(text, isPlainText=True)
    except pycld2.error:  # it refuses some rare characters
        return []
    _, main_code, main_percent, _ = found[0]
    if not reliable or main_percent < 60 or main_code in _DOUBTFUL_CODES:
        return []
    return [
        Language(name.replace("_", " ").title(), code.partition("-")[0])
        for name, code, percent, _ in found
        if percent >= 20
    ]


def foreign_language(text: str, known_codes: Collection[str]) -> str | None:
    """Name the text's language, if it is clearly none of the known ones. With no codes, every language is known."""
    found = detect_languages(text) if known_codes else []
    if not found or any(language.code in known_codes for language in found):
        return None
    if "en" in known_codes and 7 * len(TELLTALE_WORD.findall(text)) >= len(text.split()):
        return None  # English about foreign things
    return found[0].name
