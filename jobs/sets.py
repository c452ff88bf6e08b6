"""Sets of entities as an input to the bulk path, in each of their three shapes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pyarrow as pa

from ..actors.schemas import MEMBERS, NAMES
from ..errors import InputError
from ..hashing import digest
from ..naming.entities import SAMPLE, Entity, canonical, entity, name_key, without
from ..storage import Place
from ..tables import Table, as_list, as_text, fold
from ..text import MAX_TEXT
from ..wikipedia.tree import split_of
from .bulk import shards
from .bulk.shards import Range, Shard
from .bulk.source import (
    COMMON,
    ROW_BITS,
    Gathered,
    Tasks,
    file_groups,
    first_filled,
    in_batches,
    join_gathered,
    write_gathered,
)
from .corpus import CORPUS, Corpus, title_hash
from .ingested import corpus_files, split_files

MAX_TITLES = 1_000_000  # in one row
_NAMED_UNKNOWN = 20

_OWN = [("group", pa.int64()), ("category", pa.string()), ("listed", pa.int64()), ("missing", pa.int64())]
SCHEMA = pa.schema([*COMMON, *MEMBERS, *_OWN, ("titles", NAMES), ("unknown_titles", NAMES)])


@dataclass(frozen=True)
class SetColumns:
    set: str = "set"
    title: str = "title"
    text: str = "text"
    titles: str = "titles"
    categories: str = "categories"
    category: str = "category"


@dataclass
class Part:
    """Some or all of one set. A set's parts may lie far apart in the input."""

    order: int
    id: str
    kept: list[str]
    group: int = 0  # rows that share a set's id, yet stand alone, differ here
    category: str = ""
    reason: str | None = None
    members: list[Entity] = field(default_factory=list)
    listed: int = 0  # titles, found or not
    missing: int = 0
    unknown_titles: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)  # of the members that are read, once the set is whole

    def size(self) -> int:
        return sum(len(member["text"]) + 30 * len(member["categories"]) + 50 for member in self.members)


def combined(parts: Iterable[Part]) -> list[Part]:
    """One part for each set, holding no more members than are ever read."""
    sets: dict[tuple[str, int], Part] = {}
    for part in sorted(parts, key=lambda part: part.order):
        whole = sets.setdefault((part.id, part.group), part)
        if whole is not part:
            whole.members += part.members
            whole.listed += part.listed
            whole.missing += part.missing
            whole.unknown_titles += part.unknown_titles
            whole.category = whole.category or part.category
    for whole in sets.values():
        whole.unknown_titles = sorted(whole.unknown_titles)[:_NAMED_UNKNOWN]
        if len(whole.members) > SAMPLE:
            whole.members = canonical(whole.members)
    return list(sets.values())


def _table(parts: Sequence[Part], keys: Sequence[bytes] | None = None) -> pa.Table:
    columns: dict[str, Any] = {name: [getattr(part, name) for part in parts] for name in Part.__dataclass_fields__}
    idents = [digest(part.id or str(part.order)) for part in parts]
    return pa.table({**columns, "slot": [0] * len(parts), "ident": idents, "key": keys or idents}, schema=SCHEMA)


def _parts(table: pa.Table) -> list[Part]:
    return [Part(**row) for row in table.select(list(Part.__dataclass_fields__)).to_pylist()]


def _gather(parts: Iterable[Part], folder: Place, tag: object) -> Gathered:
    return write_gathered((_table(combined(batch)) for batch in in_batches(parts, Part.size)), folder, tag)


@dataclass(frozen=True)
class Sets:
    files: Sequence[Place]
    shape: str  # "members": a row for each member; "titles": a row for each set; "corpus": a set for each category
    columns: SetColumns
    encoding: str
    corpus: Corpus | None
    keep: Sequence[str]
    named: bool = False  # whether `category` is read: only for training
    split: str | None = None  # of an ingested corpus

    unit: ClassVar = "sets"
    id_name: ClassVar = "set"
    shown: ClassVar = ("titles", "unknown_titles")
    has_ids: ClassVar = True
    payload: ClassVar = MEMBERS
    schema: ClassVar = SCHEMA

    @staticmethod
    def open(
        location: str,
        entities: str | None = None,
        columns: SetColumns = SetColumns(),
        encoding: str = "utf-8",
        keep: Sequence[str] = (),
        named: bool = False,
        split: str | None = None,
    ) -> Sets:
        """Find the files and their shape, and check their columns."""
        files, entities = (split_files(location, split), location) if split else (corpus_files(location), entities)
        file = first_filled(files)
        first = Table(file, columns.set, encoding)
        wanted = {columns.set: "--set-column", columns.title: "--title-column", columns.text: "--text-column"}
        shape = "members"
        if not first.has(columns.set) and Table(file, columns.title, encoding).has(columns.categories):
            shape = "corpus"
            del wanted[columns.set]
        elif first.has(columns.titles) and not first.has(columns.title):
            if not entities:
                raise InputError(f"{file} lists titles: name the corpus that holds their text with --entities")
            shape, wanted = "titles", {columns.set: "--set-column", columns.titles: "--titles-column"}
        elif entities and not first.has(columns.text):
            shape = "titles"
            del wanted[columns.text]
        if named and shape != "corpus":
            wanted[columns.category] = "--category-column"
        Table(file, next(iter(wanted)), encoding).require(wanted | dict.fromkeys(keep, "--keep"))
        corpus = None
        if entities and shape == "titles":
            corpus = Corpus.open(entities, columns.title, columns.text, columns.categories, encoding)
        return Sets(files, shape, columns, encoding, corpus, tuple(keep), named, split)

    def gather(self, tasks: Tasks, folder: Place, limit: int | None) -> Gathered:
        if self.corpus:
            return self.gather_listed(tasks, folder, limit, self.corpus.gather(tasks, folder / "corpus"))
        groups = file_groups(self.files, tasks.width(), limit)
        return join_gathered(tasks.map(self._gather_members, [(group, folder, limit) for group in groups]))

    def gather_listed(self, tasks: Tasks, folder: Place, limit: int | None, articles: list[Shard]) -> Gathered:
        groups = file_groups(self.files, tasks.width(), limit)
        listed = join_gathered(tasks.map(self._gather_titles, [(group, folder / "titles", limit) for group in groups]))
        spans = shards.buckets([*listed.shards, *articles])
        joined = join_gathered(tasks.map(_join, [(listed.shards, articles, span, folder) for span in spans]))
        return Gathered(joined.shards, listed.cuts)

    def _gather_members(self, files: list[tuple[int, Place]], folder: Place, limit: int | None) -> Gathered:
        return _gather(self._read(files, limit), folder, files[0][0])

    def _gather_titles(self, files: list[tuple[int, Place]], folder: Place, limit: int | None) -> Gathered:
        def tables() -> Iterator[pa.Table]:  # slotted by title, to meet the corpus
            for batch in in_batches(self._read(files, limit), Part.size):
                titles = [title_hash(part.members[0]["title"] if part.members else "") for part in batch]
                yield shards.with_column(_table(batch), "ident", pa.array(titles, pa.binary(16)))

        return write_gathered(tables(), folder, files[0][0])

    def _read(self, files: list[tuple[int, Place]], limit: int | None) -> Iterator[Part]:
        taken: set[tuple[str, int]] = set()
        for index, file in files:
            for part in self._read_file(index, file):
                if limit and len(taken) < limit:
                    taken.add((part.id, part.group))
                if not limit or (part.id, part.group) in taken:
                    yield part

    def _read_file(self, index: int, file: Place) -> Iterator[Part]:
        c = self.columns
        anchor = c.title if self.shape == "corpus" else c.set
        table = Table(file, anchor, self.encoding)
        table.require({anchor: "--title-column" if self.shape == "corpus" else "--set-column"}, or_empty=True)
        lists_titles = self.shape == "titles" and fold(c.title) not in map(fold, table.columns())
        names = [c.set, c.title, c.text, c.titles, c.categories, c.category if self.named else "", *self.keep]
        for number, cells in table.rows(names):
            order = index << ROW_BITS | number
            if isinstance(cells, str):
                yield Part(order, "", [""] * len(self.keep), order, reason=cells)
                continue
            name, text, category = as_text(cells[0]), as_text(cells[2]), as_text(cells[5])
            kept = [as_text(cell) for cell in cells[6:]]
            if len(text) > MAX_TEXT:
                yield Part(order, name, kept, order, reason=f"a text of over {MAX_TEXT:,} characters")
            elif self.shape == "corpus":
                member = entity(cells[1], text, cells[4])
                yield from (Part(order, name, kept, 0, name, members=[member]) for name in member["categories"])
            elif not name:
                yield Part(order, "", kept, order, reason="the row names no set")
            elif not lists_titles:
                yield Part(order, name, kept, 0, category, members=[entity(cells[1], text, cells[4])])
            elif len(titles := set(as_list(cells[3]) or ())) > MAX_TITLES:
                yield Part(order, name, kept, order, reason=f"a list of over {MAX_TITLES:,} titles")
            else:
                lists = [[entity(title, "")] for title in sorted(titles)] or [[]]
                yield from (Part(order, name, kept, order, category, members=members) for members in lists)

    def merge(self, rows: pa.Table) -> pa.Table:
        sets = combined(_parts(rows))
        for whole in sets:
            # Where a set is an existing category, its name must not reach the model through its members.
            own = {name_key(whole.id)}
            if self.split:  # and no name that is held out, or could be in a later dump, may
                names = {name for member in whole.members for name in member["categories"]}
                own |= {name_key(name) for name in names if split_of(name) != "train"}
            whole.members = without(canonical(m for m in whole.members if m["title"] or m["text"]), own)
            whole.titles = sorted(member["title"] for member in whole.members)
            whole.reason = whole.reason or self._fault(whole)
        keys = [digest(json.dumps(whole.members) if not whole.reason else str(whole.order)) for whole in sets]
        return shards.slotted(_table(sets, keys), "ident")

    def _fault(self, whole: Part) -> str | None:
        if whole.missing and 2 * whole.missing >= whole.listed:
            titles = ", ".join(map(repr, whole.unknown_titles[:3]))
            return f"unknown titles: {whole.missing} of {whole.listed} are not in the corpus, such as {titles}"
        if not any(member["text"] for member in whole.members):
            return "no member has any text" if whole.members else "the set is empty"
        return "the set has no category to learn" if self.named and not whole.category else None


def _join(listed: list[Shard], articles: list[Shard], span: Range, folder: Place) -> Gathered:
    """Give each listed title its article."""
    corpus = shards.read(articles, span, CORPUS).sort_by([("order", "descending")])  # the last copy of a title wins

    def parts() -> Iterator[Part]:
        for batch in shards.read(listed, span, SCHEMA).to_batches(20_000):
            found = shards.look_up(batch["ident"], corpus, "ident")["entity"].to_pylist()
            for part, article in zip(_parts(batch), found):
                if part.members:
                    part.listed, part.missing = 1, int(article is None)
                    part.unknown_titles = [] if article else [part.members[0]["title"]]
                    part.members = [article] if article else []
                yield part

    return _gather(parts(), folder, span[0])
