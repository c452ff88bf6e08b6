"""Plain text and its sentences."""

import functools
import html
import re
from typing import Any

MAX_TEXT = 1_000_000  # characters in one review or context

_BREAK = re.compile(r"</?(?:br|p|div|li|ul|ol|h[1-6])\b[^<>]{0,200}>", re.IGNORECASE)
_STYLE = re.compile(r"</?(?:a|b|i|u|em|strong|span|font)(?:\s+[a-z-]+=[^<>]{0,500})?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ufdd0-\ufdef\ufffe\uffff]")
_ABBREVIATIONS = "mr mrs ms dr prof st mt jr sr vs e.g i.e u.s u.k f.c inc ltd co c ca approx vol lt col gen a.m p.m"


def clean(text: str) -> str:
    """Text without HTML line breaks, styling and entities, control characters or runs of white space."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "<" in text:
        text = _STYLE.sub("", _BREAK.sub("\n", text))
    if text.isprintable() and "  " not in text:
        return text.strip()
    return "\n".join(filter(None, (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())))


_INNER_STOP = re.compile(r"[.!?]\S*\s")


def sentences(text: str) -> list[str]:
    """The sentences of cleaned text. A line break ends one too."""
    found: list[str] = []
    for line in text.split("\n"):
        found += _punkt().tokenize(line) if _INNER_STOP.search(line) else [line]
    return [sentence for sentence in found if sentence]


@functools.cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)
