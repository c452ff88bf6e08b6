"""From named groups to what a maintainer should do: create a category, or add members to one that exists."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, TypedDict

from ..language.english import content_words, stem, stems_of_name
from ..naming.records import RankedName
from ..taxonomy.decisions import ADD, CREATE, MEMBERS, NAME, PROPOSAL, REMOVE, Decision, DeclinedMemberships
from ..taxonomy.existing import ExistingCategories
from ..taxonomy.likeness import LikenessIndex, NamedTitles, RewordingIndex
from ..taxonomy.membership import MOST_SHARE, count_stems, evidence_for
from ..taxonomy.names import name_key
from .groups import Group

LEAST_MEMBERS = 3
APPLIED = "applied: "  # starts the reason of a filtered group, and is followed by the category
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
    declined: Sequence[Decision | NamedTitles],
    earlier: Sequence[NamedTitles],
    accepted: Sequence[NamedTitles] = (),
) -> tuple[list[Proposal], list[FilteredGroup]]:
    """Make proposals, best first, and list the groups that gave none. `earlier` are the last run's proposals.

    Once one of those, or of the `accepted` ones, has been applied, its members get no second category by another name.
    """
    decisions = [decision for entry in declined if (decision := Decision(*entry)).action != REMOVE]
    refusals, perhaps_applied = _Refusals.of(decisions), LikenessIndex([*earlier, *accepted])
    drafts, filtered = [], []
    for group, suggestions in named_groups:
        possible = _drafts(group, suggestions, existing)
        best = next(possible, None)
        if not best:
            filtered.append(FilteredGroup(group["set"], "its members have its names already, or do not bear them out"))
        elif applied := _applied_name(best, group, perhaps_applied, existing):
            filtered.append(FilteredGroup(group["set"], APPLIED + applied))
        elif draft := next(filter(None, map(refusals.applied_to, chain([best], possible))), None):
            drafts.append(draft)
        else:
            filtered.append(FilteredGroup(group["set"], f"declined: {best.name}"))
    drafts.sort(key=lambda draft: (-draft.worth, draft.set))

    proposed = [*earlier, *(draft.named_titles for draft in drafts)]
    refused = LikenessIndex(_with_members(_declined_proposals(decisions, drafts), proposed))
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
    other_names: list[str]  # after the first, with any that were declined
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
            action=ADD if best["exists"] else CREATE,
            parent=self.parent,
            titles=sorted(self.members),
            new=self.is_new,
            similar_to=self.similar_to,
        )


@dataclass(frozen=True)
class _Refusals:
    """The names and the members that were declined, short of whole proposals."""

    single_names: LikenessIndex  # declined on their own, so that the next name may be proposed
    all_names: LikenessIndex  # with those of declined proposals
    members: DeclinedMemberships

    @staticmethod
    def of(declined: Sequence[Decision]) -> _Refusals:
        return _Refusals(
            LikenessIndex(decision.named_titles for decision in declined if decision.scope == NAME),
            LikenessIndex(decision.named_titles for decision in declined if decision.scope != MEMBERS),
            DeclinedMemberships(decision for decision in declined if decision.scope == MEMBERS),
        )

    def applied_to(self, draft: _Draft) -> _Draft | None:
        """Give a draft without its declined members and other names, or None if its name or all its members are."""
        members = {title: stems for title, stems in draft.members.items() if not self.members.has(draft.name, title)}
        if not members or self.single_names.has_pair(draft.name, draft.members):
            return None
        best, *others = draft.suggestions
        others = [other for other in others if not self.all_names.has_pair(other["name"], draft.members)]
        return replace(draft, suggestions=[best, *others], members=members)


def _applied_name(draft: _Draft, group: Group, proposals: LikenessIndex, existing: ExistingCategories) -> str | None:
    """Find a proposal for nearly the same members as a category to create, which most of them have since been given."""
    if draft.suggestions[0]["exists"]:
        return None
    carried = [names for title, names in zip(group["titles"], group["categories"]) if title in draft.members]
    for category in filter(None, map(existing.find, proposals.names_for(draft.members))):
        if 2 * sum(existing.holds(category, names) for names in carried) > len(carried):
            return category
    return None


def _declined_proposals(declined: Sequence[Decision], drafts: Sequence[_Draft]) -> list[NamedTitles]:
    """Choose the decisions that decline a whole proposal.

    A row with no scope does, unless its members were offered its name only as one of their other names.
    """
    first_names = LikenessIndex(draft.named_titles for draft in drafts)
    other_names = LikenessIndex(NamedTitles(name, draft.members) for draft in drafts for name in draft.other_names)

    def is_whole(decision: Decision) -> bool:
        if decision.scope:
            return decision.scope == PROPOSAL
        return first_names.has_pair(*decision.named_titles) or not other_names.has_pair(*decision.named_titles)

    return [decision.named_titles for decision in declined if is_whole(decision)]


def _drafts(group: Group, suggestions: Sequence[RankedName], existing: ExistingCategories) -> Iterator[_Draft]:
    """Draft a proposal for each of a group's names that would change anything, the best first."""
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
            other_names = [other["name"] for other in names[rank + 1 :]]
            yield _Draft(group["set"], group["parent"], names[rank:], other_names, members)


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
