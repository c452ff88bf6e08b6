"""Plain text and its sentences."""

import functools
import html
import re
from typing import Any

MAX_TEXT = 1_000_000  # characters in one review or context
# Words that say little of a text's subject. The packaged generator's digest was learnt with exactly these.
FUNCTION_WORDS = frozenset(
    """a about after also an and are as at be became been before being between both but by can currently did during
    each for from had has have he her him his however in including into is it its known later many may more most not
    now of often on one only or other over s several she since some such than that the their them then there these
    they this those three through to two under until up used was well were when where which while who whose will with
    born died first best january february march april june july august september october november december""".split()  # noqa: SIM905
)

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
