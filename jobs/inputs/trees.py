"""Where a corpus's category tree is: an ingested wiki's category pages, or a table of parents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sortal.placing.hierarchy import Tree
from sortal.placing.parents import read_parents
from sortal.storage import StoragePath
from sortal.tables import Reading, find_files

from ..bulk.parts import rows_in
from .ingested import tree_files


@dataclass(frozen=True)
class TreeFiles:
    pages: Sequence[StoragePath]
    tables: Sequence[StoragePath]
    reading: Reading

    @staticmethod
    def open(corpus: str, parents: str | None, reading: Reading) -> TreeFiles:
        """Find the files, and check a table of parents."""
        tables = find_files(parents) if parents else []
        read_parents(tables, reading)
        return TreeFiles(tree_files(corpus), tables, reading)

    def read(self) -> Tree:
        pages = [page for file in self.pages for page in rows_in(file) if not page["hidden"]]
        parents = {page["name"]: page["parents"] for page in pages if not page["redirect"]}
        redirects = {page["name"]: page["redirect"] for page in pages if page["redirect"]}
        return Tree({**parents, **read_parents(self.tables, self.reading).parents}, redirects)
