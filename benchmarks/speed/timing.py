"""What the speed benchmarks share. A rate is rows a second, and there is one for each round."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial

from ..stock import seconds

ROUNDS = 3
Contest = tuple[str, str, list[float], list[float]]  # the path, its peer, and the rates of each


def rates(run: Callable[[Sequence], object], rows: Sequence, size: int) -> list[float]:
    """Each round has rows of its own."""
    run(rows[-1:])  # warms up
    size = min(size, len(rows) // ROUNDS)
    parts = [rows[start : start + size] for start in range(0, size * ROUNDS, size)]
    return [len(part) / seconds(partial(run, part)) for part in parts]


def at_best_batch(run: Callable[..., object], rows: Sequence, sizes: Sequence[int]) -> Callable[[Sequence], object]:
    """`run` with the fastest `batch_size`, as tried on the last rows."""
    run(rows[-1:], batch_size=1)
    tries = [partial(run, batch_size=size) for size in sizes]
    return min(tries, key=lambda one: seconds(partial(one, rows[-2 * max(sizes) :])))


def python(*arguments: object) -> float:
    """The seconds that a whole process takes."""
    command = [sys.executable, *map(str, arguments)]
    return seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))
