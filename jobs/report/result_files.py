"""A run's published results, summed up by tasks that each hold one file at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import starmap
from typing import Any, TypeVar

from sortal.storage import StoragePath

Sum = TypeVar("Sum")
MapTasks = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], list[Any]]  # such as `Runner.map`

_MOST_TASKS = 16  # the driver holds one sum from each


def map_in_this_process(task: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> list[Any]:
    return list(starmap(task, calls))


@dataclass(frozen=True)
class ResultFiles:
    files: Sequence[StoragePath]
    map_tasks: MapTasks

    @staticmethod
    def in_folder(folder: StoragePath, map_tasks: MapTasks) -> ResultFiles:
        return ResultFiles([file for file in folder.files() if file.name.endswith(".parquet")], map_tasks)

    def sum(self, of_file: Callable[[StoragePath], Sum], add: Callable[[Sum, Sum], Sum]) -> Sum:
        """Add up `of_file` over all files. A sum must stay small, however many rows went into it."""
        tasks = min(len(self.files), _MOST_TASKS)
        calls = [(self.files[start::tasks], of_file, add) for start in range(tasks)]
        return reduce(add, self.map_tasks(_sum_files, calls))


def _sum_files(
    files: Sequence[StoragePath], of_file: Callable[[StoragePath], Sum], add: Callable[[Sum, Sum], Sum]
) -> Sum:
    return reduce(add, map(of_file, files))
