"""A cell as a number or a date, by which rows are put in order."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import dateutil.parser

from ..errors import InputError
from .cells import is_placeholder
from .days import TIME_OF_DAY, possible_days

_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")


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
    if not date_order and len(set(possible_days(_without_time(text)).values())) > 1:
        raise InputError(f"{text[:40]!r} may start with its day or its month: give --date-order dmy or mdy")
    try:
        return Moment(timestamp=_timestamp(_date(text, date_order)))
    except (ValueError, ArithmeticError):
        raise InputError(f"--latest-by needs numbers or dates such as 2024-01-31, not {text[:40]!r}") from None


def evident_date_order(texts: Iterable[str]) -> str | None:
    """Tell a column's date order from its first date that has only one reading, such as 1/14/2024.

    It stops at the first cell that is not written so, since the column then needs no order.
    """
    for text in texts:
        if text and not is_placeholder(text):
            days = possible_days(_without_time(text))
            if len(days) == 1:
                return next(iter(days))
            if not days or not re.search(r"(?<![\d/.-])\d\d?[-/.]", _without_time(text)):
                return None
    return None


def _without_time(text: str) -> str:
    return re.sub(TIME_OF_DAY, " ", text, count=1)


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
    days, time = possible_days(_without_time(text)), re.search(TIME_OF_DAY, text)
    day = days.get(date_order) if date_order else next(iter(days.values()), None)
    if day is None:
        raise ValueError(text)
    return dateutil.parser.parse(f"{day} {time[0].removeprefix('T') if time else ''}", tzinfos=_zone_offset)


def _zone_offset(name: str | None, offset: int | None) -> int:
    """Give a time zone's seconds from UTC. A bare name such as CST means different zones in different places."""
    if name and offset is None:
        raise ValueError(name)
    return offset or 0
