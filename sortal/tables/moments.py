"""A cell as a number or a date, by which rows are put in order."""

import math
import re
from datetime import UTC, date, datetime
from typing import NamedTuple

import dateutil.parser

from ..errors import InputError
from .cells import is_placeholder

_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)(.*)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)(.*)")
_NAMED_MONTH = re.compile(r"(?=.*\b\d{4}\b).*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)


class Moment(NamedTuple):
    """Both readings of a cell. 20240131 has both, and a blank cell has neither."""

    number: float | None = None
    timestamp: float | None = None


def read_moment(text: str, date_order: str | None) -> Moment:
    """Read a number or a date. One such as 01/02/2024 could be either of two days, and so needs `date_order`."""
    if not text or is_placeholder(text):
        return Moment()
    try:
        if math.isfinite(number := float(text)):
            return Moment(number, _compact_timestamp(text))
    except ValueError:
        pass
    if _YEAR_LAST.match(text) and not date_order:
        raise InputError(f"{text[:40]!r} may start with its day or its month: give --date-order dmy or mdy")
    try:
        return Moment(timestamp=_timestamp(_date(text, date_order)))
    except (ValueError, ArithmeticError):
        raise InputError(f"--latest-by needs numbers or dates such as 2024-01-31, not {text[:40]!r}") from None


def _timestamp(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _compact_timestamp(digits: str) -> float | None:
    """Read a number such as 20240131 or 20240131120000 as a date, if it is one."""
    match = _COMPACT.fullmatch(digits)
    try:
        return _timestamp(datetime.fromisoformat(f"{match[1]}T{match[2] or '00'}")) if match else None
    except ValueError:
        return None


def _date(text: str, date_order: str | None) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # The day is settled first, since dateutil swaps it with the month whenever that makes a date valid.
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day, time = match.groups()
    elif match := _YEAR_LAST.fullmatch(text):
        first, second, year, time = match.groups()
        day, month = (first, second) if date_order == "dmy" else (second, first)
    elif not (_NAMED_MONTH.match(text[:100]) or re.fullmatch(r"\d{4}[-/]\d\d", text)):
        raise ValueError(text)
    if match:
        text = f"{date(int(year), int(month), int(day))}{time}"
    return dateutil.parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_zone_offset)


def _zone_offset(name: str | None, offset: int | None) -> int:
    """Give a time zone's seconds from UTC. A bare name such as CST means different zones in different places."""
    if name and offset is None:
        raise ValueError(name)
    return offset or 0
