"""From named groups to what a maintainer should do: create a category, or add members to one that exists."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..naming.entities import name_key
from ..wikipedia.tree import reached
from .groups import Group
from .overlap import Seen, wording

Proposal = dict[str, Any]  # set, suggestions, action, parent, titles, new
Dropped = tuple[str, str]  # a group's id, and why
Named = tuple[str, Collection[str]]  # a name, and its members if they are known


@dataclass(frozen=True)
class Wiki:
    names: Mapping[str, str]  # by `name_key`, every category that exists; a redirect gives its target
    parents: Mapping[str, Sequence[str]]

    def holds(self, category: str, own: Sequence[str]) -> bool:
        """Whether an entity with these categories is in it, or in a subcategory at any depth."""
        starts = (self.names.get(name_key(name), name) for name in own)
        return any(name == category for name, _ in reached(starts, self.parents))


def name_of(proposal: Proposal) -> str:
    return proposal["suggestions"][0]["name"]


def _proposal(group: Group, suggestions: Sequence[Mapping[str, Any]], wiki: Wiki) -> Proposal | None:
    """By the best name that would change anything."""
    marked = [
        {**one, "name": wiki.names.get(key, one["name"]), "exists": key in wiki.names}
        for one in suggestions
        for key in [name_key(one["name"])]
    ]
    for rank, best in enumerate(marked):
        members = zip(group["titles"], group["categories"])
        if titles := [title for title, own in members if not (best["exists"] and wiki.holds(best["name"], own))]:
            action = "add" if best["exists"] else "create"
            own = {"suggestions": marked[rank:], "action": action, "parent": group["parent"], "titles": titles}
            return {"set": group["set"], **own}
    return None


def _worth(proposal: Proposal) -> float:
    return proposal["suggestions"][0]["score"] * math.log(1 + len(proposal["titles"]))


def _with_members(declined: Sequence[Named], proposals: Iterable[Proposal]) -> Iterator[Named]:
    """A name that was declined without its members stands for those that it is, or was, proposed for."""
    bare = {wording(name) for name, titles in declined if not titles}
    yield from declined
    yield from ((name_of(one), one["titles"]) for one in proposals if bare and wording(name_of(one)) in bare)


def propose(
    named: Iterable[tuple[Group, Sequence[Mapping[str, Any]]]],
    wiki: Wiki,
    declined: Sequence[Named],
    earlier: Sequence[Proposal],
) -> tuple[list[Proposal], list[Dropped]]:
    """Proposals, best first, and the groups that gave none. `earlier` are the last run's."""
    found, dropped = [], []
    for group, suggestions in named:
        if proposal := _proposal(group, suggestions, wiki):
            found.append(proposal)
        else:
            dropped.append((group["set"], "its members have all its names already"))
    found.sort(key=lambda one: (-_worth(one), one["set"]))
    refused = Seen(_with_members(declined, [*earlier, *found]))
    before = Seen((name_of(one), one["titles"]) for one in earlier)
    seen, kept = Seen(), list[Proposal]()
    for one in found:
        name, titles = name_of(one), one["titles"]
        if refused.find(name, titles) is not None:
            dropped.append((one["set"], f"declined: {name}"))
        elif (place := seen.find(name, titles)) is not None:
            first = kept[place]
            if name == name_of(first) and 2 * one["suggestions"][0]["score"] > first["suggestions"][0]["score"]:
                first["titles"] = sorted({*first["titles"], *titles})
            dropped.append((one["set"], f"merged into another proposal: {name_of(first)}"))
        else:
            seen.add(name, titles)
            kept.append({**one, "new": before.find(name, titles) is None})
    return sorted(kept, key=lambda one: -_worth(one)), dropped
