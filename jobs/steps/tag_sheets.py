"""The analyst's sheets for a run of `tag`: totals and changes, each review with its text, and counts to pivot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from sortal.aspects.label_cells import sentiment_cell
from sortal.storage import StoragePath

from ..bulk.parts import require_rows, rows_in
from ..report.cross_tables import Counts
from ..report.tag_summary import TagSummary
from ..runs.record import Run
from ..runs.tag_files import texts_folder
from .flat_rows import flat_cell, flat_table
from .review_texts import read_texts
from .workbook import Heading, Percent, Workbook

_WIDTHS = {"text": 70, "rejected_text": 70, "labels": 24, "sentiment": 36, "evidence": 60, "reason": 60, "value": 28}


def summary_rows(summary: TagSummary) -> Iterator[Sequence[Any]]:
    """Give the aspects ranked as in the report, and then what changed."""
    total = summary.total
    subject = "complain" if summary.coding.has_sentiment else "talk"
    yield [Heading(f"What the {total.reviews:,} reviews {subject} about")]
    yield list(map(Heading, _aspect_header(summary)))
    yield from _aspect_rows(summary, total)
    if summary.coding.has_sentiment:
        yield ["A complaint is a review that is negative or mixed about the aspect. Shares are of all reviews."]
    yield from ([f"{aspect.name} is the catch-all."] for aspect in summary.coding.aspects if aspect.catch_all)
    yield from ([warning] for warning in summary.kept.warnings)
    yield []
    if summary.changes.tested:
        changes = [change for change in summary.changes.found if not change.is_by_verdict]
        yield [Heading("What changed beyond chance")]
        yield from ([f"{change.headline} {change.figures}. {change.mix}".strip()] for change in changes)
        if summary.changes.unlisted:
            yield [f"{summary.changes.unlisted:,} less clear changes are left out."]
        yield from [[]] if changes else [["Nothing."], []]


def add_sheets(book: Workbook, run: Run, out: StoragePath, parts: Sequence[str], summary: TagSummary) -> None:
    """Add the sheets of these parts of the run."""
    texts = texts_folder(run, out)
    if has_texts := bool(texts.files()):
        require_rows(texts, run.counts.input)
    elif "text" not in run.keep:
        book.notes.append("This run did not store its reviews' texts. Run `sortal tag` again, and export once more.")
    if "results" in parts:
        _add_reviews(book, run, out, summary, read_texts(texts, of_results=True) if has_texts else None)
    if "rejects" in parts:
        header, rows = flat_table(run.folder_of("rejects", out), None)
        if has_texts:  # under a name of its own, so that the workbook can be read as examples with no --sheet
            header = [*header, "rejected_text"]
            rows = ([*row, text] for row, text in zip(rows, read_texts(texts, of_results=False)))
        book.add_table("Rejects", header, rows, _WIDTHS)
    if "results" in parts and (summary.coding.dates or summary.coding.filters):
        breakdown = (
            [column, value, counts.reviews, *row]
            for column, value, counts in summary.breakdowns()
            for row in _aspect_rows(summary, counts)
        )
        book.add_table("Breakdown", ["column", "value", "reviews", *_aspect_header(summary)], breakdown, _WIDTHS)


def _add_reviews(book: Workbook, run: Run, out: StoragePath, summary: TagSummary, texts: Iterator[str] | None) -> None:
    """Add a row for each review. Each aspect also has a column of its sentiment, to filter by, and one of its score."""
    names = [aspect.name for aspect in summary.coding.aspects]
    has_sentiment = summary.coding.has_sentiment
    adds_text = texts is not None and "text" not in map(str.lower, run.keep)
    header = ["id", *run.keep, *["text"] * adds_text, "labels", *["sentiment"] * has_sentiment]
    header += [f"sentiment_{name}" for name in names if has_sentiment]
    header += ["evidence", "top", *(f"score_{name}" for name in names)]

    def cells(row: dict[str, Any], text: str) -> Iterator[Any]:
        yield from (row[column] for column in ("id", *run.keep))
        yield from [text] * adds_text
        yield flat_cell(row["labels"])
        if has_sentiment:
            yield sentiment_cell(row["sentiment"])
            yield from map(row["sentiment"].get, names)
        yield from (flat_cell(row["evidence"]), row["top"], *row["scores"].values())

    rows = zip(rows_in(run.folder_of("results", out)), repeat("") if texts is None else texts)
    book.add_table("Reviews", header, (list(cells(row, text)) for row, text in rows), _WIDTHS)


def _aspect_header(summary: TagSummary) -> list[str]:
    opinions = ["complaints", "complaint share", "praise", "praise share"] if summary.coding.has_sentiment else []
    return ["aspect", *opinions, "mentions", "mention share", *(f"mean {name}" for name in summary.kept.averaged)]


def _aspect_rows(summary: TagSummary, counts: Counts) -> Iterator[list[Any]]:
    for total in summary.ranked(counts):
        measures = [total.complaints, total.praise] * summary.coding.has_sentiment + [total.mentions]
        with_shares = (cell for count in measures for cell in (count, Percent(count / counts.reviews)))
        yield [total.aspect.name, *with_shares, *(mean and round(mean, 2) for mean in total.means)]
