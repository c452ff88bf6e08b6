"""What each kept column is good for: the dates of a trend, values to filter by, or a number to average."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.storage import StoragePath
from sortal.tables import fold

from ..runs.tag_files import TrendOptions
from .date_columns import DateSurvey, read_days
from .periods import Periods, label_of
from .result_files import ResultFiles

_COUNTED_VALUES = 2_000  # the commonest of each column
_LONGEST_VALUE = 200  # characters; longer values are known by their start
_PROSE_LENGTH = 120  # a column whose cells average more is not one to filter by
_MOST_AVERAGED = 2
_NUMBER = r"^[+-]?\d{1,9}([.,]\d+)?$"
_VERDICT_NAME = re.compile(r"rating|\bstars?\b|score|\bnps\b|recommend|satisf|verdict", re.IGNORECASE)
_THING_NAME = re.compile(r"\b(id|no|number|code|sku)$|product|store|shop|branch|model|version|year", re.IGNORECASE)


@dataclass(frozen=True)
class DateColumn:
    """The column that trends follow."""

    name: str
    order: str
    periods: Periods


@dataclass(frozen=True)
class FilterColumn:
    """A column whose values divide the reviews. A review's code is its value's index, or one more for any other."""

    name: str
    values: list[str]  # the most important first
    is_verdict: bool = False  # as a rating is: it follows from the complaints, so it cannot explain them
    date_order: str | None = None  # set if it holds further dates, whose values are then months

    def codes(self, cells: pa.Array) -> np.ndarray:
        if self.date_order:
            months = read_days(self.name, cells, self.date_order).astype("datetime64[M]")
            cells = pa.array(np.where(np.isnat(months), "", months.astype(str)), pa.string())
        found = pc.index_in(_values(cells), pa.array(self.values, pa.string()))
        return found.fill_null(len(self.values)).to_numpy()


@dataclass
class KeptColumns:
    dates: DateColumn | None = None
    filters: list[FilterColumn] = field(default_factory=list)
    averaged: list[str] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)  # shown beside each quote
    warnings: list[str] = field(default_factory=list)  # about dates that could not be read


@dataclass(frozen=True)
class _Survey:
    """Sums over one column's cells."""

    values: Counter[str]  # the commonest
    dates: DateSurvey
    filled: int
    characters: int
    numbers: int
    numbers_to_ten: int

    def __add__(self, other: _Survey) -> _Survey:
        return _Survey(
            Counter(dict((self.values + other.values).most_common(2 * _COUNTED_VALUES))),
            self.dates + other.dates,
            self.filled + other.filled,
            self.characters + other.characters,
            self.numbers + other.numbers,
            self.numbers_to_ten + other.numbers_to_ten,
        )

    def is_mostly(self, cells: int) -> bool:
        return cells >= 0.7 * self.filled > 0


def survey_kept_columns(
    results: ResultFiles, names: Sequence[str], options: TrendOptions, most_periods: int, today: date
) -> KeptColumns:
    """Look at all cells of the kept columns, and give each column its uses. Trends follow the first one of dates."""
    kept = KeptColumns()
    surveys = results.sum(partial(_survey_file, names), _add_surveys) if names else []
    for name, survey in zip(names, surveys):
        if survey.is_mostly(survey.dates.texts.total()):
            _use_dates(kept, name, survey, options, most_periods, today)
        elif survey.filled and survey.characters <= _PROSE_LENGTH * survey.filled and fold(name) != "text":
            _use_values(kept, name, survey)
    verdicts = {column.name for column in kept.filters if column.is_verdict}
    kept.averaged = sorted(kept.averaged, key=lambda name: name not in verdicts)[:_MOST_AVERAGED]
    return kept


def read_numbers(cells: pa.Array) -> np.ndarray:
    """Give each cell's number, or NaN. A comma is a decimal one, unless three digits follow it."""
    cells = pc.replace_substring(pc.replace_substring_regex(cells, r",(\d{3})\b", r"\1"), ",", ".")
    return pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, "nan").cast(pa.float64()).to_numpy()


def _use_dates(
    kept: KeptColumns, name: str, survey: _Survey, options: TrendOptions, most_periods: int, today: date
) -> None:
    order = options.date_order or survey.dates.evident_order()
    if not order:
        kept.quoted.append(name)
        kept.warnings.append(
            f"The dates in {name!r} were not used, since day and month cannot be told apart in those such as "
            f"{survey.dates.doubtful_date()!r}. Run again with --date-order dmy (day first) or mdy (month first); "
            "no review is tagged again."
        )
        return
    reviews_by_day = survey.dates.reviews_by_day(order)
    if unread := survey.filled - reviews_by_day.total():
        given = f" with --date-order {order}" if options.date_order else ""
        kept.warnings.append(
            f"{unread:,} of the cells in {name!r} cannot be read as dates{given}, such as "
            f"{survey.dates.unread_date(order)[:40]!r}. Their reviews count as having no date."
        )
    if kept.dates or not reviews_by_day:
        months = sorted({label_of(day, "month") for day in reviews_by_day}, reverse=True)
        kept.quoted.append(name)
        kept.filters += [FilterColumn(name, months, date_order=order)] if months else []
    else:
        kept.dates = DateColumn(name, order, Periods.covering(reviews_by_day, options.period, most_periods, today))


def _use_values(kept: KeptColumns, name: str, survey: _Survey) -> None:
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name)
    is_measure = survey.is_mostly(survey.numbers) and not _THING_NAME.search(words)
    is_verdict = bool(_VERDICT_NAME.search(words)) or (is_measure and survey.is_mostly(survey.numbers_to_ten))
    kept.quoted.append(name)
    if re.search(r"\bdate\b", words, re.IGNORECASE):
        kept.warnings.append(
            f"{name!r} gives no trend, since too many of its cells cannot be read as dates, such as "
            f"{survey.dates.unread[:40]!r}. Write them as 2024-01-31, say."
        )
    if is_measure or (is_verdict and survey.is_mostly(survey.numbers)):
        kept.averaged.append(name)
    commonest = sorted(survey.values, key=lambda value: (-survey.values[value], value))[:_COUNTED_VALUES]
    is_like_an_id = len(commonest) > 20 and max(survey.values[value] for value in commonest if value) == 1
    if not is_like_an_id:
        kept.filters.append(FilterColumn(name, commonest, is_verdict))


def _values(cells: pa.Array) -> pa.Array:
    return pc.utf8_slice_codeunits(cells, 0, _LONGEST_VALUE)


def _survey_file(names: Sequence[str], file: StoragePath) -> list[_Survey]:
    table, surveys = file.open_parquet().read(list(names)), []
    for name in names:
        cells = table[name].combine_chunks()
        filled = cells.filter(pc.not_equal(cells, ""))
        counted = pa.Table.from_struct_array(pc.value_counts(_values(cells))).sort_by([("counts", "descending")])
        commonest, numbers = counted.slice(0, 2 * _COUNTED_VALUES).to_pydict(), read_numbers(filled)
        surveys.append(
            _Survey(
                values=Counter(dict(zip(commonest["values"], commonest["counts"]))),
                dates=DateSurvey.of(name, filled),
                filled=len(filled),
                characters=pc.sum(pc.utf8_length(filled)).as_py() or 0,
                numbers=int(np.isfinite(numbers).sum()),
                numbers_to_ten=int(((numbers >= 0) & (numbers <= 10)).sum()),
            )
        )
    return surveys


def _add_surveys(first: list[_Survey], second: list[_Survey]) -> list[_Survey]:
    return [one + other for one, other in zip(first, second)]
