"""Downloading models from the Hugging Face hub."""

import contextlib
import sys
from functools import partial
from pathlib import Path

from ..errors import InputError, OutageError
from ..retrying import with_retries
from .cache import cache_folder

_SMALL_FILES = ["*.json", "*.txt", "*.model", "patterns.parquet"]
FILES_OF_PART = {
    "settings": _SMALL_FILES,
    "weights": [*_SMALL_FILES, "model*.safetensors", "adapter.safetensors"],
    "description": ["README.md", "config_sentence_transformers.json", "?_Pooling/config.json"],
}


def download(repository: str, revision: str | None, part: str) -> Path:
    """Give a model's folder on this machine, which is named after its commit. A pinned model needs no network twice."""
    note = cache_folder() / "downloaded" / f"{repository}@{revision}-{part}"
    if note.is_file() and (known := Path(note.read().decode())).is_dir():
        return known
    folder = with_retries(partial(_download_once, repository, revision, part))
    if revision == folder.name:
        note.write(bytes(folder))
    return folder


def _download_once(repository: str, revision: str | None, part: str) -> Path:
    import httpx2
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    wanted, left_out = FILES_OF_PART[part], None if part == "description" else "*/*"
    try:
        with contextlib.nullcontext() if part == "weights" and sys.stderr.isatty() else disable_progress_bars():
            return Path(
                snapshot_download(repository, revision=revision, allow_patterns=wanted, ignore_patterns=left_out)
            )
    except (OSError, ValueError, httpx2.HTTPError) as error:
        if fault := _passing_fault(error):
            raise OutageError(f"the model hub is unavailable ({fault}), so {repository} cannot be downloaded") from None
        if getattr(error, "errno", None):  # this machine's own fault, such as a full disk
            raise
        cause = type(error.__cause__ or error).__name__
        raise InputError(
            f"unknown model {repository!r}: no such folder, and the hub did not give it ({cause})"
        ) from None


def _passing_fault(error: BaseException | None) -> str | None:
    """Describe the network fault or the overload behind an error, if there is one."""
    import httpx2

    while error:
        status = getattr(getattr(error, "response", None), "status_code", 0)
        if status in (408, 429) or status >= 500:
            return f"HTTP {status}"
        if isinstance(error, httpx2.TransportError):
            return type(error).__name__
        error = error.__cause__
    return None
