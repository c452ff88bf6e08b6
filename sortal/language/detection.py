"""Which language a text is in, and whether a model can read it."""

import functools
from collections.abc import Collection
from typing import NamedTuple

import pycld2
import regex

from .english import TELLTALE_WORD

_LEAST_BYTES = 24  # the language of less is doubtful
_DOUBTFUL_CODES = ("un", "sco")  # "un" is unknown, and misspelt English passes for Scots
_LETTER = regex.compile(r"\p{L}")
_SCRIPTS_IN = {"Hans": ["Hani"], "Hant": ["Hani"], "Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang", "Hani"]}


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


def has_foreign_script(text: str, known_codes: Collection[str]) -> bool:
    """Tell whether under a fifth of the letters are Latin, or in a script of a known language. Any length will do."""
    if text.isascii() or not known_codes:
        return False
    return 5 * len(_known_letter(tuple(known_codes)).findall(text)) < len(_LETTER.findall(text))


@functools.cache
def _known_letter(codes: tuple[str, ...]) -> regex.Pattern[str]:
    import langcodes

    usual = {langcodes.get(code).maximize().script or "Latn" for code in codes if langcodes.tag_is_valid(code)}
    scripts = {"Latn", *(part for script in usual for part in _SCRIPTS_IN.get(script, [script]))}
    letters = "".join(rf"\p{{scx={script}}}" for script in sorted(scripts))
    return regex.compile(rf"[\p{{L}}&&[{letters}]]", regex.V1)
