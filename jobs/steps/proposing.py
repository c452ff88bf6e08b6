"""Turning named groups into the published proposals. It runs in one task."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from sortal.discovery.proposals import APPLIED, propose
from sortal.schemas import NAMES, PUBLISHED_SUGGESTION
from sortal.storage import StoragePath
from sortal.taxonomy.decisions import Decision
from sortal.taxonomy.existing import ExistingCategories
from sortal.taxonomy.likeness import NamedTitles
from sortal.taxonomy.names import name_key

from ..bulk.parts import rows_in, write_part
from ..bulk.source import table_of
from ..inputs.groups import MinedGroups
from ..inputs.known import KnownNames

_PROPOSALS = pa.schema(
    {
        "set": pa.string(),
        "suggestions": pa.list_(PUBLISHED_SUGGESTION),
        "action": pa.string(),
        "parent": pa.string(),
        "titles": NAMES,
        "new": pa.bool_(),
        "similar_to": pa.string(),
    }
)
_REASONS = pa.schema({"set": pa.string(), "reason": pa.string()})


class ProposalCounts(NamedTuple):
    proposals: int
    new: int
    filtered: int


@dataclass(frozen=True)
class Proposer:
    groups: MinedGroups
    tree: Sequence[StoragePath]  # the category pages
    known: KnownNames | None
    declined: Sequence[Decision]
    accepted: Sequence[NamedTitles]
    earlier: StoragePath | None  # the last run's proposals
    earlier_filtered: StoragePath | None
    top: int

    def write(self, named: StoragePath, generation: StoragePath) -> ProposalCounts:
        """Write `results`, `filtered` and `rejects` into the generation, from the folder of the named groups."""
        suggestions = {row["set"]: row["suggestions"] for row in rows_in(named / "results")}
        groups: Any = (group for group in rows_in(self.groups.file) if group["set"] in suggestions)
        earlier = rows_in(self.earlier) if self.earlier else ()
        proposals, filtered = propose(
            ((group, suggestions[group["set"]]) for group in groups),
            self._existing(),
            self.declined,
            [NamedTitles(row["suggestions"][0]["name"], row["titles"]) for row in earlier],
            [*self.accepted, *self._applied_before()],
        )
        rows = [{**proposal, "suggestions": proposal["suggestions"][: self.top]} for proposal in proposals]
        write_part(pa.Table.from_pylist(rows, _PROPOSALS), generation / "results")
        write_part(table_of(filtered, _REASONS), generation / "filtered")
        write_part(pa.Table.from_pylist(list(rows_in(named / "rejects")), _REASONS), generation / "rejects")
        return ProposalCounts(len(proposals), sum(proposal["new"] for proposal in proposals), len(filtered))

    def _applied_before(self) -> list[NamedTitles]:
        """List the groups whose proposals the last run found applied, each under its category's name."""
        filtered = rows_in(self.earlier_filtered) if self.earlier_filtered else ()
        names = {
            row["set"]: row["reason"].removeprefix(APPLIED) for row in filtered if row["reason"].startswith(APPLIED)
        }
        groups = rows_in(self.groups.file) if names else ()
        return [NamedTitles(names[group["set"]], group["titles"]) for group in groups if group["set"] in names]

    def _existing(self) -> ExistingCategories:
        names = {name_key(name): name for name in (self.known.names() if self.known else ())}
        names.update((name_key(row["name"]), row["name"]) for row in rows_in(self.groups.category_names))
        pages = [page for file in self.tree for page in rows_in(file)]
        for page in sorted(pages, key=lambda page: not page["redirect"]):  # a real page wins over a redirect
            names[name_key(page["name"])] = page["redirect"] or page["name"]
        return ExistingCategories(names, {page["name"]: page["parents"] for page in pages})
