"""Ending tidily when a job is terminated, and clearing up after jobs that were killed."""

import contextlib
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

TEMPORARY = Path("/tmp")  # short, for Ray's socket paths
_LOCK_FILE, _LOCKED_FILE = "owner.lock", "locked"


@contextlib.contextmanager
def terminating_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM, which schedulers and `ray job stop` send, as Ctrl-C. Only the main thread gets signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """Give a folder that is removed afterwards. It is locked meanwhile, so one with no lock is a dead job's."""
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix="sortal-", dir=TEMPORARY))
    try:
        with FileLock(folder / _LOCK_FILE):
            (folder / _LOCKED_FILE).touch()
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned() -> None:
    for folder in TEMPORARY.glob("sortal-*"):
        with contextlib.suppress(OSError):  # which a lock that is held raises too
            if folder.lstat().st_uid == os.getuid() and (folder / _LOCKED_FILE).is_file():
                with FileLock(folder / _LOCK_FILE, blocking=False):
                    shutil.rmtree(folder)
