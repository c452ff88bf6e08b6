"""Items to be placed, or a corpus's entities, as an input to the bulk path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, NamedTuple

import pyarrow as pa

from sortal.hashing import digest
from sortal.placing.items import Item, ItemColumns, content_hash, identity_key, read_items
from sortal.schemas import ITEM, NAMES
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, as_text, first_table

from ..bulk import shards
from ..bulk.source import COMMON, Gathered, NumberedFile, file_groups, in_batches, table_of
from ..bulk.tasks import Runner
from ..console import say
from .ingested import corpus_files
from .remarks import Remarked, count_repeats, join_and_say, say_remarks

_PAYLOAD = pa.schema([("item", ITEM)])
_SCHEMA = pa.schema([*COMMON, *_PAYLOAD, ("title", pa.string()), ("categories", NAMES)])
_REPEATED = "Skipped corpus rows whose title and id, if any, a later row has; if they differ, give --id-column"


class _Row(NamedTuple):
    """A row of `_SCHEMA`."""

    slot: int
    order: int
    id: str
    identity: bytes
    key: bytes
    reason: str | None
    kept: list[str]
    item: Item | None
    title: str
    categories: list[str]


@dataclass(frozen=True)
class Items:
    """Tables with a row for each item."""

    files: Sequence[StoragePath]
    columns: ItemColumns
    reading: Reading
    keep: Sequence[str]
    is_corpus: bool  # if so, only the last of several rows with one identity counts
    present: Sequence[str]  # those of `columns` that the first file has

    id_name: ClassVar = "id"
    has_ids: ClassVar = True  # a title serves as one
    shown: ClassVar = ("title", "categories")
    payload: ClassVar = _PAYLOAD
    schema: ClassVar = _SCHEMA

    @staticmethod
    def open(location: str, columns: ItemColumns, reading: Reading, keep: Sequence[str], is_corpus: bool) -> Items:
        """Find the files, and check the first one's columns. A corpus must have every column that the user named."""
        files = corpus_files(location)
        table = first_table(files, columns.title, reading)
        needed = columns.required() if is_corpus else {columns.title: "--title-column"}
        table.require(needed | dict.fromkeys(keep, "--keep"))
        if columns.text and not table.has(columns.text):
            say(f"{table.file} has no column {columns.text!r}, so titles alone are read. --text-column names another.")
        present = [name for name in vars(columns).values() if name and table.has(name)]
        return Items(files, columns, reading, tuple(keep), is_corpus, present)

    @property
    def unit(self) -> str:
        return "entities" if self.is_corpus else "items"

    def gather(self, runner: Runner, folder: StoragePath, limit: int | None) -> Gathered:
        groups = file_groups(self.files, runner.width(), limit)
        gathered = join_and_say(runner.map(self._gather, [(group, folder, limit) for group in groups]))
        if self.is_corpus:
            counted = (_SCHEMA.field("identity"), "title", _REPEATED)
            calls = [(gathered.shards, bucket, *counted) for bucket in shards.buckets(gathered.shards)]
            say_remarks(runner.map(count_repeats, calls))
        return gathered

    def merge(self, rows: pa.Table) -> pa.Table:
        return shards.distinct(rows.sort_by([("order", "descending")]), "identity") if self.is_corpus else rows

    def _gather(self, files: list[NumberedFile], folder: StoragePath, limit: int | None) -> Remarked:
        remarks = Remarks()
        rows = islice((row for file in files for row in self._read(file, remarks)), limit)
        batches = in_batches(rows, lambda row: len(row.item["text"]) + 400 if row.item else 0)
        return Remarked(
            Gathered.write((table_of(batch, _SCHEMA) for batch in batches), folder, files[0].number), remarks
        )

    def _read(self, numbered: NumberedFile, remarks: Remarks) -> Iterator[_Row]:
        table = Table(numbered.file, self.columns.title, self.reading)
        table.require({self.columns.title: "--title-column"}, or_empty=True)
        table.remark_on_absent([*self.present, *self.keep], remarks)
        for number, item, cells in read_items(table, self.columns, remarks, self.keep):
            order, kept = numbered.order(number), list(map(as_text, cells))
            if isinstance(item, str):
                yield _Row(0, order, "", digest(f"row {order}"), digest(f"row {order}"), item, kept, None, "", [])
            else:
                identity, title = digest(str(identity_key(item))), item["title"]
                yield _Row(
                    0,
                    order,
                    item["id"] or title,
                    identity,
                    content_hash(item),
                    None,
                    kept,
                    item,
                    title,
                    item["categories"],
                )
