"""Reading labelled reviews, as examples or as gold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import InputError
from ..language.cleaning import MAX_TEXT, clean
from ..storage import StoragePath, is_location
from ..tables import Reading, Remarks, Table, as_list, as_text, find_files, fold, records
from ..tables.cells import as_id, is_placeholder
from .definitions import Example, suggest_nearest


@dataclass(frozen=True)
class ReviewColumns:
    """The names of the columns that hold reviews."""

    text: Sequence[str] = ("text",)  # several are joined
    id: str = "id"
    labels: str = "labels"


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
    labels: Any  # the cell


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
    source: Any, aspect_names: Sequence[str], columns: ReviewColumns = ReviewColumns(), reading: Reading = Reading()
) -> ReadExamples:
    """Read labelled reviews from table files, a table or dicts."""
    rows, unlabelled = read_labelled_rows(source, aspect_names, columns, reading)
    return ReadExamples([row.example for row in rows], unlabelled)


def read_labelled_rows(
    source: Any, aspect_names: Sequence[str], columns: ReviewColumns, reading: Reading
) -> LabelledRows:
    """Read the rows that have labels. Those with no text once it is cleaned are skipped, with a warning."""
    spellings = {fold(name): name for name in aspect_names}
    rows = _file_rows(find_files(source), columns, reading) if is_location(source) else _record_rows(source)
    labelled, unlabelled, remarks = [], 0, Remarks()
    for row in rows:
        try:
            labels = _aspects_in(row.labels, spellings)
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from None
        if labels is None:
            unlabelled += 1
        elif len(row.text) > MAX_TEXT:
            raise InputError(f"{row.place}: the text has over {MAX_TEXT:,} characters")
        elif text := clean(row.text):
            example = Example(text, labels, row.given_id or row.stand_in_id)
            labelled.append(LabelledRow(example, row.place, row.given_id, row.text))
        else:
            remarks.add("Skipped labelled rows that have no text", row.place)
    remarks.log()
    return LabelledRows(labelled, unlabelled)


def _aspects_in(cell: Any, spellings: Mapping[str, str]) -> tuple[str, ...] | None:
    """Read a cell of labels as aspects' names, or as None if it is blank. `spellings` maps folded names to them."""
    labels = as_list(cell)
    if labels is None:
        return None
    if list(map(fold, labels)) == ["none"] and "none" not in spellings:
        return ()
    for label in labels:
        if fold(label) not in spellings:
            raise InputError(f"{label!r} is not an aspect; {suggest_nearest(label, spellings.values())}")
    return tuple(dict.fromkeys(spellings[fold(label)] for label in labels))


def _record_rows(source: Any) -> Iterator[_Row]:
    for number, record in enumerate(records(source), 1):
        if "text" not in record or "labels" not in record:
            raise InputError(f"example {number} needs `text` and `labels`, and has {list(record)}")
        yield _Row(f"example {number}", "", "", review_text([record["text"]]), record["labels"])


def _file_rows(files: Sequence[StoragePath], columns: ReviewColumns, reading: Reading) -> Iterator[_Row]:
    for file in files:
        table, texts = Table(file, columns.text[0], reading), columns.text
        if not table.has(texts[0]) and Table(file, "text", reading).has("text"):  # such as the file that `fit` writes
            table, texts = Table(file, "text", reading), ["text"]
        table.require({**dict.fromkeys(texts, "--text-column"), columns.labels: "--labels-column"})
        for number, (given_id, labels, *text_cells) in table.sound_rows([columns.id, columns.labels, *texts]):
            yield _Row(table.place(number), as_id(given_id), f"{file.name}:{number}", review_text(text_cells), labels)
