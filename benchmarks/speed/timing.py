"""What the speed benchmarks share. A rate is rows a second, and there is one for each round."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import psutil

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


def seconds_and_memory(*arguments: object) -> tuple[float, int]:
    """Run a module. Gives the seconds, and the peak memory in MB of all its processes."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired, psutil.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss - one.memory_info().shared for one in family))
                process.wait(0.5)
    if process.returncode:
        raise SystemExit("the command failed")
    return time.perf_counter() - began, round(peak / 1e6)
