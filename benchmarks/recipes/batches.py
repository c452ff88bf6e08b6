"""Drawing batches for training an opinion encoder. Each is of one domain, whose aspects are worded anew."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sortal.aspects.default.sentiment import COMPLAINT, NEITHER, PRAISE

from .domains import Domain, Labelled, Wordings, joint_sentiment

ABSENT = -1
_TONES = {"positive": PRAISE, "negative": COMPLAINT, "neutral": NEITHER, "mixed": NEITHER, None: ABSENT}
_TOKENS = 550  # of reviews, in a batch


@dataclass(frozen=True)
class Batch:
    domain: str
    items: list[Labelled]
    queries: list[str]
    tones: list[list[int]]  # (items, queries)
    overall_tones: list[int]


def batches(domains: list[Domain], shares: list[float], count_tokens: Callable[[str], int]) -> Iterator[Batch]:
    """Go on for ever, in the same order each time. A domain's items are all used before any is used again."""
    draw, waiting = random.Random(0), {domain.name: [] for domain in domains}
    while True:
        [domain] = draw.choices(domains, shares)
        items, tokens = [], 0
        while tokens < _TOKENS:
            waiting[domain.name] = waiting[domain.name] or draw.sample(domain.items, len(domain.items))
            items.append(waiting[domain.name].pop())
            tokens += sum(map(count_tokens, items[-1].passages))
        groups = _aspect_groups(list(domain.wordings), draw)
        queries = [_query([domain.wordings[name] for name in group], draw) for group in groups]
        tones = [[_tone(item, group) for group in groups] for item in items]
        yield Batch(domain.name, items, queries, tones, [_TONES[item.overall] for item in items])


def _aspect_groups(names: list[str], draw: random.Random) -> list[list[str]]:
    """Vary the list as users' lists vary: some have only a few aspects, and some join two into one."""
    chosen = draw.sample(names, draw.randint(1, len(names)) if draw.random() < 0.2 else len(names))
    if len(chosen) > 5 and draw.random() < 0.15:
        return [chosen[:2], *([name] for name in chosen[2:])]
    return [[name] for name in chosen]


def _query(group: list[Wordings], draw: random.Random) -> str:
    """Word an aspect as a name, as a description or, most often, as both."""
    name = " and ".join(draw.choice([wordings.names[0], *wordings.names]) for wordings in group)
    description = "; ".join(_description(wordings, draw) for wordings in group)
    return draw.choices([name, description, f"{name}: {description}"], [25, 10, 65])[0]


def _description(wordings: Wordings, draw: random.Random) -> str:
    if len(wordings.targets) > 3 and draw.random() < 0.25:
        return ", ".join(draw.sample(wordings.targets, draw.randint(2, 4)))
    return draw.choice(wordings.descriptions)


def _tone(item: Labelled, group: list[str]) -> int:
    return _TONES[joint_sentiment([item.sentiment[name] for name in group if name in item.sentiment])]
