"""Showing, on the driver, the steps and the losses that a training worker notes in a file."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from sortal.documents import Format
from sortal.naming.folder import Losses
from sortal.storage import StoragePath

from ..console import Progress, say


@dataclass(frozen=True)
class TrainingProgress:
    step: int
    history: list[Losses]


PROGRESS_FORMAT = Format(TrainingProgress)


@contextlib.contextmanager
def showing_progress(file: StoragePath, steps: int) -> Iterator[None]:
    is_over = threading.Event()
    watcher = threading.Thread(target=_watch, args=(file, steps, is_over), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()


def _watch(file: StoragePath, steps: int, is_over: threading.Event) -> None:
    with Progress("train", steps, "steps") as bar:
        shown, is_last_look = 0, False
        while not is_last_look:
            is_last_look = is_over.wait(1)
            progress = PROGRESS_FORMAT.read(file) if file.is_file() else TrainingProgress(0, [])
            if progress.step > bar.done:
                bar.advance(progress.step - bar.done)
            for losses in progress.history[shown:]:
                validation = f", validation {losses.validation_loss:.3f}" if losses.validation_loss else ""
                say(f"step {losses.step}: loss {losses.loss:.3f}{validation}")
                shown += 1
