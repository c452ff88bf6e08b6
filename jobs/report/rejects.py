"""The report's part on rows with no result: those that failed, and apart from them those that were filtered."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from sortal.storage import StoragePath

from ..bulk.parts import rows_in
from ..bulk.tasks import Runner
from ..runs.record import Run

_EXAMPLES = 3
_KINDS = 30


@dataclass
class ReasonGroup:
    """The rows whose reasons begin alike."""

    kind: str
    count: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)


def rows_without_results(run: Run, out: StoragePath, runner: Runner) -> dict[str, list[ReasonGroup]]:
    """Group the rejects and the filtered rows by reason, each under its heading."""
    parts = (("Rejects", "rejects", run.counts.rejected), ("Filtered", "filtered", run.counts.filtered))
    return {heading: _by_reason(run.folder_of(part, out), runner) for heading, part, count in parts if count}


def _by_reason(folder: StoragePath, runner: Runner) -> list[ReasonGroup]:
    groups: dict[str, ReasonGroup] = {}
    for of_file in runner.map(_in_file, [(file,) for file in folder.files()]):
        for part in of_file:
            group = groups.setdefault(part.kind, ReasonGroup(part.kind))
            group.count += part.count
            group.examples = [*group.examples, *part.examples][:_EXAMPLES]
    commonest = Counter({kind: group.count for kind, group in groups.items()}).most_common(_KINDS)
    return [groups[kind] for kind, _ in commonest]


def _in_file(file: StoragePath) -> list[ReasonGroup]:
    groups: dict[str, ReasonGroup] = {}
    for row in rows_in(file):
        kind = re.split(r"[:,] ", row["reason"])[0]
        group = groups.setdefault(kind, ReasonGroup(kind))
        group.count += 1
        if group.count <= _EXAMPLES:
            group.examples.append(row)
    return list(groups.values())
