"""Telling a quoted cell of several lines from whole rows that lie between two stray quotes."""

import re
from collections.abc import Sequence
from enum import Enum

from .header import is_like_an_id


class Likeness(Enum):
    """How much the lines of one record look like rows of their own."""

    NONE = "they are prose"
    WEAK = "they have a row's delimiters, but too few to tell"
    STRONG = "they start with ids, or have a row's delimiters again and again"


def likeness_to_rows(lines: Sequence[str], delimiter: str, width: int, is_spaced: bool) -> Likeness:
    """Judge the lines of a record in a table of `width` columns. `is_spaced` if a space follows its delimiters."""
    first, *others = lines
    if first.count(delimiter) < width - 1:
        return Likeness.NONE
    others = [line for line in others if not line.isspace()]
    not_as_in_prose = "" if delimiter == "\t" or is_spaced else "(?! )"
    separator = re.compile(re.escape(delimiter) + not_as_in_prose)
    like_rows = [line for line in others if len(separator.findall(line)) == width - 1]
    if not like_rows or 3 * len(like_rows) < 2 * len(others):
        return Likeness.NONE
    first_id, *other_ids = (line.partition(delimiter)[0] for line in (first, *like_rows))
    has_ids = all(is_like_an_id(cell) and abs(len(cell) - len(first_id)) <= 1 for cell in (first_id, *other_ids))
    return Likeness.STRONG if has_ids or len(like_rows) * (width - 1) >= 3 else Likeness.WEAK
