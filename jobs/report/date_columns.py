"""Kept columns that hold dates: telling them from others, settling their date order, and reading their days."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.tables.days import TIME_OF_DAY, possible_days, read_day
from sortal.tables.reading import DATE_ORDERS

# Only under such a name is a plain number taken for Unix time, or for a spreadsheet's count of days.
_DATE_NAME = re.compile(r"date|time|day|created|posted|updated|published|datum|fecha", re.IGNORECASE)
# Each kind of number: its pattern, its units in a day, and its value in days on 1970-01-01.
_COUNTED_DATES = ((r"^1\d{9}(\.\d+)?$", 86_400, 0), (r"^1\d{12}$", 86_400_000, 0), (r"^[345]\d{4}(\.\d+)?$", 1, 25_569))
_COMPACT_TIME = r"^((?:19|20)\d{6})T?(?:\d{4}|\d{6})Z?$"
_TRIED_FIRST = 200  # cells, so that a column of prose is not parsed whole
_CONTRARY_SHARE = 0.02  # of the dates that show an order, this many may show the other, as typing errors


@dataclass(frozen=True)
class DateSurvey:
    """The cells of a column that read as dates."""

    texts: Counter[str] = field(default_factory=Counter)  # without their times of day
    unread: str = ""  # one that does not

    @staticmethod
    def of(name: str, filled_cells: pa.Array) -> DateSurvey:
        tried = _day_texts(name, filled_cells[:: 1 + len(filled_cells) // _TRIED_FIRST]).to_pylist()
        unread = [text for text in tried if not possible_days(text)]
        if 4 * len(unread) >= 3 * len(tried):
            return DateSurvey(unread=unread[0] if unread else "")
        counted = {row["values"]: row["counts"] for row in pc.value_counts(_day_texts(name, filled_cells)).to_pylist()}
        texts = Counter({text: count for text, count in counted.items() if possible_days(text)})
        return DateSurvey(texts, next((text for text in counted if text not in texts), ""))

    def __add__(self, other: DateSurvey) -> DateSurvey:
        return DateSurvey(self.texts + other.texts, self.unread or other.unread)

    def evident_order(self) -> str | None:
        """Give the date order that the dates show, any order if it makes no difference, and else None."""
        showing = Counter[str]()
        for text, count in self.texts.items():
            if len(days := possible_days(text)) == 1:
                showing[next(iter(days))] += count
        if not showing:
            return None if self.doubtful_date() else DATE_ORDERS[0]
        [(order, count)] = showing.most_common(1)
        return order if count >= (1 - _CONTRARY_SHARE) * showing.total() else None

    def doubtful_date(self) -> str:
        """Give a date that the order matters for, if there is one."""
        readings = ((text, [read_day(text, order) for order in DATE_ORDERS]) for text in self.texts)
        doubtful = ((None in days, text) for text, days in readings if days[0] != days[1])
        return min(doubtful, default=(False, ""))[1]

    def reviews_by_day(self, order: str) -> Counter[date]:
        reviews = Counter[date]()
        for text, count in self.texts.items():
            if day := read_day(text, order):
                reviews[day] += count
        return reviews

    def unread_date(self, order: str) -> str:
        """Give a cell that is no date in this order, if there is one."""
        return next((text for text in self.texts if not read_day(text, order)), self.unread)


def read_days(name: str, cells: pa.Array, order: str) -> np.ndarray:
    """Give each cell's day as it is written, whatever its time zone, or NaT."""
    distinct = _day_texts(name, cells).dictionary_encode()
    days = np.array([read_day(text, order) for text in distinct.dictionary.to_pylist()], "datetime64[D]")
    return days[distinct.indices.to_numpy()]


def _day_texts(name: str, cells: pa.Array) -> pa.Array:
    """Drop the times of day, which leaves few distinct texts to parse."""
    texts = pc.replace_substring_regex(pc.replace_substring_regex(cells, _COMPACT_TIME, r"\1"), TIME_OF_DAY, " ")
    for pattern, units_in_a_day, days_at_1970 in _COUNTED_DATES if _DATE_NAME.search(name) else ():
        if pc.any(is_counted := pc.match_substring_regex(texts, pattern)).as_py():
            numbers = pc.if_else(is_counted, texts, "0").cast(pa.float64()).to_numpy()
            days = pa.array((numbers // units_in_a_day - days_at_1970).astype(np.int32), pa.date32())
            texts = pc.if_else(is_counted, days.cast(pa.string()), texts)
    return pc.utf8_trim_whitespace(texts)
