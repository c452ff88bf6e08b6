"""What the review page shows of names, proposals and placements: cards, each with one change to decide on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec

from sortal.hashing import digest

from ..runs.record import Run
from .page import render


class _Shown(msgspec.Struct, omit_defaults=True):
    """A record for the page's script. Defaults are left out, which keeps the page small."""


class Name(_Shown):
    name: str
    score: float | None = None
    exists: bool = False
    evidence: dict[str, list[str]] = {}  # by what the page calls it


class Card(_Shown):
    """A category for some members. The first name is the proposed one."""

    names: list[Name]
    titles: list[str]
    ids: list[str] = []  # one for each title, unless none has any
    set: str | None = None
    parent: str | None = None
    similar_to: str | None = None
    is_new: bool = False
    is_removal: bool = False
    key: str = ""  # under which the browser keeps the decision


class Group(_Shown):
    """Cards that are shown together: those of one item, or a single set's."""

    cards: list[Card]
    categories: list[str] = []  # that the item has now


def review_page(template: str, run: Run, sections: dict[str, Sequence[Group]], **shown: Any) -> str:
    """Give a review page. `sections` has the groups by the id of the element that the template has for them.

    A decision is kept for as long as the card has the same name and members, so none covers what was never seen.
    """
    for card in (card for groups in sections.values() for group in groups for card in group.cards):
        content = [card.is_removal, card.names[0].name, card.set, card.titles, card.ids]
        card.key = digest(msgspec.json.encode(content).decode())[:8].hex()
    return render(template, run, sections=sections, page_data=msgspec.to_builtins(sections), **shown)
