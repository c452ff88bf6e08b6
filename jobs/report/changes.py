"""What rose or fell in the latest periods, among all reviews and for each value of a kept column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from sortal.storage import StoragePath

from .coded_reviews import PERIOD, Coding
from .result_files import ResultFiles
from .significance import BASELINE_PERIODS, LONGEST_WINDOW, Share, find_shifts, is_due_to_mix

FALSE_ALARM_RATE = 0.01  # the chance that a report on unchanging reviews calls out anything
_MOST_CHANGES = 100
_MOST_COUNTS = 1_500_000  # in a task's sum, which bounds the values that are tested where aspects are many


@dataclass(frozen=True)
class Change:
    column: str | None  # None for all reviews
    value: str
    aspect: str
    measure: str  # "complaints about", or "mentions of"
    window: range  # of periods
    baseline: range
    recent: Share
    before: Share
    when: str  # the window and the baseline, by name
    compared_with: str
    p_value: float
    is_by_verdict: bool  # among one rating's reviews, which only echoes other changes
    mix: str = ""  # set if it comes from a change in who was reviewed, and says which

    @property
    def rose(self) -> bool:
        return self.recent.value > self.before.value

    @property
    def scope(self) -> str:
        return f"{self.column} {self.value or '(blank)'}" if self.column else "All reviews"

    @property
    def headline(self) -> str:
        return f"{self.scope}: {self.measure} {self.aspect} {'rose' if self.rose else 'fell'}"

    @property
    def figures(self) -> str:
        recent, before = (
            f"{_percent(share.value)} ({share.hits:,} of {share.reviews:,} reviews)"
            for share in (self.recent, self.before)
        )
        return f"to {recent} in {self.when}, from {before} in {self.compared_with}"


@dataclass(frozen=True)
class Changes:
    found: list[Change] = field(default_factory=list)  # the clearest first
    tested: set[tuple[str | None, str]] = field(default_factory=set)  # each column and value with enough reviews
    unlisted: int = 0  # less clear changes, for which there is no room

    @property
    def called_out(self) -> list[Change]:
        """The changes that are news in themselves."""
        return [change for change in self.found if not change.mix and not change.is_by_verdict]


def find_changes(results: ResultFiles, coding: Coding) -> Changes:
    """Test every aspect but the catch-all. All reviews, and each column, get an equal part of the false alarm rate."""
    if not coding.dates or len(coding.dates.periods.starts) < 2:
        return Changes()
    periods, coding = coding.dates.periods, _with_tested_values(coding)
    tested_periods = range(len(periods.starts))[-(LONGEST_WINDOW + BASELINE_PERIODS) :]
    counts = results.sum(partial(_count_by_period, coding, tested_periods), _add_arrays)
    real = [index for index, aspect in enumerate(coding.aspects) if not aspect.catch_all]
    found, tested = [], set[tuple[str | None, str]]()
    for column, of_column in zip([None, *coding.filters], counts):
        name, values = (column.name, column.values) if column else (None, [""])
        of_values = of_column[: len(values)].astype(np.int64)
        findings = find_shifts(of_values[..., -1], of_values[..., real], FALSE_ALARM_RATE / len(counts))
        tested |= {(name, value) for value, is_tested in zip(values, findings.is_tested) if is_tested}
        for shift in findings.shifts if len(values) > 1 or not column else ():  # a lone value is all reviews again
            window, baseline = (tested_periods[part.start : part.stop] for part in (shift.window, shift.baseline))
            found.append(
                Change(
                    name,
                    values[shift.group],
                    coding.aspects[real[shift.aspect]].name,
                    "complaints about" if coding.has_sentiment else "mentions of",
                    window,
                    baseline,
                    shift.recent,
                    shift.before,
                    periods.span(window),
                    periods.span(baseline),
                    shift.p_value,
                    is_by_verdict=bool(column and column.is_verdict),
                )
            )
    found.sort(
        key=lambda change: (change.is_by_verdict, change.p_value, -abs(change.recent.value - change.before.value))
    )
    return Changes(_with_mixes(results, coding, found[:_MOST_CHANGES]), tested, len(found[_MOST_CHANGES:]))


def _with_tested_values(coding: Coding) -> Coding:
    """Leave out further columns of dates, and the rarest values if there are too many to count."""
    columns = [column for column in coding.filters if not column.date_order]
    counts_for_a_value = (LONGEST_WINDOW + BASELINE_PERIODS) * (len(coding.aspects) + 1)
    long_columns = max(1, sum(len(column.values) > 100 for column in columns))
    most = max(100, _MOST_COUNTS // (counts_for_a_value * long_columns))
    return replace(coding, filters=[replace(column, values=column.values[:most]) for column in columns])


def _count_by_period(coding: Coding, periods: range, file: StoragePath) -> list[np.ndarray]:
    """Count for all reviews, and then for each column: (values, periods, aspects + 1), where the last is reviews."""
    reviews, counts = coding.read(file), []
    period = reviews.codes[:, PERIOD] - periods.start
    is_counted = (period >= 0) & (period < len(periods))
    labels = coding.is_watched(reviews) & is_counted[reviews.review_of_label]
    rows = np.r_[reviews.review_of_label[labels], np.flatnonzero(is_counted)]
    measures = np.r_[reviews.aspect_of_label[labels], np.full(is_counted.sum(), len(coding.aspects))]
    for codes, size in zip([np.zeros_like(period), *reviews.codes.T[1:]], [1, *coding.sizes[1:]]):
        counts.append(np.zeros((size, len(periods), len(coding.aspects) + 1), np.int32))
        np.add.at(counts[-1], (codes[rows], period[rows], measures), 1)
    return counts


def _with_mixes(results: ResultFiles, coding: Coding, changes: Sequence[Change]) -> list[Change]:
    """Note on each change whether it only comes from another mix of some column's values, such as of products."""
    checks = [
        (change, dimension)
        for change in changes
        for dimension, column in enumerate(coding.filters, 1)
        if column.name != change.column and not column.is_verdict
    ]
    mixes: dict[Change, str] = {}
    strata = results.sum(partial(_count_strata, coding, checks), _add_arrays) if checks else []
    for (change, dimension), (recent, before) in zip(checks, strata):
        if is_due_to_mix(recent, before):
            column = coding.filters[dimension - 1]
            now, then = (counts[:-1, 1] / counts[:, 1].sum() for counts in (recent, before))
            moved = int(np.argmax(np.abs(now - then)))
            mixes.setdefault(
                change,
                f"It comes mostly from another mix of {column.name}: {column.values[moved] or '(blank)'} went from "
                f"{_percent(then[moved])} to {_percent(now[moved])} of the reviews.",
            )
    return [replace(change, mix=mixes.get(change, "")) for change in changes]


def _count_strata(coding: Coding, checks: Sequence[tuple[Change, int]], file: StoragePath) -> list[np.ndarray]:
    """Count each change's reviews by a dimension: (window and baseline, codes, hits and reviews)."""
    reviews, counts = coding.read(file), []
    names, columns = [aspect.name for aspect in coding.aspects], [column.name for column in coding.filters]
    period, is_watched = reviews.codes[:, PERIOD], coding.is_watched(reviews)
    for change, dimension in checks:
        is_counted = (period >= change.baseline.start) & (period < change.window.stop)
        if change.column:
            place = columns.index(change.column)
            is_counted &= reviews.codes[:, 1 + place] == coding.filters[place].values.index(change.value)
        hits = reviews.review_of_label[is_watched & (reviews.aspect_of_label == names.index(change.aspect))]
        counts.append(np.zeros((2, coding.sizes[dimension], 2), np.int64))
        for measure, rows in enumerate([hits[is_counted[hits]], np.flatnonzero(is_counted)]):
            is_baseline = (period[rows] < change.window.start).astype(int)
            np.add.at(counts[-1][..., measure], (is_baseline, reviews.codes[rows, dimension]), 1)
    return counts


def _add_arrays(first: list[np.ndarray], second: list[np.ndarray]) -> list[np.ndarray]:
    return [one + other for one, other in zip(first, second)]


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"
