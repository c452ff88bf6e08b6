"""From accepted decisions to the changes that they ask of a wiki or a catalogue."""

from collections.abc import Iterable
from typing import NamedTuple

from ..errors import InputError
from .decisions import ADD, CREATE, REMOVE, Decision
from .paths import path_key


class Change(NamedTuple):
    """A category to create, or an item to add to one or to remove from one."""

    id: str  # empty, as `item` is, for a category to create
    item: str
    action: str
    category: str
    parent: str  # of a new category; may be empty


def changes_for(accepted: Iterable[Decision]) -> list[Change]:
    """List each change once, in the order to apply them: new categories, additions, and then removals."""
    found: dict[str, dict[tuple[str, ...], Change]] = {CREATE: {}, ADD: {}, REMOVE: {}}
    spellings: dict[str, str] = {}
    for decision in accepted:
        key = path_key(decision.name)
        category = spellings.setdefault(key, decision.name)
        parent = (decision.parent or "") if decision.action == CREATE else ""
        if parent and path_key(parent) == key:
            raise InputError(f"{category!r} is its own parent: edit the name or the parent, and save again")
        if decision.action == CREATE:
            found[CREATE].setdefault((key, path_key(parent)), Change("", "", CREATE, category, parent))
        action = REMOVE if decision.action == REMOVE else ADD
        for identifier, title in decision.members():
            found[action].setdefault((key, identifier, title), Change(identifier, title, action, category, parent))
    for membership, removal in found[REMOVE].items():
        if membership in found[ADD]:
            raise InputError(
                f"{removal.item!r} is to be both added to and removed from {removal.category!r}: "
                "give only the decisions that are not yet applied"
            )
    return [change for of_action in found.values() for change in of_action.values()]
