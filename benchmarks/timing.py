"""What the speed benchmarks share. A rate is rows a second, and there is one for each round."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from sortal.aspects.passages import passages
from sortal.jobs.experiment import Suite
from sortal.storage import Place
from sortal.tables import Table
from sortal.text import clean

ROUNDS = 3
Contest = tuple[str, str, list[float], list[float]]  # the path, its peer, and the rates of each


def column_rows(path: str, columns: list[str]) -> Iterator[list]:
    return (cells for _, cells in Table(Place.at(path), columns[0]).rows(columns))


def read_corpus(path: str) -> dict[str, dict]:
    fields = ["title", "text", "categories"]
    return {cells[0]: dict(zip(fields, cells)) for cells in column_rows(path, fields)}


def read_sets(path: str, corpus: dict[str, dict]) -> list[list[dict]]:
    return [[corpus[title] for title in titles] for (titles,) in column_rows(path, ["titles"])]


def distinct_sentences(suites: list[Suite]) -> list[str]:
    found = sorted({one for suite in suites for row in (*suite.pool, *suite.test) for one in passages(clean(row.text))})
    return random.Random(0).sample(found, len(found))


def write_jsonl(file: Path, rows: Iterable[dict]) -> Path:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def seconds(run: Callable[[], object]) -> float:
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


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
