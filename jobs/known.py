"""The category names that exist already: a list with one on each line, or a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ..naming.entities import name_key
from ..storage import Place
from ..tables import Table, as_list, as_text
from ..tables.decoding import lines
from ..tables.files import format_of
from .bulk.shards import to_parquet
from .ingested import corpus_files, tree_files


@dataclass(frozen=True)
class Known:
    files: Sequence[Place]
    column: str
    encoding: str

    @staticmethod
    def open(location: str, column: str, encoding: str) -> "Known":
        known = Known([*corpus_files(location), *tree_files(location)], column, encoding)
        next(known.names(), None)
        return known

    def names(self) -> Iterator[str]:
        for file in filter(Place.size, self.files):  # a report saves an empty one if nothing was accepted
            tables = (Table(file, name, self.encoding) for name in (self.column, "category", "name"))
            if table := next((table for table in tables if format_of(file) and table.has(table.anchor)), None):
                for _, cells in table.rows([table.anchor]):
                    if not isinstance(cells, str):
                        yield from as_list(cells[0] if table.anchor == self.column else cells) or ()
                continue
            if format_of(file) not in (None, "csv"):
                Table(file, self.column, self.encoding).require({self.column: "--categories-column"})
            for line in lines(file, self.encoding):
                yield as_text(line).strip('"').removeprefix("Category:")

    def write_keys(self, file: Place) -> None:
        to_parquet(pa.table({"key": pa.array(sorted(set(map(name_key, self.names()))), pa.string())}), file)
