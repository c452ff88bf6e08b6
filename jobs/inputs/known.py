"""The category names that exist already: a list with one on each line, a table of names, or a corpus."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sortal.errors import InputError
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, as_list, as_text, fold
from sortal.tables.decoding import lines
from sortal.tables.files import format_of
from sortal.tables.opening import FileVersion, naming_damage, require_unchanged
from sortal.taxonomy.decisions import DECLINED

from .ingested import corpus_files, tree_files
from .remarks import say_remarks

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_DELIMITER = re.compile(r"[\t;|]|,(?! |\d{3}\b)")  # names hold commas too: "Paris, Texas", "1,000 Guineas"


@dataclass(frozen=True)
class KnownNames:
    """Files of category names."""

    files: Sequence[StoragePath]
    categories_column: str
    reading: Reading
    option: str = "--categories-column"  # that names another column, if there is one

    @staticmethod
    def open(location: str, categories_column: str, reading: Reading) -> KnownNames:
        """Find the files, check them, and say which rows are skipped, since the task that uses them cannot.

        Parquet has no malformed rows and may be a whole wiki, so it is read no further than its first name.
        """
        known = KnownNames([*corpus_files(location), *tree_files(location)], categories_column, reading)
        next(known.names(), None)
        remarks = Remarks()
        for file in known.files:
            if format_of(file) != "parquet":
                deque(known.names_in(file, remarks), maxlen=0)
        say_remarks([remarks])
        return known

    def names(self) -> Iterator[str]:
        """Read the names in all the files."""
        return (name for file in self.files for name in self.names_in(file, Remarks()))

    def names_in(self, file: StoragePath, remarks: Remarks) -> Iterator[str]:
        """Read the names in a table's column or, if the file has no such column, on its lines."""
        if not file.size():  # a report saves an empty file if nothing was accepted
            return iter(())
        if format_of(file):
            for column in (self.categories_column, "category", "name"):
                if (table := Table(file, column, self.reading)).has(column):
                    if column == "name" and table.has("decision"):
                        return _names_not_declined(table)
                    return listed_names(table, remarks, holds_lists=column == self.categories_column)
            if format_of(file) != "csv" or self._has_several_columns(file):
                table = Table(file, self.categories_column, self.reading)
                table.require({table.anchor: self.option}, or_empty=True)
                return iter(())
        return self._on_lines(file)

    def _has_several_columns(self, file: StoragePath) -> bool:
        first_lines = [line for line in islice(lines(file, self.reading.encoding), 20) if line.strip()]
        return len(first_lines) > 1 and all(_DELIMITER.search(_QUOTED.sub("", line)) for line in first_lines)

    def _on_lines(self, file: StoragePath) -> Iterator[str]:
        with naming_damage(file):
            version = FileVersion.of(file)
            for name in filter(None, map(as_text, lines(file, self.reading.encoding))):
                quoted = _QUOTED.fullmatch(name)
                yield (quoted[1].replace('""', '"') if quoted else name).removeprefix("Category:")
            require_unchanged(file, version)


def _names_not_declined(table: Table) -> Iterator[str]:
    """Read the names in a file of decisions, of which the declined ones name nothing that exists."""
    rows = table.sound_rows(["name", "decision"])
    return (as_text(name) for _, (name, verdict) in rows if fold(as_text(verdict)) != DECLINED)


def listed_names(table: Table, remarks: Remarks, holds_lists: bool = True) -> Iterator[str]:
    """Read the names in a table's anchor column. Rows that cannot be read are counted in `remarks`."""
    for number, cells in table.rows([table.anchor], remarks):
        if not isinstance(cells, str):
            try:
                yield from as_list(cells[0] if holds_lists else cells) or ()
                continue
            except InputError as error:
                cells = str(error)
        remarks.add("Skipped rows of names that cannot be read", f"{table.place(number)}: {cells}")
