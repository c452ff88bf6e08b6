"""Showing the steps and the losses that a training worker notes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from sortal.documents import Format
from sortal.naming.folder import Losses
from sortal.storage import StoragePath

from ..console import Progress, say
from .watching import watching


@dataclass(frozen=True)
class TrainingProgress:
    step: int
    history: list[Losses]


PROGRESS_FORMAT = Format(TrainingProgress)


def showing_progress(file: StoragePath, steps: int) -> AbstractContextManager[None]:
    return watching(file, PROGRESS_FORMAT, partial(_show, steps))


def _show(steps: int, notes: Iterator[TrainingProgress]) -> None:
    with Progress("train", steps, "steps") as bar:
        shown = 0
        for progress in notes:
            if progress.step > bar.done:
                bar.advance(progress.step - bar.done)
            for losses in progress.history[shown:]:
                validation = f", validation {losses.validation_loss:.3f}" if losses.validation_loss else ""
                say(f"step {losses.step}: loss {losses.loss:.3f}{validation}")
                shown += 1
