"""Reading labelled reviews, as examples or as gold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..errors import InputError
from ..language.cleaning import MAX_TEXT, clean
from ..storage import StoragePath, is_location
from ..tables import Reading, Remarks, Table, as_text, find_files, records
from ..tables.cells import as_id, from_spreadsheet_text, is_placeholder
from ..tables.files import format_of
from .definitions import Aspect, Example
from .label_cells import Entry, LabelCells


@dataclass(frozen=True)
class ReviewColumns:
    """The names of the columns that hold reviews."""

    text: Sequence[str] = ("text",)  # several are joined
    id: str = "id"
    labels: str = "labels"
    sentiment: str = "sentiment"  # empty for none


class ReadExamples(NamedTuple):
    labelled: list[Example]
    unlabelled: int  # rows whose labels are blank


class LabelledRow(NamedTuple):
    """An example, with what a run knows its review by."""

    example: Example
    place: str  # for messages
    given_id: str  # empty if the row has none
    saved_text: str  # before it is cleaned


class LabelledRows(NamedTuple):
    rows: list[LabelledRow]
    unlabelled: int


class _Row(NamedTuple):
    place: str
    given_id: str
    stand_in_id: str
    text: str
    saved_text: str
    labels: Any  # the cell
    sentiment: Any  # the cell


def review_text(cells: Sequence[Any]) -> str:
    """Join the cells of a review's text columns, less those that hold only a placeholder such as `NULL`."""
    texts = []
    for cell in cells:
        if isinstance(cell, dict):
            return ""
        if (text := as_text(cell)) and not is_placeholder(text):
            texts.append(text)
    return "\n".join(texts)


def why_no_text(cells: Sequence[Any]) -> str:
    """Say why `review_text` finds none in these cells."""
    if any(isinstance(cell, dict) for cell in cells):
        return "the text is an object, not a string"
    placeholder = next(filter(None, map(as_text, cells)), None)
    return f"the text is only the placeholder {placeholder!r}" if placeholder else "the text is empty"


def read_examples(
    source: Any, aspects: Sequence[Aspect | str], columns: ReviewColumns = ReviewColumns(), reading: Reading = Reading()
) -> ReadExamples:
    """Read labelled reviews from table files, a table or dicts. An aspect given by name alone is not the catch-all."""
    rows, unlabelled = read_labelled_rows(source, aspects, columns, reading)
    return ReadExamples([row.example for row in rows], unlabelled)


def read_labelled_rows(
    source: Any, aspects: Sequence[Aspect | str], columns: ReviewColumns, reading: Reading
) -> LabelledRows:
    """Read the rows that have labels. Those with no text once it is cleaned are skipped, with a warning."""
    cells = LabelCells([Aspect(aspect) if isinstance(aspect, str) else aspect for aspect in aspects])
    if is_location(source):
        tables = [list(_file_rows(file, columns, reading)) for file in find_files(source)]
    else:
        tables = [list(_record_rows(source, columns))]
    labelled, unlabelled, remarks = [], 0, Remarks()
    for rows in tables:
        for row, entries in zip(rows, _sentiment_entries(rows, cells, remarks)):
            example = _example_in(row, entries, cells)
            if example is None:
                unlabelled += 1
            elif example.text:
                labelled.append(LabelledRow(example, row.place, row.given_id, row.saved_text))
            else:
                remarks.add("Skipped labelled rows that have no text", row.place)
    remarks.log()
    return LabelledRows(labelled, unlabelled)


def _sentiment_entries(rows: Sequence[_Row], cells: LabelCells, remarks: Remarks) -> list[list[Entry]]:
    """Split each row's cell of sentiment. A column that holds something else, such as ratings, is ignored."""
    column = [cells.entries(row.sentiment) for row in rows]
    if cells.is_sentiment_column(column):
        return column
    places = [row.place for row, entries in zip(rows, column) if any(entry.word for entry in entries)]
    remarks.add(
        "Ignored cells of sentiment, since none says positive, negative, neutral or mixed", places[0], len(places)
    )
    return [[] for _ in rows]


def _example_in(row: _Row, entries: Sequence[Entry], cells: LabelCells) -> Example | None:
    """Read a row as an example, or as None if it is not labelled yet."""
    try:
        labels = cells.labels(row.labels)
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None
    if labels is None:  # a lone word may be about the whole review, and a named one means that a label was left out
        entries = [entry for entry in entries if entry.name]
    try:
        sentiment = cells.sentiment(entries, labels or [])
    except InputError as error:
        is_in_a_file = bool(row.stand_in_id)
        advice = ". To ignore the column, give --sentiment-column ''" if is_in_a_file and as_text(row.sentiment) else ""
        raise InputError(f"{row.place}: {error}{advice}") from None
    if labels is None:
        return None
    if len(row.text) > MAX_TEXT:
        raise InputError(f"{row.place}: the text has over {MAX_TEXT:,} characters")
    names = tuple(dict.fromkeys(label.name for label in labels))
    return Example(clean(row.text), names, row.given_id or row.stand_in_id, sentiment)


def _record_rows(source: Any, columns: ReviewColumns) -> Iterator[_Row]:
    for number, record in enumerate(records(source), 1):
        if "text" not in record or "labels" not in record:
            raise InputError(f"example {number} needs `text` and `labels`, and has {list(record)}")
        text, sentiment = review_text([record["text"]]), record.get(columns.sentiment) if columns.sentiment else None
        yield _Row(f"example {number}", "", "", text, text, record["labels"], sentiment)


def _file_rows(file: StoragePath, columns: ReviewColumns, reading: Reading) -> Iterator[_Row]:
    table, columns = _checked_table(file, columns, reading)
    is_spreadsheet = format_of(file) not in ("json", "parquet")
    for number, saved in table.sound_rows([columns.id, columns.labels, columns.sentiment, *columns.text]):
        given_id, labels, sentiment, *texts = map(from_spreadsheet_text, saved) if is_spreadsheet else saved
        yield _Row(
            place=table.place(number),
            given_id=as_id(given_id),
            stand_in_id=f"{file.name}:{number}",
            text=review_text(texts),
            saved_text=review_text(saved[-len(texts) :]),
            labels=labels,
            sentiment=sentiment,
        )


def _checked_table(file: StoragePath, columns: ReviewColumns, reading: Reading) -> tuple[Table, ReviewColumns]:
    """Open a file and choose its columns. The sheet that `fit` writes always has the usual names."""
    table = Table(file, columns.text[0], reading)
    if not table.has(columns.text[0]) and (usual := Table(file, "text", reading)).has("text"):
        table, columns = usual, replace(columns, text=ReviewColumns.text)
    if table.has("guessed_sentiment"):
        absent = [
            role for role in ("id", "labels", "sentiment") if (name := getattr(columns, role)) and not table.has(name)
        ]
        columns = replace(columns, **{role: getattr(ReviewColumns, role) for role in absent})
    wanted = {**dict.fromkeys(columns.text, "--text-column"), columns.labels: "--labels-column"}
    if columns.sentiment not in (ReviewColumns.sentiment, ""):
        wanted[columns.sentiment] = "--sentiment-column"
    table.require(wanted)
    return table, columns
