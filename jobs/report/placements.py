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
from .page import render
from .rejects import rows_without_results

_LISTED = 1000  # of each kind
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
    return render("place", run, findings=findings, without_results=rows_without_results(run, out, runner))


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
