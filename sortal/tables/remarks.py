"""What a reader must tell the user, such as the rows that it skipped."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Remarks:
    """Counts each kind of remark, and keeps its first place. It stays small, so a task can return it."""

    counts: Counter[str] = field(default_factory=Counter)
    first_places: dict[str, str] = field(default_factory=dict)

    def add(self, what: str, place: str, count: int = 1) -> None:
        """Count something, such as "Skipped rows above the header"."""
        if count:
            self.counts[what] += count
            self.first_places.setdefault(what, place)

    @staticmethod
    def join(parts: Iterable[Remarks]) -> Remarks:
        """Add up the remarks of several readers."""
        joined = Remarks()
        for part in parts:
            for what, count in part.counts.items():
                joined.add(what, part.first_places[what], count)
        return joined

    def messages(self) -> list[str]:
        """Write one line for each kind."""
        return [
            f"{what}: {count:,} ({'such as ' if count > 1 else ''}{self.first_places[what]})."
            for what, count in self.counts.items()
        ]

    def log(self) -> None:
        """Give each message as a warning of the library."""
        for message in self.messages():
            logging.getLogger("sortal").warning(message)
