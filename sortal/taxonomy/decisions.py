"""What a maintainer decided in a review page, and what his declined decisions keep away."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .likeness import NamedTitles
from .paths import path_key

ACCEPTED, DECLINED = VERDICTS = ("accepted", "declined")
CREATE, ADD, REMOVE = ACTIONS = ("create", "add", "remove")
# How much a declined decision turns down: a proposal under any name, one name for a set, or members for one name.
PROPOSAL, NAME, MEMBERS = SCOPES = ("proposal", "name", "members")


class Decision(NamedTuple):
    """A row of a saved file. It begins as `NamedTitles` does, and a list of names gives no more than the name."""

    name: str
    titles: Collection[str] = ()
    ids: Sequence[str] = ()  # one for each title, if the file has them; a title stands in for a missing id
    action: str | None = None
    parent: str | None = None
    scope: str | None = None

    @property
    def named_titles(self) -> NamedTitles:
        return NamedTitles(self.name, self.titles)

    def members(self) -> list[tuple[str, str]]:
        """List each member's id and title."""
        return list(zip(self.ids or self.titles, self.titles))


class DeclinedMemberships:
    """The categories that single items should not be offered, or should not be asked to leave."""

    def __init__(self, declined: Iterable[Decision]) -> None:
        self._for_everyone: set[tuple[bool, str]] = set()
        self._ids: dict[tuple[bool, str, str], set[str]] = {}  # by kind, name and title
        for decision in declined:
            change = (decision.action == REMOVE, path_key(decision.name))
            if not decision.titles:
                self._for_everyone.add(change)
            for identifier, title in decision.members():
                self._ids.setdefault((*change, title), set()).add(identifier)

    def has(self, name: str, title: str, identifier: str | None = None, is_removal: bool = False) -> bool:
        """Tell whether this change was declined for an item. Where both sides have ids, they must agree too."""
        change = (is_removal, path_key(name))
        ids = self._ids.get((*change, title), ())
        is_this_item = bool(ids) and (identifier in (None, title) or identifier in ids or title in ids)
        return is_this_item or change in self._for_everyone
