"""Finding models, on the Hugging Face hub or in a folder, and loading them without pickles."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from .compute import Compute
from .errors import InputError
from .storage import Place, cache_folder

_SMALL_FILES = ["*.json", "*.txt", "*.model", "patterns.parquet"]
_WEIGHTS = ["model*.safetensors", "adapter.safetensors"]
PACKAGED = Path(__file__).parent / "naming" / "trained"
BUILT_IN = "sortal:"


@dataclass(frozen=True)
class ModelRef:
    """A model at one revision: a hub commit, or the hash of a folder's files."""

    name: str
    revision: str
    folder: Place | None = None

    @staticmethod
    def resolve(name: str | os.PathLike[str], revision: str | None = None) -> ModelRef:
        """Pin a folder, a URI or a hub name, which may end in `@revision`."""
        name = os.fspath(name)
        if name.startswith(BUILT_IN):
            return ModelRef(name, _hash_folder(Place.at(PACKAGED / name.removeprefix(BUILT_IN))))
        place = Place.at(name)
        if place.is_folder():
            return ModelRef.of_folder(place)
        repository, _, asked = name.partition("@")
        if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", repository):
            raise InputError(f"unknown model: there is no folder {place}")
        return ModelRef(name, _download(repository, revision or asked or None, weights=False).name)

    @staticmethod
    def of_folder(folder: Place) -> ModelRef:
        if not any(name.endswith(".safetensors") for name in folder.names()):
            raise InputError(f"{folder} is not a model: it has no safetensors weights, and Sortal loads no pickles")
        return ModelRef(str(folder), _hash_folder(folder), folder)

    def describe(self) -> dict[str, str]:
        return {"name": self.name, "revision": self.revision}

    def fetch(self, weights: bool = True) -> Path:
        """The model's folder on this machine, downloaded if need be."""
        if self.name.startswith(BUILT_IN):
            return PACKAGED / self.name.removeprefix(BUILT_IN)
        folder = self.folder
        if folder is None:
            return _download(self.name.partition("@")[0], self.revision, weights)
        if not folder.scheme:
            return Path(folder.path)
        return cached(f"copy-{self.revision}", lambda draft: copy_model(folder, Place.at(draft)))


def _download(repository: str, revision: str | None, weights: bool) -> Path:
    # The note lets a pinned model load with no network at all.
    note = cache_folder() / "downloaded" / f"{repository}@{revision}{'-weights' * weights}"
    if note.is_file() and (known := Path(note.read().decode())).is_dir():
        return known
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    patterns = _SMALL_FILES + _WEIGHTS * weights
    try:
        with contextlib.nullcontext() if weights and sys.stderr.isatty() else disable_progress_bars():
            path = snapshot_download(repository, revision=revision, allow_patterns=patterns, ignore_patterns="*/*")
    except (OSError, ValueError) as error:
        cause = type(error).__name__
        raise InputError(
            f"unknown model {repository!r}: no such folder, and the hub did not give it ({cause})"
        ) from None
    if revision == Path(path).name:
        note.write(path.encode())
    return Path(path)


def _model_files(folder: Place) -> list[Place]:
    endings = (".json", ".txt", ".model", ".safetensors", "patterns.parquet")
    return [folder / name for name in folder.names() if name.endswith(endings)]


def _hash_folder(folder: Place) -> str:
    total = hashlib.sha256()
    for file in _model_files(folder):
        total.update(file.relative_to(folder).encode())
        with file.fs.open_input_stream(file.path) as stream:
            while block := stream.read(1 << 22):
                total.update(block)
    return total.hexdigest()[:32]


def copy_model(folder: Place, target: Place) -> None:
    for file in _model_files(folder):
        (target / file.relative_to(folder)).write(file.read())


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """A folder in this machine's cache. The first process to want it builds it, and the others wait."""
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


def quiet_transformers() -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def load_model(auto_class: str, folder: Path, compute: Compute, **options: Any) -> Any:
    """Load with one of the `transformers` auto classes, ready for inference."""
    transformers = quiet_transformers()
    if not any(folder.glob("model*.safetensors")):
        raise InputError(f"{folder} has no safetensors weights, and Sortal loads no pickles")
    try:
        model = getattr(transformers, auto_class).from_pretrained(
            folder, dtype=compute.dtype, use_safetensors=True, trust_remote_code=False, **options
        )
    except ValueError as error:
        raise InputError(f"{folder} does not load as {auto_class}: {str(error).splitlines()[0]}") from None
    return model.to(compute.device).eval()


def use_threads(threads: int) -> None:
    """0 leaves torch's own choice."""
    import torch

    if threads:
        torch.set_num_threads(threads)


def load_tokenizer(folder: Path) -> Any:
    """A `tokenizers.Tokenizer` to which `<mask>` or `</s>` in users' text is only text."""
    from tokenizers import Tokenizer

    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    else:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    tokenizer.encode_special_tokens = True
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def padded(sequences: Sequence[Sequence[int]], device: str, fill: int = 0) -> tuple[Any, Any]:
    """Token ids padded on the right, and their attention mask."""
    import torch

    width = max(map(len, sequences))
    ids = torch.tensor([[*sequence, *[fill] * (width - len(sequence))] for sequence in sequences])
    mask = torch.arange(width) < torch.tensor([len(sequence) for sequence in sequences])[:, None]
    return ids.to(device, non_blocking=True), mask.long().to(device, non_blocking=True)
