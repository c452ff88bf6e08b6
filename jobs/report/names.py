"""The reports on suggestions and on proposals: the most confident sets, and which of them are new."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sortal.discovery.proposals import ProposedName
from sortal.storage import StoragePath
from sortal.taxonomy.decisions import CREATE
from sortal.taxonomy.entities import MOST_MEMBERS

from ..bulk.parts import rows_in
from ..bulk.tasks import Runner
from ..inputs.members import MemberIds, whole_sets
from ..inputs.sets import Sets
from ..runs.record import Run
from .rejects import rows_without_results
from .review import Card, Group, Name, review_page

_LISTED_SETS = 1500
_LISTED_MEMBERS = 150_000  # in all, which is a few megabytes
_LISTED_NAMES = 5
Row = dict[str, Any]


def suggestions_report(
    run: Run, previous: Run | None, out: StoragePath, runner: Runner, sets: Sets, ids: MemberIds | None
) -> str:
    """Give the page of the most confident sets. One that was named from a sample is listed with all its members."""
    parts = runner.map(_surest, [(file,) for file in run.folder_of("results", out).files()])
    every_row = (row for part in parts for row in part)
    rows = heapq.nlargest(_LISTED_SETS, every_row, key=lambda row: row["suggestions"][0]["score"])
    if previous:
        calls = [(file, [row["set"] for row in rows]) for file in previous.folder_of("results", out).files()]
        before = set().union(*runner.map(_best_names, calls))
        rows = [{**row, "new": (row["set"], row["suggestions"][0]["name"]) not in before} for row in rows]
    whole = whole_sets(sets, [row["set"] for row in rows if len(row["titles"]) >= MOST_MEMBERS], runner)
    for row in rows:
        row["titles"] = [
            title for title in whole.get(row["set"]) or row["titles"] if title not in row["unknown_titles"]
        ]
    return _page("suggest", rows, run, out, runner, ids)


def proposals_report(run: Run, previous: Run | None, out: StoragePath, runner: Runner, ids: MemberIds | None) -> str:
    """Give the page of proposals. They are in order already, and in a first run none is flagged as new."""
    rows = islice(rows_in(run.folder_of("results", out)), _LISTED_SETS)
    return _page("discover", [row if previous else {**row, "new": False} for row in rows], run, out, runner, ids)


def _page(template: str, rows: Sequence[Row], run: Run, out: StoragePath, runner: Runner, ids: MemberIds | None) -> str:
    rows = list(_that_fit(rows))
    ids_of = ids.of({title for row in rows for title in row["titles"]}, runner) if ids else {}
    to_create = {row["suggestions"][0]["name"] for row in rows if row.get("action") == CREATE}
    groups = [Group([_card(row, ids_of, to_create)]) for row in rows]
    return review_page(template, run, {"sets": groups}, without_results=rows_without_results(run, out, runner))


def _that_fit(rows: Sequence[Row]) -> Iterator[Row]:
    """Leave out the sets whose members the page has no more room for, since a set is listed whole or not at all."""
    room = _LISTED_MEMBERS
    for row in rows:
        if len(row["titles"]) <= room:
            room -= len(row["titles"])
            yield row


def _card(row: Row, ids_of: dict[str, list[str]], to_create: set[str]) -> Card:
    """Give a set's card. The category or proposal that its name seems to reword is offered among its other names."""
    names = list(map(_name, row["suggestions"][:_LISTED_NAMES]))
    if (similar := row.get("similar_to")) and all(name.name != similar for name in names):
        names.append(Name(similar, exists=similar not in to_create))
    members = [(title, identifier) for title in row["titles"] if title for identifier in ids_of.get(title, [title])]
    return Card(
        names=names,
        titles=[title for title, _ in members],
        ids=[identifier for _, identifier in members] if ids_of else [],
        set=row["set"],
        parent=row.get("parent"),
        similar_to=similar,
        is_new=row.get("new", False),
    )


def _name(suggestion: ProposedName) -> Name:
    evidence = {"Members that show each word": suggestion["evidence"], "May not fit": suggestion["misfits"]}
    return Name(suggestion["name"], round(suggestion["score"], 2), bool(suggestion["exists"]), evidence)


def _named_sets(file: StoragePath) -> pa.Table:
    table = file.open_parquet().read(["set", "suggestions", "titles", "unknown_titles"])
    return table.filter(pc.greater(pc.list_value_length(table["suggestions"]), 0))


def _surest(file: StoragePath) -> list[Row]:
    table = _named_sets(file)
    scores = pc.struct_field(pc.list_element(table["suggestions"], 0), "score")
    return table.take(pc.array_sort_indices(scores, "descending")[:_LISTED_SETS]).to_pylist()


def _best_names(file: StoragePath, ids: list[str]) -> set[tuple[str, str]]:
    table = _named_sets(file)
    rows = table.filter(pc.is_in(table["set"], pa.array(ids, pa.string()))).to_pylist()
    return {(row["set"], row["suggestions"][0]["name"]) for row in rows}
