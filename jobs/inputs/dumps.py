"""Wikipedia dumps as an input to the bulk path. Articles are its rows, and category pages are set aside."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.errors import InputError
from sortal.hashing import digest
from sortal.schemas import LEADS, NAMES, with_columns
from sortal.storage import StoragePath
from sortal.tables import as_text, find_files
from sortal.wikipedia.pages import Article, Category
from sortal.wikipedia.reading import Piece, is_dump, is_index, is_xml, pieces

from ..bulk import shards
from ..bulk.parts import write_part
from ..bulk.source import COMMON, Gathered, NumberedFile, in_batches, numbered, table_of
from ..bulk.tasks import Runner

CATEGORY_PAGES = pa.schema(
    [("name", pa.string()), ("parents", NAMES), ("redirect", pa.string()), ("hidden", pa.bool_())]
)
_SCHEMA = pa.schema([*COMMON, *LEADS, ("categories", NAMES), ("page", pa.binary(16)), ("revision", pa.int64())])


class _ArticleRow(NamedTuple):
    """A row of `_SCHEMA`."""

    slot: int
    order: int
    id: str
    identity: bytes
    key: bytes
    reason: str | None
    kept: list[str]
    lead: str
    namespaces: list[str]
    categories: list[str]
    page: bytes  # its wiki and its title
    revision: int


def find_dumps(locations: Sequence[str]) -> list[StoragePath]:
    """Find the dump files, and check that the first is one."""
    found = {file.path: file for location in locations for file in find_files(location, is_dump, "dump")}
    files = [file for file in found.values() if not is_index(file)]
    if not files:
        raise InputError(f"{StoragePath.at(locations[0])} is only an index: give the dump beside it")
    is_xml(files[0])
    return files


@dataclass(frozen=True)
class Dumps:
    files: Sequence[StoragePath]
    category_pages: StoragePath  # the folder that gathering sets them aside in

    unit: ClassVar = "articles"
    id_name: ClassVar = "title"
    keep: ClassVar = ()
    shown: ClassVar = ("categories",)
    has_ids: ClassVar = True
    payload: ClassVar = LEADS
    schema: ClassVar = _SCHEMA

    def gather(self, runner: Runner, folder: StoragePath, limit: int | None) -> Gathered:
        files = numbered(self.files)
        if limit:
            shares = [[(dump, Piece(dump.file)) for dump in files]]
        else:
            cut = runner.map(pieces, [(file, 2 * runner.width()) for file in self.files])
            shares = [[(dump, piece)] for dump, its_pieces in zip(files, cut) for piece in its_pieces]
        return Gathered.join(
            runner.map(self._gather, [(share, folder, limit, tag) for tag, share in enumerate(shares)])
        )

    def read_category_pages(self, columns: list[str]) -> pa.Table:
        return pa.concat_tables(file.open_parquet().read(columns) for file in self.category_pages.files())

    def merge(self, rows: pa.Table) -> pa.Table:
        """Keep the latest copy of each page, less its hidden categories."""
        rows = shards.distinct(rows.sort_by([("revision", "descending"), ("order", "descending")]), "page")
        pages, lists = self.read_category_pages(["name", "hidden"]), rows["categories"].combine_chunks()
        names = lists.flatten()
        is_shown = pc.invert(pc.is_in(names, value_set=pages["name"].filter(pages["hidden"]).combine_chunks()))
        sizes = np.bincount(pc.list_parent_indices(lists).filter(is_shown), minlength=len(rows))
        offsets = pa.array(np.r_[0, np.cumsum(sizes)], pa.int32())
        return with_columns(rows, pa.table({"categories": pa.ListArray.from_arrays(offsets, names.filter(is_shown))}))

    def _gather(
        self, share: list[tuple[NumberedFile, Piece]], folder: StoragePath, limit: int | None, tag: int
    ) -> Gathered:
        categories: list[Category] = []

        def articles() -> Iterator[_ArticleRow]:
            for dump, piece in share:
                for number, page in piece.pages():
                    if isinstance(page, Category):
                        categories.append(page)
                    else:
                        yield _row_of(dump.order(number), page)

        batches = in_batches(islice(articles(), limit), lambda row: 2 * len(row.lead) + 2000)
        gathered = Gathered.write((table_of(batch, _SCHEMA) for batch in batches), folder, tag)
        write_part(table_of(list(map(astuple, categories)), CATEGORY_PAGES), self.category_pages, tag)
        return gathered


def _row_of(order: int, article: Article) -> _ArticleRow:
    title, lead, categories = as_text(article.title), as_text(article.lead), list(map(as_text, article.categories))
    namespaces, name = article.site.unseen if article.is_wikitext else [], title or str(order)
    return _ArticleRow(
        slot=0,
        order=order,
        id=title,
        identity=digest(name),
        key=digest("\0".join([name, lead, *namespaces, *categories])),
        reason=article.fault,
        kept=[],
        lead=lead,
        namespaces=namespaces,
        categories=categories,
        page=digest(f"{article.site.name} {name}"),
        revision=article.revision,
    )
