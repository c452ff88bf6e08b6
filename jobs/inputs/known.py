"""The category names that exist already: a list with one on each line, a table of names, or a corpus."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sortal.storage import StoragePath
from sortal.tables import Reading, Table, as_list, as_text
from sortal.tables.decoding import lines
from sortal.tables.files import format_of

from .ingested import corpus_files, tree_files


@dataclass(frozen=True)
class KnownNames:
    files: Sequence[StoragePath]
    categories_column: str
    reading: Reading

    @staticmethod
    def open(location: str, categories_column: str, reading: Reading) -> KnownNames:
        """Find the files, and check that the first can be read."""
        known = KnownNames([*corpus_files(location), *tree_files(location)], categories_column, reading)
        next(known.names(), None)
        return known

    def names(self) -> Iterator[str]:
        for file in filter(StoragePath.size, self.files):  # a report saves an empty one if nothing was accepted
            tables = (Table(file, column, self.reading) for column in (self.categories_column, "category", "name"))
            table = next((table for table in tables if format_of(file) and table.has(table.anchor)), None)
            yield from self._in_table(table) if table else self._in_list(file)

    def _in_table(self, table: Table) -> Iterator[str]:
        holds_lists = table.anchor == self.categories_column
        for _, cells in table.rows([table.anchor]):
            if not isinstance(cells, str):
                yield from as_list(cells[0] if holds_lists else cells) or ()

    def _in_list(self, file: StoragePath) -> Iterator[str]:
        if format_of(file) not in (None, "csv"):
            Table(file, self.categories_column, self.reading).require({self.categories_column: "--categories-column"})
        for line in lines(file, self.reading.encoding):
            yield as_text(line).strip('"').removeprefix("Category:")
