"""A corpus of entities, read into shards by title."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sortal.hashing import digest
from sortal.schemas import ENTITY
from sortal.storage import StoragePath
from sortal.tables import Reading, Table
from sortal.taxonomy.entities import Entity, make_entity

from ..bulk import shards
from ..bulk.shards import Bucket, Shard
from ..bulk.source import Gathered, NumberedFile, file_groups, in_batches, table_of
from ..bulk.tasks import Runner
from .ingested import corpus_files

_ARTICLES = pa.schema([("order", pa.int64()), ("identity", pa.binary(16)), ("entity", ENTITY)])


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
    order: int
    identity: bytes
    entity: Entity


def title_hash(title: str) -> bytes:
    """Hash a title as a wiki compares them: an underscore is a space, and the first letter's case does not matter."""
    title = " ".join(title.replace("_", " ").split())
    return digest(title[:1].upper() + title[1:])


def latest_articles(articles: Sequence[Shard], bucket: Bucket) -> pa.Table:
    """Read a bucket of a gathered corpus. Of several copies of a title, the last is kept."""
    return shards.distinct(shards.read(articles, bucket, _ARTICLES).sort_by([("order", "descending")]), "identity")


@dataclass(frozen=True)
class Corpus:
    files: Sequence[StoragePath]
    columns: SetColumns
    reading: Reading

    @staticmethod
    def open(location: str, columns: SetColumns, reading: Reading) -> Corpus:
        """Find the files, and check the first one's columns."""
        corpus = Corpus(corpus_files(location), columns, reading)
        corpus._table(corpus.files[0])
        return corpus

    def articles(self, files: Sequence[NumberedFile]) -> Iterator[Article]:
        """Read the entities. A malformed row is passed over, and so its title is unknown."""
        wanted = [self.columns.title, self.columns.text, self.columns.categories]
        for numbered in files:
            for number, cells in self._table(numbered.file).rows(wanted):
                if not isinstance(cells, str):
                    entity = make_entity(*cells)
                    yield Article(numbered.order(number), title_hash(entity["title"]), entity)

    def gather(self, runner: Runner, folder: StoragePath) -> list[Shard]:
        """Read the whole corpus into shards that are slotted by title."""
        groups = file_groups(self.files, runner.width())
        return Gathered.join(runner.map(self._gather, [(group, folder) for group in groups])).shards

    def _gather(self, files: list[NumberedFile], folder: StoragePath) -> Gathered:
        batches = in_batches(self.articles(files), lambda article: len(article.entity["text"]) + 200)
        return Gathered.write((table_of(batch, _ARTICLES) for batch in batches), folder, files[0].number)

    def _table(self, file: StoragePath) -> Table:
        table = Table(file, self.columns.title, self.reading)
        table.require({self.columns.title: "--title-column", self.columns.text: "--text-column"})
        return table
