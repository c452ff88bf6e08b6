"""Reviews as an input to the bulk path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sortal.aspects.examples import ReviewColumns, review_text, why_no_text
from sortal.errors import InputError
from sortal.hashing import digest
from sortal.language.cleaning import text_fault
from sortal.schemas import TEXT
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, as_text, find_files, first_table
from sortal.tables.cells import as_id
from sortal.tables.moments import Moment, evident_date_order, read_moment

from ..bulk import shards
from ..bulk.source import COMMON, Gathered, NumberedFile, file_groups, in_batches, short_names, table_of
from ..bulk.tasks import Runner
from .remarks import Remarked, count_repeats, join_and_say, say_remarks

_SCHEMA = pa.schema([*COMMON, *TEXT, ("number", pa.float64()), ("timestamp", pa.float64())])
_NO_MOMENT = Moment()
_ROWS_FOR_DATE_ORDER = 100_000  # searched for a date that shows whether the day or the month comes first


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
    number: float | None  # this and the next are the `Moment` of `--latest-by`
    timestamp: float | None


@dataclass(frozen=True)
class Reviews:
    """Tables with a row for each review."""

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
        table = first_table(files, columns.text[0], reading)
        wanted = dict.fromkeys(columns.text, "--text-column") | dict.fromkeys(keep, "--keep")
        if columns.id not in (ReviewColumns.id, "") or latest_by:
            wanted[columns.id] = "--id-column"
        table.require(wanted | ({latest_by: "--latest-by"} if latest_by else {}))
        if latest_by and not reading.date_order:
            cells = islice(_cells_of(latest_by, files, columns, reading), _ROWS_FOR_DATE_ORDER)
            reading = replace(reading, date_order=evident_date_order(cells))
        return Reviews(files, columns, reading, tuple(keep), latest_by, table.has(columns.id))

    def gather(self, runner: Runner, folder: StoragePath, limit: int | None) -> Gathered:
        groups = file_groups(self.files, runner.width(), limit)
        gathered = join_and_say(runner.map(self._gather, [(group, folder, limit) for group in groups]))
        if self.latest_by:
            counted = (_SCHEMA.field("id"), "id", "Skipped rows whose id has a later row")
            calls = [(gathered.shards, bucket, *counted) for bucket in shards.buckets(gathered.shards)]
            say_remarks(runner.map(count_repeats, calls))
        return gathered

    def merge(self, rows: pa.Table) -> pa.Table:
        """Keep every row or, with `--latest-by`, the latest with each id."""
        if not self.latest_by:
            return rows
        by_latest = [("latest", "descending"), ("order", "descending")]
        ordered = rows.append_column("latest", _comparable_moments(rows)).sort_by(by_latest)
        return shards.distinct(ordered.drop_columns("latest"), "id")

    def _gather(self, files: list[NumberedFile], folder: StoragePath, limit: int | None) -> Remarked:
        remarks, names = Remarks(), short_names(self.files)
        reviews = (review for file in files for review in self._read(file, names[file.number], remarks))
        batches = in_batches(islice(reviews, limit), lambda review: len(review.text) + 200)
        tables = (table_of(batch, _SCHEMA) for batch in batches)
        return Remarked(Gathered.write(tables, folder, files[0].number), remarks)

    def _read(self, numbered: NumberedFile, short_name: str, remarks: Remarks) -> Iterator[_Review]:
        table, texts = self._checked_table(numbered.file, remarks), self.columns.text
        wanted = [self.columns.id, self.latest_by, *texts, *self.keep]
        text_cells, kept_cells = slice(2, 2 + len(texts)), slice(2 + len(texts), None)
        for number, cells in table.rows(wanted, remarks):
            order, reason = numbered.order(number), None
            if isinstance(cells, str):
                reason, cells = cells, [None] * len(wanted)
            given_id, text = as_id(cells[0]), review_text(cells[text_cells])
            if not given_id and self.has_ids and not reason:
                remarks.add("Rows with no id, which are known by their file and row", table.place(number))
            if reason := reason or (text_fault(text) if text else why_no_text(cells[text_cells])):
                text = ""
            key = digest(text or str(order))
            identifier, identity = given_id or f"{short_name}:{number}", digest(given_id) if given_id else key
            kept = list(map(as_text, cells[kept_cells])) if self.keep else []
            moment = self._moment(cells[1], table, number) if self.latest_by else _NO_MOMENT
            yield _Review(0, order, identifier, identity, key, reason, kept, text, moment.number, moment.timestamp)

    def _checked_table(self, file: StoragePath, remarks: Remarks) -> Table:
        """Open a file, and check that it has the columns that the first one has."""
        table = Table(file, self.columns.text[0], self.reading)
        needed = dict.fromkeys(self.columns.text, "--text-column")
        table.require(needed | ({self.latest_by: "--latest-by"} if self.latest_by else {}), or_empty=True)
        if table.columns() and table.has(self.columns.id) != self.has_ids:
            first = first_table(self.files, table.anchor, self.reading).file
            having, lacking = (first, file) if self.has_ids else (file, first)
            raise InputError(
                f"{lacking} has no column {self.columns.id!r}, and {having} has: give the columns the same names, "
                "or use no ids with --id-column ''"
            )
        table.remark_on_absent(self.keep, remarks)
        return table

    def _moment(self, cell: Any, table: Table, number: int) -> Moment:
        try:
            return read_moment(as_text(cell), self.reading.date_order)
        except InputError as error:
            raise InputError(f"{table.place(number)}: {error}") from None


def _cells_of(column: str, files: Sequence[StoragePath], columns: ReviewColumns, reading: Reading) -> Iterator[str]:
    """Read one column ahead of the run. Bad rows are passed over here, and reported when the run reads them."""
    for file in files:
        for _, cells in Table(file, columns.text[0], reading).rows([column], Remarks()):
            if not isinstance(cells, str):
                yield as_text(cells[0])


def _comparable_moments(rows: pa.Table) -> pa.ChunkedArray:
    """Give each row its date or, where its id has a number that is no date, its number."""
    has_number, has_date = rows["number"].is_valid(), rows["timestamp"].is_valid()
    ids_with_numbers = rows["id"].filter(pc.and_not(has_number, has_date)).combine_chunks()
    is_numeric = pc.is_in(rows["id"], value_set=ids_with_numbers)
    if len(mixed := rows["id"].filter(pc.and_(is_numeric, pc.and_not(has_date, has_number)))):
        raise InputError(
            f"--latest-by cannot compare a date with a number, and the id {mixed[0].as_py()[:80]!r} has both: "
            "write them all as dates"
        )
    return pc.if_else(is_numeric, rows["number"], rows["timestamp"])
