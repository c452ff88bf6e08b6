"""Reviews as an input to the bulk path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from sortal.aspects.examples import ReviewColumns, review_text
from sortal.errors import InputError
from sortal.hashing import digest
from sortal.language.cleaning import text_fault
from sortal.schemas import TEXT
from sortal.storage import StoragePath
from sortal.tables import Reading, Table, as_text, find_files

from ..bulk import shards
from ..bulk.source import COMMON, Gathered, NumberedFile, file_groups, first_filled, in_batches, short_names, table_of
from ..bulk.tasks import Runner

_SCHEMA = pa.schema([*COMMON, *TEXT, ("latest", pa.float64())])


class _Review(NamedTuple):
    """A row of `_SCHEMA`."""

    slot: int
    order: int
    id: str
    identity: bytes
    key: bytes
    reason: str | None
    kept: list[str]
    text: str
    latest: float | None


@dataclass(frozen=True)
class Reviews:
    files: Sequence[StoragePath]
    columns: ReviewColumns
    reading: Reading
    keep: Sequence[str]
    latest_by: str
    has_ids: bool

    unit: ClassVar = "reviews"
    id_name: ClassVar = "id"
    shown: ClassVar = ()
    payload: ClassVar = TEXT
    schema: ClassVar = _SCHEMA

    @staticmethod
    def open(
        location: str,
        columns: ReviewColumns = ReviewColumns(),
        reading: Reading = Reading(),
        keep: Sequence[str] = (),
        latest_by: str = "",
    ) -> Reviews:
        """Find the files, and check the first one's columns."""
        files = find_files(location)
        table = Table(first_filled(files), columns.text[0], reading)
        wanted = dict.fromkeys(columns.text, "--text-column") | dict.fromkeys(keep, "--keep")
        if columns.id != ReviewColumns.id or latest_by:
            wanted[columns.id] = "--id-column"
        table.require(wanted | ({latest_by: "--latest-by"} if latest_by else {}))
        return Reviews(files, columns, reading, tuple(keep), latest_by, table.has(columns.id))

    def gather(self, runner: Runner, folder: StoragePath, limit: int | None) -> Gathered:
        groups = file_groups(self.files, runner.width(), limit)
        return Gathered.join(runner.map(self._gather, [(group, folder, limit) for group in groups]))

    def merge(self, rows: pa.Table) -> pa.Table:
        """Keep every row or, with `--latest-by`, the latest with each id."""
        if not self.latest_by:
            return rows
        return shards.distinct(rows.sort_by([("latest", "descending"), ("order", "descending")]), "id")

    def _gather(self, files: list[NumberedFile], folder: StoragePath, limit: int | None) -> Gathered:
        batches = in_batches(islice(self._read(files), limit), lambda review: len(review.text) + 200)
        return Gathered.write((table_of(batch, _SCHEMA) for batch in batches), folder, files[0].number)

    def _read(self, files: list[NumberedFile]) -> Iterator[_Review]:
        names, texts = short_names(self.files), self.columns.text
        wanted = [self.columns.id, self.latest_by, *texts, *self.keep]
        for numbered in files:
            table = Table(numbered.file, texts[0], self.reading)
            table.require(dict.fromkeys(texts, "--text-column"), or_empty=True)
            for number, cells in table.rows(wanted):
                order, reason = numbered.order(number), cells if isinstance(cells, str) else None
                id_cell, latest_cell, *others = [None] * len(wanted) if reason else list(cells)
                given_id, text = as_text(id_cell), review_text(others[: len(texts)])
                if reason := reason or text_fault(text):
                    text = ""
                key = digest(text or str(order))
                kept = list(map(as_text, others[len(texts) :]))
                latest = _moment(latest_cell, f"{numbered.file}, row {number}") if self.latest_by else None
                identifier = given_id or f"{names[numbered.number]}:{number}"
                yield _Review(
                    0, order, identifier, digest(given_id) if given_id else key, key, reason, kept, text, latest
                )


def _moment(cell: Any, place: str) -> float | None:
    """Read a number, or a date written from the year down. 01/02/2024 could be either of two days."""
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
