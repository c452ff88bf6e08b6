"""What a review page needs of its sets' members and the results lack: their ids, and all those of a large set."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, first_table
from sortal.tables.cells import as_id
from sortal.taxonomy.entities import make_entity
from sortal.taxonomy.names import name_key

from ..bulk.source import NumberedFile, file_groups
from ..bulk.tasks import Runner
from .sets import Sets

ID_COLUMN = "id"  # by default


@dataclass(frozen=True)
class MemberIds:
    """Tables that give entities' ids beside their titles."""

    files: Sequence[StoragePath]
    title_column: str
    id_column: str
    reading: Reading

    @staticmethod
    def open(files: Sequence[StoragePath], title_column: str, id_column: str, reading: Reading) -> MemberIds | None:
        """Give None if the tables have no ids. A column that the user named must be there."""
        table = first_table(files, title_column, reading)
        if id_column not in (ID_COLUMN, ""):
            table.require({id_column: "--id-column"})
        return MemberIds(files, title_column, id_column, reading) if id_column and table.has(id_column) else None

    def of(self, titles: Collection[str], runner: Runner) -> dict[str, list[str]]:
        """Find the ids of these titles. A title has several where products share it."""
        keys = set(map(name_key, titles))
        calls = [(group, keys) for group in file_groups(self.files, runner.width())] if keys else []
        ids = _merged(runner.map(self._in_files, calls))
        return {title: ids[name_key(title)] for title in titles if name_key(title) in ids}

    def _in_files(self, files: Sequence[NumberedFile], keys: Collection[str]) -> list[tuple[str, str]]:
        tables = (Table(numbered.file, self.title_column, self.reading) for numbered in files)
        rows = (cells for table in tables for _, cells in table.rows([self.title_column, self.id_column], Remarks()))
        pairs = (
            (name_key(make_entity(cells[0], "")["title"]), as_id(cells[1]))
            for cells in rows
            if not isinstance(cells, str)
        )
        return [(key, identifier) for key, identifier in pairs if identifier and key in keys]


def whole_sets(sets: Sets, set_ids: Collection[str], runner: Runner) -> dict[str, list[str]]:
    """Read every title of these sets, by the set's id."""
    calls = [(sets, group, set(set_ids)) for group in file_groups(sets.files, runner.width())] if set_ids else []
    return _merged(runner.map(_titles_in, calls))


def _titles_in(sets: Sets, files: list[NumberedFile], set_ids: Collection[str]) -> list[tuple[str, str]]:
    parts = (part for part in sets.read_parts(files, None, Remarks()) if part.id in set_ids)
    return [(part.id, member["title"]) for part in parts for member in part.members]


def _merged(parts: Sequence[Sequence[tuple[str, str]]]) -> dict[str, list[str]]:
    """Gather the tasks' pairs into each key's distinct values, sorted."""
    values = defaultdict(set)
    for key, value in (pair for part in parts for pair in part):
        values[key].add(value)
    return {key: sorted(of_key) for key, of_key in values.items()}
