"""A catalogue's table of parents."""

from collections.abc import Sequence

from ..errors import InputError
from ..storage import StoragePath
from ..tables import Reading, Table, as_list, as_text
from .hierarchy import Tree


def read_parents(files: Sequence[StoragePath], reading: Reading) -> Tree:
    """Read rows of `category`, or `name`, and `parent`, or a list of `parents`."""
    parents: dict[str, list[str]] = {}
    for file in files:
        table = Table(file, "parent", reading)
        table = table if table.has("parent") else Table(file, "parents", reading)
        name_column = "name" if table.has("name") and not table.has("category") else "category"
        if not (table.has(name_column) and table.has(table.anchor)):
            raise InputError(f"{file} is no table of parents: it needs the columns `category` and `parent`")
        for number, (name, cell) in table.sound_rows([name_column, table.anchor]):
            if not as_text(name):
                raise InputError(f"{table.place(number)}: it has no category")
            parents.setdefault(as_text(name), []).extend(as_list(cell if table.anchor == "parents" else [cell]) or ())
    return Tree(parents)
