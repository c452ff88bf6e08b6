"""MediaWiki dumps as an input to the bulk path. Articles are its rows, and other pages are set aside.

A page may call a template, or be in a hidden category, whose own page comes later or in another file. So the rows are
gathered as they stand, and are completed when they are merged.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from sortal.hashing import digest
from sortal.schemas import LEADS, NAMES
from sortal.storage import StoragePath
from sortal.tables import as_text
from sortal.wikipedia.expansion import EndlessTemplates, expanded
from sortal.wikipedia.housekeeping import DISAMBIGUATION, HIDDEN
from sortal.wikipedia.leads import UnclosedMarkup
from sortal.wikipedia.pages import DISAMBIGUATION_PAGES, OLDER_COPIES, Article, Category, Template
from sortal.wikipedia.reading import Piece, pieces
from sortal.wikipedia.transclusion import Definition, resolved

from ..bulk import shards
from ..bulk.parts import rows_in, write_part
from ..bulk.source import COMMON, Gathered, NumberedFile, in_batches, numbered, table_of
from ..bulk.tasks import Runner

CATEGORY_PAGES = pa.schema(
    [("name", pa.string()), ("parents", NAMES), ("redirect", pa.string()), ("hidden", pa.bool_())]
)
_TEMPLATE_PAGES = "template pages"
_PAGES_IN_PART = 50_000  # that a task holds before it sets them aside

# What tells the copies of a page apart. `page` is a hash of what they share.
_COPY = pa.schema(
    [("wiki", pa.string()), ("page", pa.binary(16)), ("timestamp", pa.string()), ("revision", pa.int64())]
)
_ARTICLES = pa.schema(
    [*COMMON, *LEADS, ("categories", NAMES), ("templates", NAMES), ("skipped_as", pa.string()), *_COPY]
)
_CATEGORY_COPIES = pa.schema([*CATEGORY_PAGES, ("templates", NAMES), ("order", pa.int64()), *_COPY])
_TEMPLATES = pa.schema(
    [("name", pa.string()), ("marks", NAMES), ("calls", NAMES), ("body", pa.string()), ("redirect", pa.string())]
)
_TEMPLATE_COPIES = pa.schema([*_TEMPLATES, ("order", pa.int64()), *_COPY])

_Definitions = Mapping[str, Mapping[str, Definition]]  # by wiki, and then by name


class _ArticleRow(NamedTuple):
    """A row of `_ARTICLES`."""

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
    templates: list[str]
    skipped_as: str | None
    wiki: str
    page: bytes
    timestamp: str
    revision: int


@dataclass(frozen=True)
class Dumps:
    files: Sequence[StoragePath]
    aside: StoragePath  # a folder for the category pages, the templates, and the counts of skipped pages

    unit: ClassVar = "articles"
    id_name: ClassVar = "title"
    keep: ClassVar = ()
    shown: ClassVar = ("categories",)
    has_ids: ClassVar = True
    payload: ClassVar = LEADS
    schema: ClassVar = _ARTICLES

    def gather(self, runner: Runner, folder: StoragePath, limit: int | None) -> Gathered:
        files = numbered(self.files)
        if limit:
            shares = [[(dump, Piece(dump.file)) for dump in files]]
        else:
            cut = runner.map(pieces, [(file, 2 * runner.width()) for file in self.files])
            shares = [[(dump, piece)] for dump, its_pieces in zip(files, cut) for piece in its_pieces]
        parts = runner.map(self._gather, [(share, folder, limit, tag) for tag, share in enumerate(shares)])
        runner.call(self._settle_templates_and_categories)
        return Gathered.join(parts)

    def merge(self, rows: pa.Table) -> pa.Table:
        """Keep the newest copy of each page if that is an article, and complete it."""
        newest, definitions = _newest_copies(rows), self._read_definitions()
        categories = self.read_category_pages(["name", "hidden"])
        hidden = set(categories["name"].filter(categories["hidden"]).to_pylist())
        tables, skipped = [_ARTICLES.empty_table()], Counter({OLDER_COPIES: len(rows) - len(newest)})
        for batch in newest.to_batches(4096):
            gathered = map(_ArticleRow._make, zip(*(column.to_pylist() for column in batch.columns)))
            completed = [_completed(row, definitions.get(row.wiki, {}), hidden) for row in gathered]
            skipped.update(row.skipped_as for row in completed if row.skipped_as)
            tables.append(table_of([row for row in completed if not row.skipped_as], _ARTICLES))
        if len(rows):
            self._write_skipped(skipped, f"merged-{rows['slot'].to_numpy().min()}")
        return pa.concat_tables(tables)

    def read_category_pages(self, columns: list[str]) -> pa.Table:
        """Read the newest copy of each category's page."""
        return (self.aside / "categories.parquet").open_parquet().read(columns)

    def count_skipped(self) -> Counter[str]:
        """Count the pages that gave neither a row nor a category, by the reason."""
        return sum((Counter(file.read_json()) for file in (self.aside / "skipped").files()), Counter[str]())

    def _write_skipped(self, counts: Counter[str], task: str) -> None:
        """Store a task's counts. A retried task overwrites its own."""
        (self.aside / "skipped" / f"{task}.json").write_json(counts)

    def _gather(
        self, share: list[tuple[NumberedFile, Piece]], folder: StoragePath, limit: int | None, tag: int
    ) -> Gathered:
        categories = _SetAside(self.aside / "category-copies" / f"{tag:06}", _CATEGORY_COPIES)
        templates = _SetAside(self.aside / "template-copies" / f"{tag:06}", _TEMPLATE_COPIES)
        skipped: Counter[str] = Counter()

        def rows() -> Iterator[_ArticleRow]:
            articles = 0
            for dump, piece in share:
                for number, page in piece.pages():
                    order = dump.order(number)
                    if isinstance(page, Article):
                        yield _row_of(order, page)
                        articles += not page.skipped_as
                        if limit and articles == limit:
                            return
                    elif isinstance(page, Category):  # the tree is one for all wikis
                        categories.add({**vars(page), "order": order, **_copy_of(page, page.name)})
                    elif isinstance(page, Template):
                        copy = _copy_of(page, f"{page.site.name} {page.name}")
                        templates.add({"name": page.name, **vars(page.definition), "order": order, **copy})
                        skipped[_TEMPLATE_PAGES] += 1
                    else:
                        skipped[page.reason] += 1

        batches = in_batches(rows(), lambda row: 200 if row.skipped_as else 2 * len(row.lead) + 2000)
        gathered = Gathered.write((table_of(batch, _ARTICLES) for batch in batches), folder, tag)
        categories.flush()
        templates.flush()
        self._write_skipped(skipped, f"gathered-{tag}")
        return gathered

    def _settle_templates_and_categories(self) -> None:
        """Keep the newest copy of each template and category page, and work out what the templates add."""
        templates = _newest_copies(_read_parts(self.aside / "template-copies", _TEMPLATE_COPIES))
        definitions = {wiki: resolved(of_wiki) for wiki, of_wiki in _by_wiki(templates.to_pylist()).items()}
        rows = [
            {"wiki": wiki, "name": name, **vars(definition)}
            for wiki, of_wiki in definitions.items()
            for name, definition in of_wiki.items()
        ]
        schema = _TEMPLATES.append(_COPY.field("wiki"))
        (self.aside / "templates.parquet").write_parquet(pa.Table.from_pylist(rows, schema))

        copies = _read_parts(self.aside / "category-copies", _CATEGORY_COPIES)
        pages = _newest_copies(copies).select([*CATEGORY_PAGES.names, "wiki", "templates"]).to_pylist()
        for page in pages:
            marks = _marks_of(page["templates"], definitions.get(page["wiki"], {}))
            page["hidden"] |= HIDDEN in marks
            page["parents"] = sorted((marks - {HIDDEN, DISAMBIGUATION, page["name"]}).union(page["parents"]))
        (self.aside / "categories.parquet").write_parquet(pa.Table.from_pylist(pages, CATEGORY_PAGES))
        self._write_skipped(Counter({OLDER_COPIES: len(copies) - len(pages)}), "categories")

    def _read_definitions(self) -> _Definitions:
        return _by_wiki(rows_in(self.aside / "templates.parquet"))


class _SetAside:
    """Writes pages to a folder, a part at a time."""

    def __init__(self, folder: StoragePath, schema: pa.Schema) -> None:
        self.folder, self.schema, self.parts = folder, schema, 0
        self.pages: list[dict[str, Any]] = []

    def add(self, page: dict[str, Any]) -> None:
        self.pages.append(page)
        if len(self.pages) == _PAGES_IN_PART:
            self.flush()

    def flush(self) -> None:
        if self.pages:
            write_part(pa.Table.from_pylist(self.pages, self.schema), self.folder, self.parts)
            self.pages, self.parts = [], self.parts + 1


def _read_parts(folder: StoragePath, schema: pa.Schema) -> pa.Table:
    parts = (file.open_parquet().read().cast(schema) for file in folder.files() if file.name.endswith(".parquet"))
    return pa.concat_tables([schema.empty_table(), *parts])


def _copy_of(page: Article | Category | Template, shared: str) -> dict[str, Any]:
    """Give the columns of `_COPY`. `shared` is the same for all copies of the page."""
    timestamp, revision = page.revision
    return {"wiki": page.site.name, "page": digest(shared), "timestamp": timestamp, "revision": revision}


def _newest_copies(copies: pa.Table) -> pa.Table:
    """Keep the newest copy of each page or, of equal ones, the last given. The order of the input is kept."""
    newest_first = copies.sort_by([(column, "descending") for column in ("timestamp", "revision", "order")])
    return shards.distinct(newest_first, "page").sort_by("order")


def _by_wiki(templates: Iterable[dict[str, Any]]) -> _Definitions:
    definitions: dict[str, dict[str, Definition]] = defaultdict(dict)
    for row in templates:
        definitions[row["wiki"]][row["name"]] = Definition(row["marks"], row["calls"], row["body"], row["redirect"])
    return definitions


def _marks_of(templates: Sequence[str], definitions: Mapping[str, Definition]) -> set[str]:
    """Collect what a page's templates add to it."""
    return {mark for name in templates if name in definitions for mark in definitions[name].marks}


def _row_of(order: int, article: Article) -> _ArticleRow:
    """Make an article's row, which has no key yet."""
    title = as_text(article.title)
    name = title or str(order)
    return _ArticleRow(
        slot=0,
        order=order,
        id=title,
        identity=digest(name),
        key=bytes(16),
        reason=article.fault,
        kept=[],
        lead=as_text(article.lead),
        namespaces=article.site.wordless_prefixes if article.is_wikitext else [],
        categories=article.categories,
        templates=article.templates,
        skipped_as=article.skipped_as,
        **_copy_of(article, f"{article.site.name} {name}"),
    )


def _completed(row: _ArticleRow, definitions: Mapping[str, Definition], hidden: set[str]) -> _ArticleRow:
    """Add the words and categories of an article's templates, drop its hidden categories, and give it its key."""
    if row.skipped_as:
        return row
    marks = _marks_of(row.templates, definitions)
    if DISAMBIGUATION in marks:
        return row._replace(skipped_as=DISAMBIGUATION_PAGES)
    categories = sorted(marks.union(row.categories) - hidden - {HIDDEN})
    try:
        lead, reason = expanded(row.lead, row.id, definitions) if row.namespaces else row.lead, row.reason
    except (UnclosedMarkup, EndlessTemplates) as error:
        lead, reason = "", str(error)
    key = digest("\0".join([row.id or str(row.order), lead, *row.namespaces, *categories]))
    return row._replace(key=key, reason=reason, lead=lead, categories=categories, templates=[])
