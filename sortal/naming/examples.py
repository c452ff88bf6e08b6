"""Training batches for the generator: each set is shown in varied ways, and never with its own name."""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..language import language_codes
from .entities import Entity, canonical, excerpt, name_key, without
from .folder import Card, model_input
from .patterns import Patterns

NamedSet = tuple[str, list[Entity]]
Pair = tuple[list[int], list[int]]  # input and target tokens

NAME_TOKENS = 24
_WINDOW = 32  # batches that are sorted by length together


def text_only(members: Sequence[Entity]) -> list[Entity]:
    return [{**member, "categories": []} for member in members]


@dataclass(frozen=True)
class Examples:
    count: int
    get: Callable[[int], NamedSet]
    hidden: Collection[str]  # keys of the validation names
    card: Card
    tokenizer: Any
    patterns: Patterns | None = None

    def shown(self, index: int) -> NamedSet:
        name, members = self.get(index)
        own = {name_key(name)}
        return name, without(without(members, own), self.hidden)

    def languages(self) -> set[str]:
        return {code for i in range(min(500, self.count)) for code in language_codes(excerpt(self.get(i)[1]))[:1]}

    def pair(self, name: str, members: Sequence[Entity]) -> Pair:
        self.tokenizer.enable_truncation(self.card.input_tokens)
        source = self.tokenizer.encode(model_input(members, self.card.input, self.patterns, name)).ids
        self.tokenizer.enable_truncation(NAME_TOKENS)
        return source, self.tokenizer.encode(f" {name}").ids  # with the space, words match their tokens in the input

    def plain(self, most: int) -> list[Pair]:
        """Sets as they are, for validation: every other one has its members' categories."""
        shown = map(self.shown, range(min(most, self.count)))
        return [self.pair(name, members if i % 2 else text_only(members)) for i, (name, members) in enumerate(shown)]

    def batches(self, size: int, steps: int, seed: str, skip: int = 0) -> Iterator[list[Pair]]:
        """One pass of `steps` batches, the same for the same seed, from batch `skip` on."""
        order = random.Random(seed).sample(range(self.count), self.count)
        for first in range(skip - skip % _WINDOW, steps, _WINDOW):
            rng = random.Random(f"{seed}/{first}")
            places = range(first * size, min(first + _WINDOW, steps) * size)
            pairs = sorted((self._varied(order[i % self.count], rng) for i in places), key=lambda pair: len(pair[0]))
            window = [pairs[i : i + size] for i in range(0, len(pairs), size)]
            rng.shuffle(window)
            yield from window[max(0, skip - first) :]

    def _varied(self, index: int, rng: random.Random) -> Pair:
        name, members = self.shown(index)
        if self.card.input == "digest":
            chance = rng.random()
            if chance < 0.08 and len(members) > 4:
                members = rng.sample(members, rng.randint(2, 4))
            elif chance < 0.16 and len(members) > 3:
                stray = rng.choice(self.shown(rng.randrange(self.count))[1])
                members = canonical([*members, *without([stray], {name_key(name)})])
            elif chance < 0.6:  # another two members give their definitions
                members = rng.sample(members, len(members))
            if rng.random() < 0.5:
                members = text_only(members)
        return self.pair(name, members)
