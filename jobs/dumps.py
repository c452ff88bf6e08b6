"""Wikipedia dumps as an input to the bulk path. Articles are its rows, and category pages are set aside."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import islice
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..actors.schemas import LEADS, NAMES
from ..errors import InputError
from ..hashing import digest
from ..storage import Place
from ..tables import as_text, find_files
from ..wikipedia.pages import Article, Category
from ..wikipedia.reading import Piece, is_dump, is_index, is_xml, pieces
from .bulk import shards
from .bulk.source import COMMON, ROW_BITS, Gathered, Tasks, in_batches, join_gathered, write_gathered

SCHEMA = pa.schema([*COMMON, *LEADS, ("categories", NAMES), ("page", pa.binary(16)), ("revision", pa.int64())])
CATEGORY_PAGES = pa.schema(
    [("name", pa.string()), ("parents", NAMES), ("redirect", pa.string()), ("hidden", pa.bool_())]
)
_LEAD = SCHEMA.get_field_index("lead")


@dataclass
class Dumps:
    files: Sequence[Place]
    category_pages: Place | None = None  # once gathered

    unit: ClassVar = "articles"
    id_name: ClassVar = "title"
    keep: ClassVar = ()
    shown: ClassVar = ("categories",)
    has_ids: ClassVar = True
    payload: ClassVar = LEADS
    schema: ClassVar = SCHEMA

    @staticmethod
    def open(locations: Sequence[str]) -> Dumps:
        found = {file.path: file for location in locations for file in find_files(location, is_dump, "dump")}
        files = [file for file in found.values() if not is_index(file)]
        if not files:
            raise InputError(f"{locations[0]} is only an index: give the dump beside it")
        is_xml(files[0])
        return Dumps(files)

    def gather(self, tasks: Tasks, folder: Place, limit: int | None) -> Gathered:
        self.category_pages = aside = folder.parent / "category-pages"
        if limit:
            work = [[(index, Piece(file)) for index, file in enumerate(self.files)]]
        else:
            cut = tasks.map(pieces, [(file, 2 * tasks.width()) for file in self.files])
            work = [[(index, piece)] for index, own in enumerate(cut) for piece in own]
        return join_gathered(tasks.map(_gather, [(own, folder, aside, limit, tag) for tag, own in enumerate(work)]))

    def categories(self, columns: list[str]) -> pa.Table:
        assert self.category_pages
        return pa.concat_tables(shards.open_parquet(file).read(columns) for file in self.category_pages.files())

    def merge(self, rows: pa.Table) -> pa.Table:
        """The latest copy of each page, less its hidden categories."""
        rows = shards.distinct(rows.sort_by([("revision", "descending"), ("order", "descending")]), "page")
        pages, lists = self.categories(["name", "hidden"]), rows["categories"].combine_chunks()
        names = lists.flatten()
        shown = pc.invert(pc.is_in(names, value_set=pages["name"].filter(pages["hidden"]).combine_chunks()))
        sizes = np.bincount(pc.list_parent_indices(lists).filter(shown), minlength=len(rows))
        offsets = pa.array(np.r_[0, np.cumsum(sizes)], pa.int32())
        return shards.with_column(rows, "categories", pa.ListArray.from_arrays(offsets, names.filter(shown)))


def _gather(work: list[tuple[int, Piece]], folder: Place, aside: Place, limit: int | None, tag: int) -> Gathered:
    categories: list[tuple[Any, ...]] = []

    def rows() -> Iterator[tuple[Any, ...]]:
        for index, piece in work:
            for number, page in piece.pages():
                if isinstance(page, Category):
                    categories.append(astuple(page))
                else:
                    yield _row(index << ROW_BITS | number, page)

    batches = in_batches(islice(rows(), limit), lambda row: 2 * len(row[_LEAD]) + 2000)
    gathered = write_gathered((pa.table(list(zip(*batch)), schema=SCHEMA) for batch in batches), folder, tag)
    table = pa.table(list(zip(*categories)), schema=CATEGORY_PAGES) if categories else CATEGORY_PAGES.empty_table()
    shards.to_parquet(table, aside / f"{tag:06}.parquet")
    return gathered


def _row(order: int, page: Article) -> tuple[Any, ...]:
    title, lead, categories = as_text(page.title), as_text(page.lead), list(map(as_text, page.categories))
    namespaces, name = page.site.unseen if page.is_wikitext else [], title or str(order)
    key = digest("\0".join([name, lead, *namespaces, *categories]))
    common = 0, order, title, digest(name), key, page.fault, list[str]()
    return *common, lead, namespaces, categories, digest(f"{page.site.name} {name}"), page.revision
