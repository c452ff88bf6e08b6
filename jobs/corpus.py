"""A corpus of entities, read into shards by title."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ..actors.schemas import ENTITY
from ..hashing import digest
from ..naming.entities import Entity, entity
from ..storage import Place
from ..tables import Table
from .bulk.shards import Shard
from .bulk.source import ROW_BITS, Gathered, Tasks, file_groups, in_batches, join_gathered, write_gathered
from .ingested import corpus_files

CORPUS = pa.schema([("order", pa.int64()), ("ident", pa.binary(16)), ("entity", ENTITY)])


def title_hash(title: str) -> bytes:
    """As on a wiki, an underscore is a space and the first letter's case does not matter."""
    title = " ".join(title.replace("_", " ").split())
    return digest(title[:1].upper() + title[1:])


@dataclass(frozen=True)
class Corpus:
    files: Sequence[Place]
    columns: tuple[str, str, str]  # title, text, categories
    encoding: str

    @staticmethod
    def open(location: str, title: str, text: str, categories: str, encoding: str) -> Corpus:
        corpus = Corpus(corpus_files(location), (title, text, categories), encoding)
        corpus._table(corpus.files[0])
        return corpus

    def _table(self, file: Place) -> Table:
        table = Table(file, self.columns[0], self.encoding)
        table.require({self.columns[0]: "--title-column", self.columns[1]: "--text-column"})
        return table

    def entities(self, files: Sequence[tuple[int, Place]]) -> Iterator[tuple[int, Entity]]:
        """Each entity with its order. A malformed row is passed over, and so its title is unknown."""
        for index, file in files:
            for number, cells in self._table(file).rows(self.columns):
                if not isinstance(cells, str):
                    yield index << ROW_BITS | number, entity(*cells)

    def gather(self, tasks: Tasks, folder: Place) -> list[Shard]:
        groups = file_groups(self.files, tasks.width())
        return join_gathered(tasks.map(self._gather, [(group, folder) for group in groups])).shards

    def _gather(self, files: list[tuple[int, Place]], folder: Place) -> Gathered:
        def tables() -> Iterator[pa.Table]:
            for batch in in_batches(self.entities(files), lambda row: len(row[1]["text"]) + 200):
                orders, entities = zip(*batch)
                yield pa.table([orders, [title_hash(one["title"]) for one in entities], entities], schema=CORPUS)

        return write_gathered(tables(), folder, files[0][0])
