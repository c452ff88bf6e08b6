"""This machine's cache of converted and copied models. It is safe to delete."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from ..hashing import fingerprint
from ..storage import StoragePath


def cache_folder() -> StoragePath:
    return StoragePath.at(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "sortal"


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """Give a folder in the cache. The first process to find it missing or damaged builds it, and the others wait."""
    folder, checksum_file = cache_folder() / name, cache_folder() / f"{name}.checksum"

    def is_sound() -> bool:
        try:
            return checksum_file.read() == _checksum(folder)
        except FileNotFoundError:
            return False

    if not is_sound():
        os.makedirs(folder.parent.path, exist_ok=True)
        with FileLock(f"{folder.path}.lock"):
            if not is_sound():
                draft = folder.parent / f"{name}.partial"
                draft.remove()
                build(Path(draft.path))
                folder.remove()
                draft.move(folder)
                checksum_file.write(_checksum(folder))
    return Path(folder.path)


def _checksum(folder: StoragePath) -> bytes:
    return fingerprint({file.relative_to(folder): file.checksum() for file in folder.files()}).encode()
