"""Naming sets in this process, with no Ray."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from ..compute import Compute
from ..errors import InputError
from ..language import foreign_language
from ..models import ModelRef
from ..tables import records
from .entities import Entity, excerpt, from_records, name_key
from .folder import Card, resolve_generator
from .generator import Candidate, Generator
from .ranker import LearnedRanker
from .support import Suggestion as Ranked

LANGUAGE_MODEL = "openai-community/gpt2"


class Ranker(Protocol):
    def rank(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[Ranked]]: ...


@dataclass(frozen=True)
class Naming:
    """All that decides a set's names, and the two stages that follow from it."""

    method: str
    generator: ModelRef
    language_model: ModelRef | None
    compute: Compute
    batch_tokens: int | None = None

    @staticmethod
    def choose(
        model: str | os.PathLike[str] | None = None,
        method: str = "default",
        language_model: str = LANGUAGE_MODEL,
        device: str = "auto",
        precision: str = "auto",
    ) -> Naming:
        generator = resolve_generator(model, method)
        ranking = ModelRef.resolve(language_model) if method == "paper" else None
        return Naming(method, generator, ranking, Compute.choose(device, precision))

    @cached_property
    def card(self) -> Card:
        return Card.read(self.generator.fetch(weights=False), self.method)

    def fault(self, members: Sequence[Entity]) -> str | None:
        """Why the set cannot be named."""
        if not any(member["text"] for member in members):
            return "no member has any text"
        language = foreign_language(excerpt(members), self.card.languages)
        return language and f"the text is in {language}, which the model does not know: give --model one trained on it"

    def load_generator(self, threads: int = 0) -> Generator:
        return Generator(self.generator, self.method, self.compute, threads, self.batch_tokens)

    def load_ranker(self, threads: int = 0) -> Ranker:
        if self.language_model is None:
            return LearnedRanker(self.card.ranker)
        from .prompts import PromptRanker

        return PromptRanker(self.language_model, self.compute, threads, self.batch_tokens)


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
    def load(model: str | os.PathLike[str] | None = None, method: str = "default", **options: str) -> Suggester:
        """`model` is a folder from `sortal train` or a hub name. Options: language_model, device, precision."""
        return Suggester(Naming.choose(model, method, **options))

    def suggest(self, members: Any, top: int = 5, known: Iterable[str] | None = None) -> list[Suggestion]:
        """Names for one set, best first. Members are dicts or a table: `title`, `text` and perhaps `categories`."""
        return self.suggest_many([members], top, known)[0]

    def suggest_many(
        self, sets: Iterable[Any], top: int = 5, known: Iterable[str] | None = None
    ) -> list[list[Suggestion]]:
        """As `suggest` for each set, and faster."""
        cleaned = [from_records(records(members)) for members in sets]
        for index, members in enumerate(cleaned):
            if fault := self._naming.fault(members):
                raise InputError(f"set {index}: {fault}")
        keys = None if known is None else set(map(name_key, known))
        return [
            [Suggestion(**one, exists=None if keys is None else name_key(one["name"]) in keys) for one in ranked[:top]]
            for ranked in self._ranker.rank(cleaned, self._generator.candidates(cleaned))
        ]
