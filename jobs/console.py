"""What the terminal shows: messages and progress on standard error, results on standard output."""

import sys
import time
from collections.abc import Sequence

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def printable(text: str, width: int = 100) -> str:
    """Users' text on one line, free of terminal control codes."""
    line = "".join(char if char.isprintable() else " " for char in text[: width + 1])
    return line if len(line) <= width else line[: width - 1] + "…"


class Progress:
    """A bar with rate and time left in a terminal; elsewhere, a plain line now and then."""

    def __init__(self, label: str, total: int, unit: str) -> None:
        self.label, self.total, self.unit, self.done = label, total, unit, 0
        self.started = self.shown = time.monotonic()
        self.bar = tqdm(total=total, desc=label, unit=f" {unit}", disable=None, smoothing=0.1)

    def advance(self, count: int) -> None:
        self.done += count
        self.bar.update(count)
        now = time.monotonic()
        if self.bar.disable and (now - self.shown > 15 or self.done >= self.total):
            self.shown, rate = now, self.done / (now - self.started)
            left = tqdm.format_interval((self.total - self.done) / rate) if rate else "?"
            pace = f"{rate:,.1f} a second" if rate >= 1 else f"{60 * rate:.1f} a minute"
            say(f"{self.label}: {self.done:,} of {self.total:,} {self.unit}, {pace}, {left} left")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Text to the left, and numbers to the right with one decimal."""
    cells = [header, *([f"{c:.1f}" if isinstance(c, float) else printable(str(c), 60) for c in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    sides = ["<" if isinstance(cell, str) else ">" for cell in (rows[0] if rows else header)]
    for row in cells:
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths)).rstrip())
