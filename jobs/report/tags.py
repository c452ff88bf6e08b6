"""The report on tags. Its script draws the ranking, trends and quotes from counts that the page holds."""

from __future__ import annotations

from typing import Any, NamedTuple

from sortal.aspects.definitions import current_names
from sortal.storage import StoragePath
from sortal.tables import fold

from ..bulk.tasks import Runner
from ..runs.record import Run
from .changes import FALSE_ALARM_RATE
from .cross_tables import CrossTable
from .page import render
from .quotes import choose_quotes
from .rejects import rows_without_results
from .tag_summary import OTHER_VALUES, TagSummary, summarise_tags

_WORDS_SHOWN = 15


class SinceLastRun(NamedTuple):
    """An aspect's share of the reviews, now and in the run before."""

    name: str
    share: float
    earlier_share: float | None  # None if the aspect is new
    earlier_name: str


def tags_report(
    run: Run, previous: Run | None, out: StoragePath, runner: Runner, summary: TagSummary | None = None
) -> str:
    """Give the page. A caller that has the run's `summary` already spares its being counted again."""
    summary = summary or summarise_tags(run, out, runner.map)
    return render(
        "tag",
        run,
        summary=summary,
        page_data=_page_data(run, summary),
        false_alarm_rate=FALSE_ALARM_RATE,
        previous=previous,
        since_last_run=_since_last_run(run, previous) if previous else [],
        retagged=previous and previous.models["tagger"].revision != run.models["tagger"].revision,
        without_results=rows_without_results(run, out, runner),
    )


def _page_data(run: Run, summary: TagSummary) -> dict[str, Any]:
    """Give what `templates/tag/` reads, as JSON."""
    coding, dates, words = summary.coding, summary.coding.dates, run.words or {}
    dimensions: list[dict[str, Any]] = [
        {"name": dates.name, "labels": dates.periods.labels()} if dates else {"name": "", "labels": [""]}
    ]
    for column in coding.filters:
        labels = [*(value or "(blank)" for value in column.values), OTHER_VALUES]
        tested = [code for code, value in enumerate(column.values) if (column.name, value) in summary.changes.tested]
        kinds = {"isVerdict": column.is_verdict, "isDates": bool(column.date_order)}
        dimensions.append({"name": column.name, "labels": labels, "tested": tested, **kinds})
    return {
        "hasSentiment": coding.has_sentiment,
        "aspects": [
            {"name": aspect.name, "isCatchAll": aspect.catch_all, "words": words.get(aspect.name, [])[:_WORDS_SHOWN]}
            for aspect in coding.aspects
        ],
        "dimensions": dimensions,
        "groupings": dates.periods.groupings() if dates else {},
        "averaged": summary.kept.averaged,
        "tables": list(map(_table_data, summary.tables)),
        "isTested": (None, "") in summary.changes.tested,
        "changes": _changes_data(summary),
        "unlistedChanges": summary.changes.unlisted,
        "quotedColumns": summary.kept.quoted,
        "quotes": choose_quotes(summary.results, coding, summary.kept.quoted),
    }


def _table_data(table: CrossTable) -> dict[str, Any]:
    numbers = [[int(x) if x.is_integer() else x for x in cell] for cell in table.numbers.round(2).tolist()]
    return {"dimensions": table.dimensions, "codes": table.codes.tolist(), "numbers": numbers}


def _changes_data(summary: TagSummary) -> list[dict[str, Any]]:
    aspects = [aspect.name for aspect in summary.coding.aspects]
    dimension_of = {column.name: dimension for dimension, column in enumerate(summary.coding.filters, 1)}
    code_of = {
        (column.name, value): code for column in summary.coding.filters for code, value in enumerate(column.values)
    }
    return [
        {
            "dimension": dimension_of[change.column] if change.column else None,
            "code": code_of.get((change.column or "", change.value)),
            "scope": change.scope,
            "aspect": aspects.index(change.aspect),
            "since": change.window.start,
            "rose": change.rose,
            "headline": change.headline,
            "figures": change.figures,
            "mix": change.mix,
            "isByVerdict": change.is_by_verdict,
        }
        for change in summary.changes.found
    ]


def _since_last_run(run: Run, previous: Run) -> list[SinceLastRun]:
    """Compare each aspect with itself in the run before, under whichever name it had then."""
    names, earlier_counts, rows = current_names(run.aspects or []), previous.label_counts or {}, []
    for name, count in (run.label_counts or {}).items():
        earlier_names = [earlier for earlier in earlier_counts if names.get(fold(earlier)) == name]
        earlier_name = max(earlier_names, key=lambda earlier: (earlier == name, earlier_counts[earlier]), default="")
        earlier_share = earlier_counts[earlier_name] / previous.counts.results if earlier_name else None
        rows.append(SinceLastRun(name, count / run.counts.results, earlier_share, earlier_name))
    return rows
