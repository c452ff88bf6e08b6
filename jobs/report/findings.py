"""What a report may draw on, and the rejects that every report shows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ...storage import Place
from ..bulk.source import Tasks
from ..bulk.staging import Staged
from ..bulk.store import Attempt, rows_in

_EXAMPLES = 3


@dataclass(frozen=True)
class Findings:
    attempt: Attempt
    run: dict[str, Any]
    staged: Staged
    cached: pa.Schema
    tasks: Tasks

    def over(self, folder: Place, task: Callable[..., Any], *more: Any) -> list[Any]:
        """`task(file, *more)` for each Parquet file of a folder."""
        return self.tasks.map(task, [(file, *more) for file in folder.files()])

    @property
    def results(self) -> Place:
        return self.attempt.generation / "results"

    def rejects(self) -> list[dict[str, Any]]:
        if not self.run["counts"]["rejected"]:
            return []
        counts: Counter[str] = Counter()
        examples: dict[str, list[dict[str, Any]]] = {}
        for own_counts, own_examples in self.over(self.attempt.generation / "rejects", _by_reason):
            counts += own_counts
            for kind, rows in own_examples.items():
                examples[kind] = [*examples.get(kind, ()), *rows][:_EXAMPLES]
        return [{"kind": kind, "count": count, "examples": examples[kind]} for kind, count in counts.most_common(30)]


def _by_reason(file: Place) -> tuple[Counter[str], dict[str, list[dict[str, Any]]]]:
    counts: Counter[str] = Counter()
    examples: dict[str, list[dict[str, Any]]] = {}
    for row in rows_in(file):
        kind = re.split(r"[:,] ", row["reason"])[0]
        counts[kind] += 1
        if counts[kind] <= _EXAMPLES:
            examples.setdefault(kind, []).append(row)
    return counts, examples
