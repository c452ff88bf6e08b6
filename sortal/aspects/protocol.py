"""The paper's few-shot protocol: K training and K validation examples for each class."""

import random
from collections.abc import Sequence

from .definitions import Example


def draw(pool: Sequence[Example], names: Sequence[str], shots: int, seed: int) -> tuple[list[Example], list[Example]]:
    """No example is drawn twice. Rare classes draw before common ones, and training before validation."""
    left = random.Random(seed).sample(list(pool), len(pool))
    rarest_first = sorted(names, key=lambda name: sum(name in example.labels for example in pool))
    drawn: tuple[list[Example], list[Example]] = ([], [])
    for part in drawn:
        for name in rarest_first:
            places = [i for i, example in enumerate(left) if name in example.labels][:shots]
            part += [left.pop(i) for i in reversed(places)]
    return drawn
