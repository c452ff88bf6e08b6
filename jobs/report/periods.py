"""The run of days, weeks, months, quarters or years that a trend is counted in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
from dateutil.relativedelta import relativedelta

_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
UNITS = tuple(_LENGTHS)
_LONGEST_SPAN_IN_DAYS, _LONGEST_SPAN_IN_WEEKS = timedelta(days=14), timedelta(weeks=8)
_STRAY_SHARE = 0.05  # fewer reviews than this, far from the others, are taken for wrong dates
_STRAY_GAP = timedelta(days=730)


@dataclass(frozen=True)
class Periods:
    """Consecutive periods. A review's code is its period's index, or `earlier`, or `undated`."""

    unit: str
    starts: list[date]
    last_day: date  # that has a review

    @staticmethod
    def covering(reviews_by_day: Mapping[date, int], unit: str | None, most: int, today: date) -> Periods:
        """Choose the latest periods, at most `most`. With no `unit`, they are months unless the dates span little."""
        days = _without_strays(reviews_by_day, today)
        unit = unit or _usual_unit(days)
        starts = [_start_of(days[-1], unit)]
        while starts[0] > days[0] and len(starts) < most:
            starts.insert(0, starts[0] - _LENGTHS[unit])
        return Periods(unit, starts, days[-1])

    @property
    def earlier(self) -> int:
        return len(self.starts)

    @property
    def undated(self) -> int:
        return len(self.starts) + 1

    def codes(self, days: np.ndarray) -> np.ndarray:
        """Give each day's code. A missing day, or a stray one after the last, is `undated`."""
        codes = np.searchsorted(np.array(self.starts, "datetime64[D]"), days, side="right") - 1
        is_undated = np.isnat(days) | (days > np.datetime64(self.last_day))
        return np.where(is_undated, self.undated, np.where(codes < 0, self.earlier, codes))

    def labels(self) -> list[str]:
        """Name every code."""
        names = [label_of(start, self.unit) for start in self.starts]
        return [*names, f"before {names[0]}", "no date"]

    def span(self, periods: range) -> str:
        """Name some consecutive periods, such as "2025-01 to 2025-03"."""
        first, last = (label_of(self.starts[index], self.unit) for index in (periods[0], periods[-1]))
        return first if first == last else f"{first} to {last}"

    def groupings(self) -> dict[str, list[str]]:
        """Name each period in its own unit, and in each longer one that holds it whole."""
        longer = {"day": ["week", "month"], "month": ["quarter", "year"], "quarter": ["year"]}.get(self.unit, [])
        return {unit: [label_of(start, unit) for start in self.starts] for unit in (self.unit, *longer)}


def label_of(day: date, unit: str) -> str:
    """Name the period that holds a day."""
    return {
        "day": f"{day}",
        "week": f"week of {_start_of(day, 'week')}",
        "month": f"{day:%Y-%m}",
        "quarter": f"{day.year} Q{(day.month + 2) // 3}",
        "year": f"{day.year}",
    }[unit]


def _start_of(day: date, unit: str) -> date:
    return {
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "quarter": day.replace(month=day.month - (day.month - 1) % 3, day=1),
        "year": day.replace(month=1, day=1),
    }[unit]


def _usual_unit(days: list[date]) -> str:
    span = days[-1] - days[0]
    if span > _LONGEST_SPAN_IN_WEEKS or all(day.day == 1 for day in days):
        return "month"
    return "week" if span > _LONGEST_SPAN_IN_DAYS else "day"


def _without_strays(reviews_by_day: Mapping[date, int], today: date) -> list[date]:
    """List the days in order, less a few in the future or long before the rest, such as 1970-01-01."""
    few = _STRAY_SHARE * sum(reviews_by_day.values())
    days, tomorrow = sorted(reviews_by_day), today + timedelta(days=1)
    if sum(reviews_by_day[day] for day in days if day > tomorrow) < few:
        days = [day for day in days if day <= tomorrow]
    first, reviews_so_far = days[0], 0
    for day, following in pairwise(days):
        reviews_so_far += reviews_by_day[day]
        if reviews_so_far < few and following - day > _STRAY_GAP:
            first = following
    return [day for day in days if day >= first]
