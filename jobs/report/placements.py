"""The report on placements: the surest suggestions and doubts, and the categories that duplicate one another."""

from __future__ import annotations

import heapq
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sortal.placing.metrics import SURE
from sortal.storage import StoragePath

from ..bulk.parts import rows_in
from ..bulk.tasks import Runner
from ..runs.record import Run
from .rejects import rows_without_results
from .review import Card, Group, Name, review_page

_LISTED = 1000  # of each kind
_LISTED_CATEGORIES = 5  # of each kind, for one item
_EVIDENCE_FOR = {"words": "Words that count", "members": "Nearest members"}
_EVIDENCE_AGAINST = {"missing_words": "It lacks the words", "members": "Other members"}
Row = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    suggested: list[Row]  # results, the surest first
    doubted: list[Row]
    duplicates: list[Row]
    counts: dict[str, Any]  # fields of `Counts`


def find_surest(results: StoragePath, duplicates: StoragePath, runner: Runner) -> Findings:
    parts, pairs = runner.map(_surest_in, [(file,) for file in results.files()]), list(rows_in(duplicates))
    counts = Counter(duplicates=len(pairs))
    for part in parts:
        counts.update(part.counts)
    suggested = heapq.nlargest(
        _LISTED, (row for part in parts for row in part.suggested), key=lambda row: row["suggestions"][0]["score"]
    )
    doubted = heapq.nlargest(
        _LISTED, (row for part in parts for row in part.doubted), key=lambda row: row["doubtful"][0]["score"]
    )
    return Findings(suggested, doubted, pairs[:_LISTED], dict(counts))


def placements_report(run: Run, findings: Findings, out: StoragePath, runner: Runner) -> str:
    """Give the review page. An item with a doubtful category is listed once, with its suggestions beside the doubt."""
    doubted = {(row["id"], row["title"]) for row in findings.doubted}
    others = [row for row in findings.suggested if (row["id"], row["title"]) not in doubted]
    return review_page(
        "place",
        run,
        {"misfiled": list(map(_group, findings.doubted)), "unfiled": list(map(_group, others))},
        duplicates=findings.duplicates,
        without_results=rows_without_results(run, out, runner),
    )


def _group(row: Row) -> Group:
    ids = [] if row["id"] == row["title"] else [row["id"]]
    cards = [
        Card([_name(placement, captions)], [row["title"]], ids, is_removal=column == "doubtful")
        for column, captions in (("doubtful", _EVIDENCE_AGAINST), ("suggestions", _EVIDENCE_FOR))
        for placement in row[column][:_LISTED_CATEGORIES]
    ]
    return Group(cards, row["categories"])


def _name(placement: Row, captions: dict[str, str]) -> Name:
    evidence = {caption: placement["evidence"][field] for field, caption in captions.items()}
    return Name(placement["name"], round(placement["score"], 2), exists=True, evidence=evidence)


def _surest_in(file: StoragePath) -> Findings:
    table = file.open_parquet().read(["id", "title", "categories", "suggestions", "doubtful"])
    (suggested, scores), (doubted, doubts) = _surest(table, "suggestions"), _surest(table, "doubtful")
    sure = pc.sum(pc.greater_equal(scores, SURE)).as_py() or 0
    return Findings(suggested, doubted, [], {"placed": len(scores), "placed_surely": sure, "doubtful": len(doubts)})


def _surest(table: pa.Table, column: str) -> tuple[list[Row], pa.ChunkedArray]:
    """Give the rows whose first entry in a column scores highest, and every row's first score."""
    table = table.filter(pc.greater(pc.list_value_length(table[column]), 0))
    scores = pc.struct_field(pc.list_element(table[column], 0), "score")
    return table.take(pc.array_sort_indices(scores, "descending")[:_LISTED]).to_pylist(), scores
