"""Sets of entities as an input to the bulk path, in each of their three shapes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar

import pyarrow as pa

from sortal.errors import InputError
from sortal.hashing import digest
from sortal.language.cleaning import MAX_TEXT
from sortal.schemas import MEMBERS
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, as_list, as_text, first_table, fold
from sortal.taxonomy.entities import canonical, make_entity, without_categories
from sortal.taxonomy.names import loose_key
from sortal.taxonomy.tree import split_of

from ..bulk import shards
from ..bulk.shards import Shard
from ..bulk.source import Gathered, NumberedFile, file_groups, in_batches
from ..bulk.tasks import Runner
from . import set_parts
from .corpus import Corpus, SetColumns, title_hash
from .ingested import corpus_files, split_files
from .remarks import Remarked, join_and_say
from .set_parts import PARTS, SetPart

MAX_TITLES = 1_000_000  # in one row


class Shape(Enum):
    MEMBERS = "a row for each member, with its text"
    TITLES = "titles, whose text a corpus holds"
    CORPUS = "entities, with a set for each of their categories"


@dataclass(frozen=True)
class Sets:
    """Tables that hold sets, all in one shape."""

    files: Sequence[StoragePath]
    shape: Shape
    columns: SetColumns = SetColumns()
    reading: Reading = Reading()
    corpus: Corpus | list[Shard] | None = None  # that holds the titles' text, perhaps gathered already
    keep: Sequence[str] = ()
    named: bool = False  # whether `category` is read: only for training
    split: str | None = None  # of an ingested corpus
    unit: str = "sets"
    needed: Mapping[str, str] = field(default_factory=dict)  # in every file: each column, and its option
    optional: Sequence[str] = ()  # other columns that are read, and that the first file has

    id_name: ClassVar = "set"
    shown: ClassVar = ("titles", "unknown_titles")
    has_ids: ClassVar = True
    payload: ClassVar = MEMBERS
    schema: ClassVar = PARTS

    @staticmethod
    def open(
        location: str,
        entities: str | None = None,
        columns: SetColumns = SetColumns(),
        reading: Reading = Reading(),
        keep: Sequence[str] = (),
        named: bool = False,
        split: str | None = None,
    ) -> Sets:
        """Find the files and their shape, and check their columns."""
        files, entities = (split_files(location, split), location) if split else (corpus_files(location), entities)
        file = first_table(files, columns.set, reading).file
        shape, roles = _shape_of(file, columns, reading, has_corpus=bool(entities))
        if named and shape != Shape.CORPUS:
            roles.append("category")
        needed = {getattr(columns, role): f"--{role}-column" for role in roles}
        table = Table(file, next(iter(needed)), reading)
        table.require(needed | dict.fromkeys(keep, "--keep"))
        corpus = Corpus.open(entities, columns, reading) if entities and shape == Shape.TITLES else None
        optional = list(filter(table.has, [columns.categories, *keep]))
        return Sets(files, shape, columns, reading, corpus, tuple(keep), named, split, needed=needed, optional=optional)

    def gather(self, runner: Runner, folder: StoragePath, limit: int | None) -> Gathered:
        groups = file_groups(self.files, runner.width(), limit)
        if self.corpus is None:
            return join_and_say(runner.map(self._gather_members, [(group, folder, limit) for group in groups]))
        articles = self.corpus.gather(runner, folder / "corpus") if isinstance(self.corpus, Corpus) else self.corpus
        listed = join_and_say(runner.map(self._gather_titles, [(group, folder / "titles", limit) for group in groups]))
        calls = [(listed.shards, articles, bucket, folder) for bucket in shards.buckets([*listed.shards, *articles])]
        return Gathered(Gathered.join(runner.map(set_parts.give_titles_their_articles, calls)).shards, listed.cuts)

    def merge(self, rows: pa.Table) -> pa.Table:
        sets = set_parts.combined(set_parts.from_table(rows))
        for whole in sets:
            members = canonical(member for member in whole.members if member["title"] or member["text"])
            whole.members = without_categories(members, self._hidden_keys(whole))
            whole.titles = sorted(member["title"] for member in whole.members)
            whole.reason = whole.reason or self._fault(whole)
        keys = [digest(str(whole.order) if whole.reason else json.dumps(whole.members)) for whole in sets]
        table = set_parts.to_table(sets, keys=keys)
        return shards.slotted(table, table["identity"])

    def _hidden_keys(self, whole: SetPart) -> set[str]:
        """Find the categories that must not reach the model through a set's members.

        They are its own name and, with a split, every name that is held out or could be in a later dump.
        """
        carried = {name for member in whole.members for name in member["categories"]} if self.split else set()
        return {loose_key(whole.id), *(loose_key(name) for name in carried if split_of(name) != "train")}

    def _fault(self, whole: SetPart) -> str | None:
        if whole.missing and 2 * whole.missing >= whole.listed:
            titles = ", ".join(map(repr, whole.unknown_titles[:3]))
            return f"unknown titles: {whole.missing} of {whole.listed} are not in the corpus, such as {titles}"
        if not any(member["text"] for member in whole.members):
            return "no member has any text" if whole.members else "the set is empty"
        return "the set has no category to learn" if self.named and not whole.category else None

    def _gather_members(self, files: list[NumberedFile], folder: StoragePath, limit: int | None) -> Remarked:
        remarks = Remarks()
        return Remarked(
            set_parts.gather_parts(self.read_parts(files, limit, remarks), folder, files[0].number), remarks
        )

    def _gather_titles(self, files: list[NumberedFile], folder: StoragePath, limit: int | None) -> Remarked:
        """Write a part for each listed title, slotted by that title so that it meets the corpus."""
        remarks = Remarks()
        tables = (
            set_parts.to_table(batch, [title_hash(part.members[0]["title"] if part.members else "") for part in batch])
            for batch in in_batches(self.read_parts(files, limit, remarks), SetPart.size)
        )
        return Remarked(Gathered.write(tables, folder, files[0].number), remarks)

    def read_parts(self, files: list[NumberedFile], limit: int | None, remarks: Remarks) -> Iterator[SetPart]:
        """Read all parts of the first `limit` sets."""
        taken: set[tuple[str, int]] = set()
        for part in (part for numbered in files for part in self._read_file(numbered, remarks)):
            if limit and len(taken) < limit:
                taken.add((part.id, part.group))
            if not limit or (part.id, part.group) in taken:
                yield part

    def _read_file(self, numbered: NumberedFile, remarks: Remarks) -> Iterator[SetPart]:
        columns = self.columns
        table = Table(numbered.file, columns.title if self.shape == Shape.CORPUS else columns.set, self.reading)
        needed = dict(self.needed)
        if self.shape == Shape.TITLES and (table.has(columns.title) or table.has(columns.titles)):
            needed = {name: option for name, option in needed.items() if name not in (columns.title, columns.titles)}
        table.require(needed, or_empty=True)
        table.remark_on_absent(self.optional, remarks)
        lists_titles = self.shape == Shape.TITLES and fold(columns.title) not in map(fold, table.columns())
        gold = columns.category if self.named else ""
        wanted = [columns.set, columns.title, columns.text, columns.titles, columns.categories, gold, *self.keep]
        for number, cells in table.rows(wanted, remarks):
            parts = self._parts_or_reject(numbered.order(number), cells, lists_titles)
            if not parts:
                remarks.add("Skipped entities that have no category, and so are in no set", table.place(number))
            elif parts[0].members and not (parts[0].members[0]["title"] or parts[0].members[0]["text"]):
                remarks.add("Skipped members that have neither title nor text", table.place(number))
            yield from parts

    def _parts_or_reject(self, order: int, cells: Sequence[Any] | str, lists_titles: bool) -> list[SetPart]:
        if not isinstance(cells, str):
            try:
                return self._parts_of_row(order, cells, lists_titles)
            except InputError as error:  # a list that cannot be read
                cells = str(error)
        return [SetPart(order, "", [""] * len(self.keep), group=order, reason=cells)]

    def _parts_of_row(self, order: int, cells: Sequence[Any], lists_titles: bool) -> list[SetPart]:
        set_cell, title, text_cell, titles_cell, categories, category_cell, *kept_cells = cells
        name, text, category = as_text(set_cell), as_text(text_cell), as_text(category_cell)
        kept = list(map(as_text, kept_cells))
        if len(text) > MAX_TEXT:
            return [SetPart(order, name, kept, group=order, reason=f"a text of over {MAX_TEXT:,} characters")]
        if self.shape == Shape.CORPUS:
            member = make_entity(title, text, categories)
            return [SetPart(order, name, kept, category=name, members=[member]) for name in member["categories"]]
        if not name:
            return [SetPart(order, "", kept, group=order, reason="the row names no set")]
        if not lists_titles:
            return [SetPart(order, name, kept, category=category, members=[make_entity(title, text, categories)])]
        if len(titles := set(as_list(titles_cell) or ())) > MAX_TITLES:
            return [SetPart(order, name, kept, group=order, reason=f"a list of over {MAX_TITLES:,} titles")]
        single_members = [[make_entity(listed, "")] for listed in sorted(titles)] or [[]]
        return [SetPart(order, name, kept, group=order, category=category, members=part) for part in single_members]


def _shape_of(file: StoragePath, columns: SetColumns, reading: Reading, has_corpus: bool) -> tuple[Shape, list[str]]:
    """Tell a file's shape, and which of `SetColumns` it then needs. The first of those marks its header."""
    table = Table(file, columns.set, reading)
    if not table.has(columns.set) and Table(file, columns.title, reading).has(columns.categories):
        return Shape.CORPUS, ["title", "text"]
    if table.has(columns.titles) and not table.has(columns.title):
        if not has_corpus:
            raise InputError(f"{file} lists titles: name the corpus that holds their text with --entities")
        return Shape.TITLES, ["set", "titles"]
    if has_corpus and not table.has(columns.text):
        return Shape.TITLES, ["set", "title"]
    return Shape.MEMBERS, ["set", "title", "text"]
