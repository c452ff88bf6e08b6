"""From named groups to what a maintainer should do: create a category, or add members to one that exists."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..naming.entities import name_key
from ..naming.support import content_words, evidence_for, stem, stems_of_name
from ..wikipedia.tree import reached
from .groups import Group
from .overlap import Seen, wording

LEAST_MEMBERS = 3
Proposal = dict[str, Any]  # set, suggestions, action, parent, titles, new
Dropped = tuple[str, str]  # a group's id, and why
Named = tuple[str, Collection[str]]  # a name, and its members if they are known


@dataclass(frozen=True)
class Wiki:
    names: Mapping[str, str]  # by `name_key`, every category that exists; a redirect gives its target
    parents: Mapping[str, Sequence[str]]

    @cached_property
    def _by_wording(self) -> dict[frozenset[str], str]:
        return {wording(name): name for name in sorted(self.names.values())}

    def existing(self, name: str) -> str | None:
        """The category of this name or, failing that, of the same words: "Saturn moons" is "Moons of Saturn"."""
        return self.names.get(name_key(name)) or self._by_wording.get(wording(name))

    def holds(self, category: str, own: Sequence[str]) -> bool:
        """Whether an entity with these categories is in it, or in a subcategory at any depth."""
        starts = (self.names.get(name_key(name), name) for name in own)
        return any(name == category for name, _ in reached(starts, self.parents))


def name_of(proposal: Proposal) -> str:
    return proposal["suggestions"][0]["name"]


def _fitting(name: str, stems: Mapping[str, set[str]]) -> dict[str, set[str]]:
    """The members that show what most others do, and each place, name or year in the name that a few do."""
    counts = Counter(one for own in stems.values() for one in own)
    needed = {one for one in stems_of_name(name) if counts[one] >= 0.7 * len(stems)}
    needed |= {one for one in _specific(name) if counts[one] >= LEAST_MEMBERS}
    return {title: own for title, own in stems.items() if needed <= own}


def _specific(name: str) -> set[str]:
    return {stem(word) for word in content_words(name)[1:] if not word.islower() and len(word) > 2}


def _proposal(group: Group, suggestions: Sequence[Mapping[str, Any]], wiki: Wiki) -> Proposal | None:
    """By the best name that would change anything. `members` holds the stems of the names that each one shows."""
    marked = [
        {**one, "name": existing or one["name"], "exists": bool(existing)}
        for one in suggestions
        for existing in [wiki.existing(one["name"])]
    ]
    named = set[str]().union(*(stems_of_name(one["name"]) for one in marked))
    categories = dict(zip(group["titles"], group["categories"]))
    stems = {
        title: named & {*map(stem, words)}.union(*map(stems_of_name, [title, *categories[title]]))
        for title, words in zip(group["titles"], group["words"])
    }
    for rank, best in enumerate(marked):
        members = _fitting(best["name"], stems)
        if len(members) < LEAST_MEMBERS:
            continue
        if best["exists"]:
            members = {title: own for title, own in members.items() if not wiki.holds(best["name"], categories[title])}
        if members:
            action = "add" if best["exists"] else "create"
            own = {"suggestions": marked[rank:], "action": action, "parent": group["parent"], "members": members}
            return {"set": group["set"], **own, "titles": sorted(members)}
    return None


def _shown_by_all(proposal: Proposal) -> frozenset[str]:
    return stems_of_name(name_of(proposal)).intersection(*proposal["members"].values())


def _worth(proposal: Proposal) -> float:
    """A place, name or year that the members do not show may be implied, but is more often made up."""
    unseen = _specific(name_of(proposal)) - _shown_by_all(proposal)
    return proposal["suggestions"][0]["score"] * math.log(1 + len(proposal["titles"])) / (3 if unseen else 1)


def _merge(first: Proposal, other: Proposal) -> None:
    """Take the members that show all the name's words that the first's all do."""
    common = _shown_by_all(first)
    first["members"] |= {title: own for title, own in other["members"].items() if common <= own}
    first["titles"] = sorted(first["members"])


def _finished(proposal: Proposal) -> Proposal:
    """With the first name's evidence counted over the members as they are now."""
    members, (best, *others) = proposal.pop("members"), proposal["suggestions"]
    evidence = evidence_for(best["name"], Counter(one for own in members.values() for one in own), len(members))
    return {**proposal, "suggestions": [{**best, "evidence": evidence, "misfits": []}, *others]}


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
            dropped.append((group["set"], "its members have its names already, or do not bear them out"))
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
                _merge(first, one)
            dropped.append((one["set"], f"merged into another proposal: {name_of(first)}"))
        else:
            seen.add(name, titles)
            kept.append({**one, "new": before.find(name, titles) is None})
    return [_finished(one) for one in sorted(kept, key=_worth, reverse=True)], dropped
