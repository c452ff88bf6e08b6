"""This machine's cache of converted and copied models. It is safe to delete."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from ..storage import StoragePath


def cache_folder() -> StoragePath:
    return StoragePath.at(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "sortal"


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """Give a folder in the cache. The first process to want it builds it, and the others wait."""
    folder = cache_folder() / name
    if not folder.is_folder():
        os.makedirs(folder.parent.path, exist_ok=True)
        with FileLock(f"{folder.path}.lock"):
            if not folder.is_folder():
                draft = folder.parent / f"{name}.partial"
                draft.remove()
                build(Path(draft.path))
                draft.move(folder)
    return Path(folder.path)
