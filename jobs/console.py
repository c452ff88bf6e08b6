"""What the terminal shows: messages and progress on standard error, results on standard output."""

import sys
import time
from collections.abc import Sequence

from tqdm import tqdm

_SECONDS_BETWEEN_LINES = 15


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def printable(text: str, width: int = 100) -> str:
    """Put users' text on one line, free of terminal control codes."""
    line = "".join(character if character.isprintable() else " " for character in text[: width + 1])
    return line if len(line) <= width else line[: width - 1] + "…"


class Progress:
    """A bar with the rate and the time left in a terminal. Elsewhere, a plain line now and then."""

    def __init__(self, label: str, total: int, unit: str) -> None:
        self.label, self.total, self.unit, self.done = label, total, unit, 0
        self.started = self.last_shown = time.monotonic()
        self.bar = tqdm(total=total, desc=label, unit=f" {unit}", disable=None, smoothing=0.1)

    def advance(self, count: int) -> None:
        self.done += count
        self.bar.update(count)
        now = time.monotonic()
        if self.bar.disable and (now - self.last_shown > _SECONDS_BETWEEN_LINES or self.done >= self.total):
            self.last_shown, rate = now, self.done / (now - self.started)
            left = tqdm.format_interval((self.total - self.done) / rate) if rate else "?"
            pace = f"{rate:,.1f} a second" if rate >= 1 else f"{60 * rate:.1f} a minute"
            say(f"{self.label}: {self.done:,} of {self.total:,} {self.unit}, {pace}, {left} left")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print text to the left, and numbers to the right with one decimal."""

    def written(cell: object) -> str:
        return f"{cell:.1f}" if isinstance(cell, float) else printable(str(cell), 60)

    lines = [header, *(list(map(written, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    sides = ["<" if isinstance(cell, str) else ">" for cell in (rows[0] if rows else header)]
    for line in lines:
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths)).rstrip())
