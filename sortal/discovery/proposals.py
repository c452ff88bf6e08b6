"""From named groups to what a maintainer should do: create a category, or add members to one that exists."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from ..language.english import content_words, stem, stems_of_name
from ..naming.records import RankedName
from ..taxonomy.existing import ExistingCategories
from ..taxonomy.likeness import LikenessIndex, NamedTitles, RewordingIndex
from ..taxonomy.membership import MOST_SHARE, count_stems, evidence_for
from ..taxonomy.names import name_key
from .groups import Group

LEAST_MEMBERS = 3
_UNSUPPORTED_PENALTY = 3  # divides the worth of a name with a place, a proper name or a year that members do not show

Stems = dict[str, set[str]]  # by a member's title, the stems of the suggested names that it shows


class ProposedName(RankedName):
    exists: bool


class Proposal(TypedDict):
    """A row of the results."""

    set: str
    suggestions: list[ProposedName]  # the first is the proposed name
    action: str
    parent: str | None
    titles: list[str]
    new: bool
    similar_to: str | None  # a category, or another proposal, that the name to create seems to reword


class FilteredGroup(NamedTuple):
    """A group that was named and gave no proposal. Nothing went wrong with it."""

    set: str
    reason: str


def name_of(proposal: Proposal) -> str:
    return proposal["suggestions"][0]["name"]


def propose(
    named_groups: Iterable[tuple[Group, Sequence[RankedName]]],
    existing: ExistingCategories,
    declined: Sequence[NamedTitles],
    earlier: Sequence[NamedTitles],
) -> tuple[list[Proposal], list[FilteredGroup]]:
    """Make proposals, best first, and list the groups that gave none. `earlier` are the last run's proposals."""
    drafts, filtered = [], []
    for group, suggestions in named_groups:
        if draft := _draft(group, suggestions, existing):
            drafts.append(draft)
        else:
            filtered.append(FilteredGroup(group["set"], "its members have its names already, or do not bear them out"))
    drafts.sort(key=lambda draft: (-draft.worth, draft.set))

    refused = LikenessIndex(_with_members(declined, [*earlier, *(draft.named_titles for draft in drafts)]))
    before, seen = LikenessIndex(earlier), LikenessIndex()
    kept: list[_Draft] = []
    kept_names = RewordingIndex()
    for draft in drafts:
        if refused.find(*draft.named_titles) is not None:
            filtered.append(FilteredGroup(draft.set, f"declined: {draft.name}"))
        elif (number := seen.find(*draft.named_titles)) is not None:
            kept[number].absorb(draft)
            filtered.append(FilteredGroup(draft.set, f"merged into another proposal: {kept[number].name}"))
        else:
            seen.add(*draft.named_titles)
            draft.is_new = before.find(*draft.named_titles) is None
            if not draft.suggestions[0]["exists"]:
                draft.similar_to = existing.similar_to(draft.name) or kept_names.find(draft.name)
            kept_names.add(draft.name)
            kept.append(draft)
    return [draft.finished() for draft in sorted(kept, key=lambda draft: draft.worth, reverse=True)], filtered


@dataclass
class _Draft:
    """A proposal while others may still be merged into it."""

    set: str
    parent: str | None
    suggestions: list[ProposedName]
    members: Stems
    is_new: bool = True
    similar_to: str | None = None

    @property
    def name(self) -> str:
        return self.suggestions[0]["name"]

    @property
    def score(self) -> float:
        return self.suggestions[0]["score"]

    @property
    def named_titles(self) -> NamedTitles:
        return NamedTitles(self.name, sorted(self.members))

    @property
    def shown_by_all(self) -> frozenset[str]:
        return stems_of_name(self.name).intersection(*self.members.values())

    @property
    def worth(self) -> float:
        """Its rank. A specific word that the members do not show may be implied, but is more often made up."""
        penalty = _UNSUPPORTED_PENALTY if _specific_stems(self.name) - self.shown_by_all else 1
        return self.score * math.log(1 + len(self.members)) / penalty

    def absorb(self, other: _Draft) -> None:
        """Take the members of a fairly sure draft of the same name that show all that its own members do."""
        if name_key(other.name) == name_key(self.name) and 2 * other.score > self.score:
            needed = self.shown_by_all
            self.members |= {title: stems for title, stems in other.members.items() if needed <= stems}

    def finished(self) -> Proposal:
        """Give the proposal, with its name's evidence counted over the members as they are now."""
        best, *others = self.suggestions
        evidence = evidence_for(self.name, count_stems(self.members.values()), len(self.members))
        return Proposal(
            set=self.set,
            suggestions=[{**best, "evidence": evidence, "misfits": []}, *others],
            action="add" if best["exists"] else "create",
            parent=self.parent,
            titles=sorted(self.members),
            new=self.is_new,
            similar_to=self.similar_to,
        )


def _draft(group: Group, suggestions: Sequence[RankedName], existing: ExistingCategories) -> _Draft | None:
    """Draft a proposal for the best of a group's names that would change anything."""
    names: list[ProposedName] = []
    for suggestion in suggestions:
        category = existing.find(suggestion["name"])
        names.append({**suggestion, "name": category or suggestion["name"], "exists": bool(category)})
    in_names = set[str]().union(*(stems_of_name(name["name"]) for name in names))
    carried = dict(zip(group["titles"], group["categories"]))
    stems = {
        title: in_names & {*map(stem, words)}.union(*map(stems_of_name, [title, *carried[title]]))
        for title, words in zip(group["titles"], group["words"])
    }
    for rank, name in enumerate(names):
        members = _fitting_members(name["name"], stems)
        if len(members) < LEAST_MEMBERS:
            continue
        if name["exists"]:
            members = {title: members[title] for title in members if not existing.holds(name["name"], carried[title])}
        if members:
            return _Draft(group["set"], group["parent"], names[rank:], members)
    return None


def _fitting_members(name: str, members: Mapping[str, set[str]]) -> Stems:
    """Keep the members that show what most others do, and each specific word of the name that a few do."""
    counts = count_stems(members.values())
    needed = {word_stem for word_stem in stems_of_name(name) if counts[word_stem] >= MOST_SHARE * len(members)}
    needed |= {word_stem for word_stem in _specific_stems(name) if counts[word_stem] >= LEAST_MEMBERS}
    return {title: stems for title, stems in members.items() if needed <= stems}


def _specific_stems(name: str) -> set[str]:
    """Find the places, proper names and years in a name, after its first word."""
    return {stem(word) for word in content_words(name)[1:] if not word.islower() and len(word) > 2}


def _with_members(declined: Sequence[NamedTitles], proposals: Iterable[NamedTitles]) -> Iterator[NamedTitles]:
    """Let a name that was declined without its members stand for those that it is, or was, proposed for."""
    bare = {name_key(name) for name, titles in declined if not titles}
    yield from declined
    yield from (proposal for proposal in proposals if bare and name_key(proposal.name) in bare)
