"""Training batches for the generator: each set is shown in varied ways, and never with its own name."""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...language.detection import detect_languages
from ...taxonomy.entities import Entity, NamedSet, canonical, excerpt, text_only, without_categories
from ...taxonomy.names import loose_key
from ..default.patterns import Patterns
from ..folder import GeneratorCard
from ..search.settings import Search

_SORTED_TOGETHER = 32  # batches, so that each holds inputs of like length


class Pair(NamedTuple):
    input_tokens: list[int]
    name_tokens: list[int]


@dataclass(frozen=True)
class Examples:
    """Named sets, as the tokens that a generator learns from."""

    count: int
    get: Callable[[int], NamedSet]
    hidden_keys: Collection[str]  # of the validation names
    card: GeneratorCard
    tokenizer: Any
    patterns: Patterns | None = None

    def shown(self, index: int) -> NamedSet:
        """Give a set as the model may see it: its members lack its name, and every validation name."""
        name, members = self.get(index)
        return NamedSet(name, without_categories(without_categories(members, {loose_key(name)}), self.hidden_keys))

    def languages(self) -> set[str]:
        """Find the main language of each of the first sets."""
        excerpts = (excerpt(self.get(index).members) for index in range(min(500, self.count)))
        return {language.code for text in excerpts for language in detect_languages(text)[:1]}

    def unvaried(self, most: int) -> list[Pair]:
        """Give sets as they are, for validation. Every other one has its members' categories."""
        sets = enumerate(map(self.shown, range(min(most, self.count))))
        return [self._pair(name, members if index % 2 else text_only(members)) for index, (name, members) in sets]

    def batches(self, size: int, steps: int, seed: str, skip: int = 0) -> Iterator[list[Pair]]:
        """Make one pass of `steps` batches, the same for the same seed, from batch `skip` on."""
        order = random.Random(seed).sample(range(self.count), self.count)
        for first in range(skip - skip % _SORTED_TOGETHER, steps, _SORTED_TOGETHER):
            rng = random.Random(f"{seed}/{first}")
            places = range(first * size, min(first + _SORTED_TOGETHER, steps) * size)
            pairs = [self._varied(order[place % self.count], rng) for place in places]
            batches = by_length(pairs, size)
            rng.shuffle(batches)
            yield from batches[max(0, skip - first) :]

    def _varied(self, index: int, rng: random.Random) -> Pair:
        """Show a digest's set as users' sets come: small, with a stray, in another order, or with no categories."""
        name, members = self.shown(index)
        if self.card.form.is_digest:
            chance = rng.random()
            if chance < 0.08 and len(members) > 4:
                members = rng.sample(members, rng.randint(2, 4))
            elif chance < 0.16 and len(members) > 3:
                stray = rng.choice(self.shown(rng.randrange(self.count)).members)
                members = canonical([*members, *without_categories([stray], {loose_key(name)})])
            elif chance < 0.6:  # another two members give their definitions
                members = rng.sample(members, len(members))
            if rng.random() < 0.5:
                members = text_only(members)
        return self._pair(name, members)

    def _pair(self, name: str, members: Sequence[Entity]) -> Pair:
        self.tokenizer.enable_truncation(self.card.input_tokens)
        input_tokens = self.tokenizer.encode(self.card.form.text(members, self.patterns, name)).ids
        self.tokenizer.enable_truncation(Search.max_tokens)
        return Pair(input_tokens, self.tokenizer.encode(f" {name}").ids)  # with the space, its words match the input's


def by_length(pairs: Sequence[Pair], size: int) -> list[list[Pair]]:
    """Cut pairs into batches, shortest first."""
    ordered = sorted(pairs, key=lambda pair: len(pair.input_tokens))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]
