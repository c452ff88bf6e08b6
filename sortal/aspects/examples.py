"""Reading labelled reviews, as examples or as gold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import InputError
from ..language.cleaning import MAX_TEXT, clean
from ..storage import StoragePath, is_location
from ..tables import Reading, Table, as_list, as_text, find_files, fold, records
from .definitions import Example, suggest_nearest


@dataclass(frozen=True)
class ReviewColumns:
    text: Sequence[str] = ("text",)  # several are joined
    id: str = "id"
    labels: str = "labels"


class ReadExamples(NamedTuple):
    labelled: list[Example]
    unlabelled: int  # rows whose labels are blank


class _Row(NamedTuple):
    place: str  # for messages
    id: str
    text: str
    labels: Any  # the cell


def review_text(cells: Sequence[Any]) -> str:
    """Join the cells of a review's text columns."""
    return "\n".join(filter(None, map(as_text, cells)))


def read_examples(
    source: Any, aspect_names: Sequence[str], columns: ReviewColumns = ReviewColumns(), reading: Reading = Reading()
) -> ReadExamples:
    """Read labelled reviews from table files, a table or dicts."""
    spellings = {fold(name): name for name in aspect_names}
    rows = _file_rows(find_files(source), columns, reading) if is_location(source) else _record_rows(source)
    examples, unlabelled = [], 0
    for row in rows:
        labels = as_list(row.labels)
        if labels is None:
            unlabelled += 1
            continue
        if not row.text or len(row.text) > MAX_TEXT:
            raise InputError(f"{row.place}: a labelled row needs a text of 1 to {MAX_TEXT:,} characters")
        if list(map(fold, labels)) == ["none"] and "none" not in spellings:
            labels = []
        for label in labels:
            if fold(label) not in spellings:
                raise InputError(f"{row.place}: {label!r} is not an aspect; {suggest_nearest(label, aspect_names)}")
        names = tuple(dict.fromkeys(spellings[fold(label)] for label in labels))
        examples.append(Example(clean(row.text), names, row.id))
    return ReadExamples(examples, unlabelled)


def _record_rows(source: Any) -> Iterator[_Row]:
    for number, record in enumerate(records(source), 1):
        if "text" not in record or "labels" not in record:
            raise InputError(f"example {number} needs `text` and `labels`, and has {list(record)}")
        yield _Row(f"example {number}", "", as_text(record["text"]), record["labels"])


def _file_rows(files: Sequence[StoragePath], columns: ReviewColumns, reading: Reading) -> Iterator[_Row]:
    for file in files:
        table, texts = Table(file, columns.text[0], reading), columns.text
        if not table.has(texts[0]) and Table(file, "text", reading).has("text"):  # such as the file that `fit` writes
            table, texts = Table(file, "text", reading), ["text"]
        table.require({**dict.fromkeys(texts, "--text-column"), columns.labels: "--labels-column"})
        for number, (given_id, labels, *text_cells) in table.sound_rows([columns.id, columns.labels, *texts]):
            identifier = as_text(given_id) or f"{file.name}:{number}"
            yield _Row(f"{file}, row {number}", identifier, review_text(text_cells), labels)
