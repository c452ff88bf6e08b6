"""Reviews as an input to the bulk path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any, ClassVar

import pyarrow as pa

from ..actors.schemas import REVIEWS
from ..aspects.decisions import text_fault
from ..aspects.definitions import ReviewColumns, review_text
from ..errors import InputError
from ..hashing import digest
from ..storage import Place
from ..tables import Table, as_text, find_files
from .bulk import shards
from .bulk.source import (
    COMMON,
    ROW_BITS,
    Gathered,
    Tasks,
    file_groups,
    first_filled,
    in_batches,
    join_gathered,
    short_names,
    write_gathered,
)

SCHEMA = pa.schema([*COMMON, *REVIEWS, ("latest", pa.float64())])
_TEXT = SCHEMA.get_field_index("text")


@dataclass(frozen=True)
class Reviews:
    files: Sequence[Place]
    columns: ReviewColumns
    encoding: str
    keep: Sequence[str]
    latest_by: str
    has_ids: bool

    unit: ClassVar = "reviews"
    id_name: ClassVar = "id"
    shown: ClassVar = ()
    payload: ClassVar = REVIEWS
    schema: ClassVar = SCHEMA

    @staticmethod
    def open(
        location: str,
        columns: ReviewColumns = ReviewColumns(),
        encoding: str = "utf-8",
        keep: Sequence[str] = (),
        latest_by: str = "",
    ) -> Reviews:
        """Find the files, and check the first one's columns."""
        files = find_files(location)
        table = Table(first_filled(files), columns.text[0], encoding)
        wanted = dict.fromkeys(columns.text, "--text-column") | dict.fromkeys(keep, "--keep")
        if columns.id != "id" or latest_by:
            wanted[columns.id] = "--id-column"
        table.require(wanted | ({latest_by: "--latest-by"} if latest_by else {}))
        return Reviews(files, columns, encoding, tuple(keep), latest_by, table.has(columns.id))

    def gather(self, tasks: Tasks, folder: Place, limit: int | None) -> Gathered:
        groups = file_groups(self.files, tasks.width(), limit)
        return join_gathered(tasks.map(self._gather, [(group, folder, limit) for group in groups]))

    def _gather(self, files: list[tuple[int, Place]], folder: Place, limit: int | None) -> Gathered:
        batches = in_batches(islice(self._read(files), limit), lambda row: len(row[_TEXT]) + 200)
        return write_gathered((pa.table(list(zip(*rows)), schema=SCHEMA) for rows in batches), folder, files[0][0])

    def _read(self, files: list[tuple[int, Place]]) -> Iterator[tuple[Any, ...]]:
        names, texts = short_names(self.files), self.columns.text
        for index, file in files:
            table = Table(file, texts[0], self.encoding)
            table.require(dict.fromkeys(texts, "--text-column"), or_empty=True)
            for number, cells in table.rows([self.columns.id, self.latest_by, *texts, *self.keep]):
                order, reason = index << ROW_BITS | number, None
                if isinstance(cells, str):
                    reason, cells = cells, [None] * (2 + len(texts) + len(self.keep))
                given, text = as_text(cells[0]), review_text(cells[2 : 2 + len(texts)])
                if reason := reason or text_fault(text):
                    text = ""
                key = digest(text or str(order))
                kept = [as_text(cell) for cell in cells[2 + len(texts) :]]
                latest = _moment(cells[1], f"{file}, row {number}") if self.latest_by else None
                identifier = given or f"{names[index]}:{number}"
                yield 0, order, identifier, digest(given) if given else key, key, reason, kept, text, latest

    def merge(self, rows: pa.Table) -> pa.Table:
        """With `--latest-by`, the last of each id's rows is kept."""
        if not self.latest_by:
            return rows
        return shards.distinct(rows.sort_by([("latest", "descending"), ("order", "descending")]), "id")


def _moment(cell: Any, place: str) -> float | None:
    """A number, or a date written from the year down. 01/02/2024 could be either of two days."""
    text = as_text(cell)
    if not text:
        return None
    try:
        return float(text)
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{place}: --latest-by needs numbers or dates such as 2024-01-31, not {text[:40]!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
