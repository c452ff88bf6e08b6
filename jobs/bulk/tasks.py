"""What the bulk path asks of whoever places its work."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

from .worker import Stage, StageFolders, Unit

Result = TypeVar("Result")


class Runner(Protocol):
    def width(self) -> int:
        """Count the tasks that can run at once."""

    def map(self, task: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> list[Result]:
        """Give `task(*arguments)` for each call. Arguments and results are small: rows stay in files."""

    def call(self, task: Callable[..., Result], *arguments: Any) -> Result:
        """Run one task, so that the driver need not hold its rows."""
        return self.map(task, [arguments])[0]

    def compute(self, stage: Stage, folders: StageFolders, units: Sequence[Unit]) -> Iterator[int]:
        """Commit each unit, and give its number of rows as it ends."""
