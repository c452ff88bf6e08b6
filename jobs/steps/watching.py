"""Showing, on the driver, the progress that a worker notes in a file."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from sortal.documents import Format, Record
from sortal.storage import StoragePath


@contextlib.contextmanager
def watching(file: StoragePath, notes: Format[Record], show: Callable[[Iterator[Record]], None]) -> Iterator[None]:
    """Run `show` in a thread, on the file's note as it is each second, and once more at the end."""
    is_over = threading.Event()

    def looks() -> Iterator[Record]:
        is_last_look = False
        while not is_last_look:
            is_last_look = is_over.wait(1)
            if file.is_file():
                yield notes.read(file)

    watcher = threading.Thread(target=show, args=(looks(),), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
