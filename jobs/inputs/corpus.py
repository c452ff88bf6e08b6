"""A corpus of entities, read into shards by title."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from sortal.errors import InputError
from sortal.hashing import digest
from sortal.schemas import ENTITY
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, first_table
from sortal.taxonomy.entities import Entity, make_entity
from sortal.taxonomy.names import name_key

from ..bulk import shards
from ..bulk.shards import Bucket, Shard
from ..bulk.source import Gathered, NumberedFile, file_groups, in_batches, table_of
from ..bulk.tasks import Runner
from .ingested import corpus_files
from .remarks import Remarked, count_repeats, join_and_say, say_remarks

_ARTICLES = pa.schema([("order", pa.int64()), ("identity", pa.binary(16)), ("title", pa.string()), ("entity", ENTITY)])
_REPEATED = "Skipped corpus rows whose title a later row has, since an entity is known by its title"


@dataclass(frozen=True)
class SetColumns:
    """The names of the columns that hold sets and entities."""

    set: str = "set"
    title: str = "title"
    text: str = "text"
    titles: str = "titles"
    categories: str = "categories"
    category: str = "category"


class Article(NamedTuple):
    """A row of `_ARTICLES`."""

    order: int
    identity: bytes
    title: str
    entity: Entity


def title_hash(title: str) -> bytes:
    """Hash a title as a wiki compares them: an underscore is a space, and the first letter's case does not matter."""
    return digest(name_key(title))


def latest_articles(articles: Sequence[Shard], bucket: Bucket) -> pa.Table:
    """Read a bucket of a gathered corpus. Of several copies of a title, the last is kept."""
    return shards.distinct(shards.read(articles, bucket, _ARTICLES).sort_by([("order", "descending")]), "identity")


@dataclass(frozen=True)
class Corpus:
    """Tables with a row for each entity."""

    files: Sequence[StoragePath]
    columns: SetColumns
    reading: Reading
    has_categories: bool  # whether the first file has that column

    @staticmethod
    def open(location: str, columns: SetColumns, reading: Reading) -> Corpus:
        """Find the files, and check the first one's columns."""
        files = corpus_files(location)
        table = first_table(files, columns.title, reading)
        table.require(_needed(columns))
        return Corpus(files, columns, reading, table.has(columns.categories))

    def articles(self, files: Sequence[NumberedFile], remarks: Remarks | None = None) -> Iterator[Article]:
        """Read the entities. Rows that are malformed or have no title are skipped, and counted in `remarks`."""
        return (article for numbered in files for article in self._read(numbered, remarks or Remarks()))

    def gather(self, runner: Runner, folder: StoragePath) -> list[Shard]:
        """Read the whole corpus into shards that are slotted by title, and say which rows are left out."""
        groups = file_groups(self.files, runner.width())
        articles = join_and_say(runner.map(self._gather, [(group, folder) for group in groups])).shards
        counted = (_ARTICLES.field("identity"), "title", _REPEATED)
        say_remarks(runner.map(count_repeats, [(articles, bucket, *counted) for bucket in shards.buckets(articles)]))
        return articles

    def _gather(self, files: list[NumberedFile], folder: StoragePath) -> Remarked:
        remarks = Remarks()
        batches = in_batches(self.articles(files, remarks), lambda article: len(article.entity["text"]) + 200)
        tables = (table_of(batch, _ARTICLES) for batch in batches)
        return Remarked(Gathered.write(tables, folder, files[0].number), remarks)

    def _read(self, numbered: NumberedFile, remarks: Remarks) -> Iterator[Article]:
        columns = self.columns
        table = Table(numbered.file, columns.title, self.reading)
        table.require(_needed(columns), or_empty=True)
        table.remark_on_absent([columns.categories] if self.has_categories else [], remarks)
        for number, cells in table.rows([columns.title, columns.text, columns.categories], remarks):
            entity = cells if isinstance(cells, str) else _entity_or_fault(cells)
            if isinstance(entity, str):
                remarks.add("Skipped corpus rows that cannot be read", f"{table.place(number)}: {entity}")
            else:
                yield Article(numbered.order(number), title_hash(entity["title"]), entity["title"], entity)


def _needed(columns: SetColumns) -> dict[str, str]:
    return {columns.title: "--title-column", columns.text: "--text-column"}


def _entity_or_fault(cells: Sequence[Any]) -> Entity | str:
    try:
        entity = make_entity(*cells)
    except InputError as error:
        return str(error)
    return entity if entity["title"] else "it has no title"
