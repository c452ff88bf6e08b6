"""Undoing what people decorate a review with, and models cannot read: styled letters, emoji and rows of dots."""

import functools
import unicodedata

import regex

_PICTURE = r"[[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}★☆]--[©®™]]"
_JOINER = r"[\u200d\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f]"
EMOJI = rf"(?:{_PICTURE}{_JOINER}*+)"  # a pattern, for `regex.V1`
UNSPACED_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"

# Letterlike symbols, enclosed letters, full-width forms, mathematical letters and squared letters.
_STYLED_BLOCKS = ((0x2102, 0x2149), (0x24B6, 0x24E9), (0xFF01, 0xFF5E), (0x1D400, 0x1D7FF), (0x1F130, 0x1F149))
_EMOJI_RUN = regex.compile(rf"{EMOJI}++", regex.V1)
_OPENING = regex.compile(rf"(?:{EMOJI} ?)++", regex.V1)
_ENDING = regex.compile(rf"(?r)(?:[ .!?…。｡]|{_PICTURE}|{_JOINER})++", regex.V1)  # is matched from the end
_UNSPACED = regex.compile(UNSPACED_SCRIPT, regex.V1)


def plain_letters(text: str) -> str:
    """Replace bold, italic, circled and full-width characters with plain ones. Every character keeps its place."""
    return text if unicodedata.is_normalized("NFKC", text) else text.translate(_plain_forms())


def undecorated(passage: str) -> str:
    """Give a passage as a model should read it.

    Its letters are plain. Emoji that open it go, dots or emoji that close it become a full stop, and other emoji
    stand apart from the words, since a tokenizer drops a whole word for one unknown character.
    """
    passage = plain_letters(passage)
    if passage.isascii() and not passage.endswith(".."):
        return passage
    opening, ending = _OPENING.match(passage), _ENDING.match(passage)
    start, end = opening.end() if opening else 0, ending.start() if ending else len(passage)
    words, marks = passage[start:end], passage[end:]
    if not words:
        return passage
    stop = "".join(mark for mark in marks if mark in "!?") or (marks and ".")
    if stop == "." and _UNSPACED.match(words[-1]):
        stop = "。"
    return " ".join(_EMOJI_RUN.sub(r" \g<0> ", words).split()) + stop


@functools.cache
def _plain_forms() -> dict[int, str]:
    codes = (code for first, last in _STYLED_BLOCKS for code in range(first, last + 1))
    forms = {code: unicodedata.normalize("NFKC", chr(code)) for code in codes}
    return {code: form for code, form in forms.items() if len(form) == 1 and not _EMOJI_RUN.match(chr(code))}
