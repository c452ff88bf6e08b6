"""Models by name: on the Hugging Face hub, in a folder, or packaged with Sortal."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..storage import Location, StoragePath
from . import hub
from .cache import cached

PACKAGED = "sortal:"  # begins the name of a packaged model
_PACKAGED_FOLDER = Path(__file__).parent.parent / "naming" / "trained"
_MODEL_ENDINGS = (".json", ".txt", ".model", ".safetensors", "patterns.parquet")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


@dataclass(frozen=True)
class ModelVersion:
    """A model as stored files name it. The revision is a hub commit, or the hash of a folder's files."""

    name: str
    revision: str


@dataclass(frozen=True)
class ModelReference:
    """A model at one revision, and where to get it."""

    name: str
    revision: str
    folder: StoragePath | None = None  # None on the hub, and for a packaged model

    @staticmethod
    def resolve(name: Location, revision: str | None = None) -> ModelReference:
        """Pin a folder, a URI or a hub name, which may end in `@revision`."""
        name = os.fspath(name)
        if name.startswith(PACKAGED):
            return ModelReference(name, _hash_folder(StoragePath.at(_PACKAGED_FOLDER / name.removeprefix(PACKAGED))))
        folder = StoragePath.at(name)
        if folder.is_folder():
            return ModelReference.of_folder(folder)
        repository, _, asked = name.partition("@")
        if not _HUB_NAME.fullmatch(repository):
            raise InputError(f"unknown model: there is no folder {folder}")
        return ModelReference(name, hub.download(repository, revision or asked or None, "settings").name)

    @staticmethod
    def of_folder(folder: StoragePath) -> ModelReference:
        if not any(name.endswith(".safetensors") for name in folder.names()):
            raise InputError(f"{folder} is not a model: it has no safetensors weights, and Sortal loads no pickles")
        return ModelReference(str(folder), _hash_folder(folder), folder)

    @staticmethod
    def on_hub(version: ModelVersion) -> ModelReference:
        return ModelReference(version.name, version.revision)

    @property
    def version(self) -> ModelVersion:
        return ModelVersion(self.name, self.revision)

    def fetch(self, weights: bool = True) -> Path:
        """Give the model's folder on this machine, downloading it if need be."""
        return self._fetch("weights" if weights else "settings")

    def fetch_description(self) -> Path:
        """Give a folder on this machine with the model's card, and what it says of pooling and prompts."""
        return self._fetch("description")

    def _fetch(self, part: str) -> Path:
        if self.name.startswith(PACKAGED):
            return _PACKAGED_FOLDER / self.name.removeprefix(PACKAGED)
        folder = self.folder
        if folder is None:
            return hub.download(self.name.partition("@")[0], self.revision, part)
        if not folder.scheme:
            return Path(folder.path)
        return cached(f"copy-{self.revision}", lambda draft: copy_model(folder, StoragePath.at(draft)))


def copy_model(folder: StoragePath, target: StoragePath) -> None:
    pooling = [folder / name / "config.json" for name in folder.names() if name.endswith("_Pooling")]
    description = [file for file in (folder / "README.md", *pooling) if file.is_file()]
    for file in (*_model_files(folder), *description):
        (target / file.relative_to(folder)).write(file.read())


def _model_files(folder: StoragePath) -> list[StoragePath]:
    """List the files that make up a model. The record of the run that trained it is not one."""
    return [folder / name for name in folder.names() if name.endswith(_MODEL_ENDINGS) and name != "run.json"]


def _hash_folder(folder: StoragePath) -> str:
    total = hashlib.sha256()
    for file in _model_files(folder):
        total.update(file.relative_to(folder).encode())
        for block in file.blocks():
            total.update(block)
    return total.hexdigest()[:32]
