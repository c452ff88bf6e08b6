"""The file that a command's `--to` names."""

import os
from collections.abc import Collection
from pathlib import Path

from sortal.errors import InputError
from sortal.storage import StoragePath, without_secrets


def format_by_ending(location: str | None, formats: Collection[str]) -> str | None:
    """Give the format that a file's name ends in, if it is one of these."""
    ending = Path(without_secrets(str(location or ""))).suffix.lower().removeprefix(".")
    return ending if ending in formats else None


def require_plain_file(target: StoragePath) -> None:
    """Refuse a folder or a device, since the file is replaced in one move."""
    if target.is_folder() or (not target.scheme and os.path.exists(target.path) and not os.path.isfile(target.path)):
        raise InputError(f"--to {target} is not a plain file: give the name of a file to write")
