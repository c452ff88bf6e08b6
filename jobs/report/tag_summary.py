"""What a run of `tag` found, for its report, its workbook and the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from sortal.aspects.definitions import Aspect
from sortal.storage import StoragePath

from ..runs.record import Run
from ..runs.tag_files import read_trend_options
from .changes import Changes, find_changes
from .coded_reviews import PERIOD, Coding, has_sentiment
from .cross_tables import Counts, CrossTable, count_cross_tables, counts_by, total_counts, within_size
from .kept_columns import FilterColumn, KeptColumns, survey_kept_columns
from .result_files import MapTasks, ResultFiles

_MOST_PERIODS, _MOST_PERIODS_OF_MANY_ASPECTS, _MANY_ASPECTS = 60, 24, 30
OTHER_VALUES = "(all others)"


class AspectTotal(NamedTuple):
    aspect: Aspect
    mentions: int
    complaints: int
    praise: int
    means: list[float | None]  # of the averaged columns


@dataclass(frozen=True)
class TagSummary:
    results: ResultFiles
    kept: KeptColumns
    coding: Coding  # with the values that the cross tables tell apart
    tables: list[CrossTable]
    changes: Changes

    @property
    def total(self) -> Counts:
        return total_counts(self.tables, len(self.coding.aspects))

    def ranked(self, counts: Counts) -> list[AspectTotal]:
        """List the aspects by their complaints and then their mentions, with the catch-all last."""
        totals = [
            AspectTotal(
                aspect,
                int(counts.mentions[index]),
                int(counts.complaints[index]),
                int(counts.praise[index]),
                [counts.mean(column, index) for column in range(len(self.kept.averaged))],
            )
            for index, aspect in enumerate(self.coding.aspects)
        ]
        return sorted(totals, key=lambda total: (total.aspect.catch_all, -total.complaints, -total.mentions))

    def breakdowns(self) -> Iterator[tuple[str, str, Counts]]:
        """Give each column, value and counts: of every period, and then of every value of the filter columns."""
        dates = self.coding.dates
        dimensions = [(PERIOD, dates.name, dates.periods.labels())] if dates else []
        for dimension, column in enumerate(self.coding.filters, 1):
            dimensions.append((dimension, column.name, [*column.values, OTHER_VALUES]))
        for dimension, name, labels in dimensions:
            for code, counts in counts_by(self.tables, dimension, len(self.coding.aspects)).items():
                yield name, labels[code] or "(blank)", counts


def summarise_tags(run: Run, out: StoragePath, map_tasks: MapTasks) -> TagSummary:
    """Count a run's results, in a few passes over their files."""
    results, aspects = ResultFiles.in_folder(run.folder_of("results", out), map_tasks), run.aspects or []
    most_periods = _MOST_PERIODS if len(aspects) <= _MANY_ASPECTS else _MOST_PERIODS_OF_MANY_ASPECTS
    today = date.fromisoformat(run.finished[:10])
    kept = survey_kept_columns(results, run.keep, read_trend_options(run, out), most_periods, today)
    coding = Coding(aspects, has_sentiment(results.files), kept.dates, kept.filters)
    changes = find_changes(results, coding)
    coding = replace(coding, filters=[_changed_values_first(column, changes) for column in kept.filters])
    coding = within_size(coding, len(kept.averaged), run.counts.results)
    tables = count_cross_tables(results, coding, kept.averaged, run.counts.results)
    return TagSummary(results, kept, coding, tables, changes)


def _changed_values_first(column: FilterColumn, changes: Changes) -> FilterColumn:
    """Move forward the values that changed, so that even a rare one can be filtered by and has quotes."""
    changed = [change.value for change in changes.called_out if change.column == column.name]
    return replace(column, values=list(dict.fromkeys([*changed, *column.values])))
