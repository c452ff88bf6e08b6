"""The report's part on suggestions: the most confident sets, and which of them are new."""

import heapq
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ...storage import Place
from ..bulk.shards import open_parquet
from ..bulk.store import rows_in
from .findings import Findings

LISTED = 1500
_MEMBERS = 60


def survey_names(findings: Findings) -> dict[str, Any]:
    rows = heapq.nlargest(
        LISTED, (row for part in findings.over(findings.results, _surest) for row in part), key=_score
    )
    if previous := findings.attempt.previous:
        parts = findings.over(findings.attempt.out / previous["results"], _best_names, [row["set"] for row in rows])
        before = set().union(*parts)
        for row in rows:
            row["new"] = (row["set"], row["suggestions"][0]["name"]) not in before
    return {"sets": rows}


def survey_proposals(findings: Findings) -> dict[str, Any]:
    """They are in order already, and marked as new or not."""
    rows = map(_shortened, islice(rows_in(findings.results), LISTED))
    return {"sets": [{**row, "new": row["new"] and bool(findings.attempt.previous)} for row in rows]}


def _shortened(row: dict[str, Any]) -> dict[str, Any]:
    titles = [title[:255] for title in row["titles"][:_MEMBERS]]
    return {**row, "suggestions": row["suggestions"][:5], "titles": titles, "size": len(row["titles"])}


def _score(row: dict[str, Any]) -> float:
    return row["suggestions"][0]["score"]


def _named(file: Place) -> pa.Table:
    table = open_parquet(file).read(["set", "suggestions", "titles"])
    return table.filter(pc.greater(pc.list_value_length(table["suggestions"]), 0))


def _surest(file: Place) -> list[dict[str, Any]]:
    table = _named(file)
    scores = pc.struct_field(pc.list_element(table["suggestions"], 0), "score")
    return list(map(_shortened, table.take(pc.array_sort_indices(scores, "descending")[:LISTED]).to_pylist()))


def _best_names(file: Place, sets: list[str]) -> set[tuple[str, str]]:
    table = _named(file)
    rows = table.filter(pc.is_in(table["set"], pa.array(sets, pa.string()))).to_pylist()
    return {(row["set"], row["suggestions"][0]["name"]) for row in rows}
