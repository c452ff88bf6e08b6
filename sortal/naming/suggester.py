"""Naming sets in this process, with no Ray."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..storage import Location, StoragePath
from ..tables import records
from ..taxonomy.entities import from_records
from ..taxonomy.names import name_key
from .methods import DEFAULT_METHOD, TOP, Naming


@dataclass(frozen=True)
class Suggestion:
    name: str
    score: float  # with the default method, the chance that this is the very name that the wiki would use
    exists: bool | None  # None when no known names were given
    evidence: list[str]  # for each word of the name, how many members show it
    misfits: list[str]  # members that lack most of what the others show

    def __repr__(self) -> str:
        return f"<{self.name}: {self.score:.2f}{', exists' if self.exists else ''}>"


class Suggester:
    """Names the category that a set of entities shares."""

    def __init__(self, naming: Naming) -> None:
        self._naming = naming
        self._generator, self._ranker = naming.load_generator(), naming.load_ranker()

    @staticmethod
    def load(model: Location | None = None, method: str = DEFAULT_METHOD, **options: str) -> Suggester:
        """Load a folder from `sortal train`, a hub model, or by default the packaged one.

        The options are `language_model`, `device` and `precision`.
        """
        return Suggester(Naming.choose(model, method, **options))

    def suggest(self, members: Any, top: int = TOP, known: Iterable[str] | None = None) -> list[Suggestion]:
        """Name one set, best first. Members are dicts or a table, with `title`, `text` and perhaps `categories`.

        `known` holds the names that exist already: the names themselves, not the path of a file.
        """
        return self.suggest_many([members], top, known)[0]

    def suggest_many(
        self, sets: Iterable[Any], top: int = TOP, known: Iterable[str] | None = None
    ) -> list[list[Suggestion]]:
        """Name each of many sets, which is faster than one at a time."""
        cleaned = [from_records(records(members)) for members in sets]
        for index, members in enumerate(cleaned):
            if fault := self._naming.fault(members):
                raise InputError(f"set {index}: {fault}")
        known_keys = None if known is None else _keys_of(known)

        def exists(name: str) -> bool | None:
            return None if known_keys is None else name_key(name) in known_keys

        rankings = self._ranker.rank(cleaned, self._generator.candidates(cleaned))
        return [[Suggestion(**ranked, exists=exists(ranked["name"])) for ranked in names[:top]] for names in rankings]


def _keys_of(known: Iterable[str]) -> set[str]:
    """Give the keys of the known names. A path or a table is refused: it would be read as letters or as columns."""
    if isinstance(known, str | bytes | os.PathLike | StoragePath):
        raise InputError(
            "known takes a list of names, not a path or one string: give [name], "
            'or for a file, Path(file).read_text("utf-8-sig").splitlines()'
        )
    if hasattr(known, "columns"):
        raise InputError("known takes a list of names, not a table: give one column, as a list")
    keys = set()
    for name in known:
        if not isinstance(name, str):
            raise InputError(f"known takes names as strings, and holds a value of type {type(name).__name__}")
        keys.add(name_key(name.removeprefix("Category:")))
    return keys
