"""The ends of sentences that are typed in haste: a stop with no space after it, a row of dots, or an emoji."""

import re
from collections.abc import Iterator

import regex

from .decoration import EMOJI, UNSPACED_SCRIPT
from .english import (
    ABBREVIATIONS,
    BEFORE_NUMBERS,
    CONTINUING_WORDS,
    DANGLING_WORDS,
    FUNCTION_WORDS,
    SHORT_OPENING_WORDS,
)

_CONTEXT = 80  # characters read on either side of a gap, which keeps the time linear

_GAP = regex.compile(rf"""(?:(?:[.!?…。｡।؟]|{EMOJI})(?:[)\]”’」』]|["'](?!\w))*+ ?)++""", regex.V1)
_UNUSUAL_MARK = re.compile(r"[.!?][^ ]|[^\0-\x7f]")  # most reviews have none
_HIDDEN_STOPS = str.maketrans(".!?", "___")
_PAUSE = regex.compile(rf"\.\.|…|{EMOJI}", regex.V1)
_OTHER_SCRIPTS_STOP = regex.compile("[。｡।؟]")
_UNSPACED = regex.compile(UNSPACED_SCRIPT, regex.V1)
_WORD = regex.compile(r"\w[\w'’]*")
_NON_WORD = regex.compile(r"\W")
_LAST_WORD = regex.compile(r"(?r)[\w.'’]*+$")  # with its inner stops, as in "e.g"
_INITIALS = regex.compile(r"(?:\p{L}\.)*\p{L}")
# A link or an e-mail address, from the part that gives it away to its end.
_ADDRESS = regex.compile(r"(?:://|\bwww\.|@(?<=[A-Za-z\d]@)|/(?<=\.[a-z]{2,3}/))[!-~]*[A-Za-z\d/]")
_REST_OF_ADDRESS = regex.compile(r"[\w.+-]*@\w|(?:[a-z\d-]+\.)*[a-z]{2,3}/")
_SUFFIX = r"(?i:com|net|org|edu|gov|info|biz|co|io|js|html?|php|pdf|txt|docx?|xlsx?|csv|jpe?g|png|mp[34]|exe|apk|zip)\b"
_REST_OF_NAME = regex.compile(rf"(?:[a-z\d-]+\.)*{_SUFFIX}")  # of a site or a file


def informal_boundaries(line: str) -> Iterator[int]:
    """Find where sentences start after a boundary that a splitter for edited prose does not see."""
    if not _UNUSUAL_MARK.search(line):
        return
    start, line = 0, _ADDRESS.sub(lambda address: address[0].translate(_HIDDEN_STOPS), line)
    for gap in _GAP.finditer(line):
        if gap[0] in (". ", "! ", "? ") or gap.end() == len(line):
            start = gap.end()
            continue
        before = line[max(start, gap.start() - _CONTEXT) : gap.start()]
        after = line[gap.end() : gap.end() + _CONTEXT]
        if before and _ends_sentence(before, gap[0], after):
            start = gap.end()
            yield start


def _ends_sentence(before: str, gap: str, after: str) -> bool:
    if after[0] in ",;:)":
        return False
    if _OTHER_SCRIPTS_STOP.search(gap):
        return not (gap[-1] in "」』)" and after[0] in "とっ")  # unless a Japanese quotation's sentence goes on
    if _PAUSE.search(gap):
        return _pause_ends_sentence(before, gap, after)
    if gap[-1] == " " or not after[0].isalnum():
        return False
    if _UNSPACED.match(before[-1]):
        return gap[-1] in ".!?"
    if _REST_OF_ADDRESS.match(after):
        return False
    if gap[-1] not in ".!?" and not after[0].isupper():
        return False
    return gap[0] != "." or _stop_ends_sentence(before, after)


def _pause_ends_sentence(before: str, gap: str, after: str) -> bool:
    """Judge dots or emoji, which also stand within sentences: "it was... fine", "we ❤️ Rome"."""
    following = _GAP.search(after)
    left, right = _WORD.findall(before), _WORD.findall(after[: following.start()] if following else after)
    if not left or not right:
        return False
    if "!" in gap or "?" in gap or gap.count(".") == 1:
        return True
    if _UNSPACED.match(left[-1][-1]):
        return True
    is_capitalised = right[0].istitle() or right[0].startswith(("I'", "I’"))
    if left[-1].lower() in DANGLING_WORDS:
        return is_capitalised and len(left) > 2 and right[0].lower() in FUNCTION_WORDS | SHORT_OPENING_WORDS
    if is_capitalised:
        return True
    return min(len(left), len(right)) > 1 and not left[-1].isdigit() and right[0].lower() not in CONTINUING_WORDS


def _stop_ends_sentence(before: str, after: str) -> bool:
    """Judge a full stop that touches the next word, as it also does in numbers, abbreviations and sites' names."""
    last, first = _LAST_WORD.findall(before.rstrip())[0].lower(), _NON_WORD.split(after, 1)[0]
    if _REST_OF_NAME.match(after) or not _WORD.search(before):
        return False
    if last in ABBREVIATIONS or _INITIALS.fullmatch(last):
        return False
    if first[:1].isdigit():
        return last.isalpha() and last not in BEFORE_NUMBERS and before[-1] != " "
    if len(first) <= 2 and first.isascii():  # "Ph.D", "hotel.de"
        is_word = first.lower() in SHORT_OPENING_WORDS or (len(first) == 2 and first.istitle())
        return is_word and not (len(first) == 1 and after[1:2] == ".")
    if last.isdigit():  # "2.Clean rooms" opens a list's item
        return first.istitle() and before.strip() != last
    return True
