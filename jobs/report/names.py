"""The reports on suggestions and on proposals: the most confident sets, and which of them are new."""

from __future__ import annotations

import heapq
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sortal.discovery.proposals import ProposedName
from sortal.storage import StoragePath

from ..bulk.parts import rows_in
from ..bulk.tasks import Runner
from ..runs.record import Run
from .page import render
from .rejects import rows_without_results

_LISTED_SETS = 1500
_LISTED_MEMBERS = 60


@dataclass(frozen=True)
class SetCard:
    """A set as the page shows it."""

    set: str
    suggestions: list[ProposedName]
    titles: list[str]  # the first ones
    size: int
    new: bool = False
    action: str | None = None  # of a proposal
    parent: str | None = None
    similar_to: str | None = None

    @staticmethod
    def of(row: dict[str, Any]) -> SetCard:
        titles = [title[:255] for title in row["titles"][:_LISTED_MEMBERS]]
        particulars = {name: row[name] for name in ("new", "action", "parent", "similar_to") if name in row}
        return SetCard(row["set"], row["suggestions"][:5], titles, len(row["titles"]), **particulars)


def suggestions_report(run: Run, previous: Run | None, out: StoragePath, runner: Runner) -> str:
    parts = runner.map(_surest, [(file,) for file in run.folder_of("results", out).files()])
    every_card = (card for part in parts for card in part)
    cards = heapq.nlargest(_LISTED_SETS, every_card, key=lambda card: card.suggestions[0]["score"])
    if previous:
        ids = [card.set for card in cards]
        before = set().union(
            *runner.map(_best_names, [(file, ids) for file in previous.folder_of("results", out).files()])
        )
        cards = [replace(card, new=(card.set, card.suggestions[0]["name"]) not in before) for card in cards]
    return render("suggest", run, sets=cards, without_results=rows_without_results(run, out, runner))


def proposals_report(run: Run, previous: Run | None, out: StoragePath, runner: Runner) -> str:
    """Give the page of proposals. They are in order already, and in a first run none is flagged as new."""
    cards = map(SetCard.of, islice(rows_in(run.folder_of("results", out)), _LISTED_SETS))
    shown = [card if previous else replace(card, new=False) for card in cards]
    return render("discover", run, sets=shown, without_results=rows_without_results(run, out, runner))


def _named_sets(file: StoragePath) -> pa.Table:
    table = file.open_parquet().read(["set", "suggestions", "titles"])
    return table.filter(pc.greater(pc.list_value_length(table["suggestions"]), 0))


def _surest(file: StoragePath) -> list[SetCard]:
    table = _named_sets(file)
    scores = pc.struct_field(pc.list_element(table["suggestions"], 0), "score")
    return list(map(SetCard.of, table.take(pc.array_sort_indices(scores, "descending")[:_LISTED_SETS]).to_pylist()))


def _best_names(file: StoragePath, ids: list[str]) -> set[tuple[str, str]]:
    table = _named_sets(file)
    rows = table.filter(pc.is_in(table["set"], pa.array(ids, pa.string()))).to_pylist()
    return {(row["set"], row["suggestions"][0]["name"]) for row in rows}
