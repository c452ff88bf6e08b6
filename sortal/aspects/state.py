"""A fitted tagger as data, and as a folder of JSON and safetensors."""

from __future__ import annotations

import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..documents import Format, Json
from ..errors import InputError
from ..hashing import as_hexadecimal, fingerprint
from ..models.description import Embedding
from ..models.loading import save_model
from ..models.references import ModelReference, ModelVersion, copy_model
from ..storage import StoragePath, without_secrets
from .definitions import Aspect
from .settings import Settings

CARD_FILE = "tagger.json"
_WEIGHTS_FILE = "weights.safetensors"
_MODEL_FOLDER = "model"
_INCOMING = ".incoming"  # holds a whole new tagger while its files replace the old one's


@dataclass(frozen=True)
class FitFacts:
    """What a tagger was fitted on, and what it learnt, for people to read."""

    examples: int
    sample: int  # unlabelled reviews
    words: dict[str, list[str]]  # by aspect
    reviews: int | None = None  # that the sample was drawn from
    effort: str | None = None
    teachers: list[ModelVersion] = field(default_factory=list)
    estimated_macro_f1: float | None = None


@dataclass(frozen=True)
class _Card:
    """What `tagger.json` says."""

    aspects: list[Aspect]
    settings: Settings
    model: ModelVersion | None  # None if the folder holds the model itself
    languages: list[str]
    facts: FitFacts
    embedding: Embedding
    checksums: dict[str, str]  # by path from the folder


def _from_format_1(card: Json) -> Json:
    """Format 1 was always fitted with mean pooling, and with a prompt if the model's name or path held "e5-"."""
    name = card["model"]["name"] if card["model"] else card["settings"]["model"]
    card["settings"]["model"] = without_secrets(card["settings"]["model"])
    return {**card, "embedding": {"prompt": "query: " if "e5-" in name.lower() else ""}, "checksums": {}}


_CARD_FORMAT = Format(_Card, [_from_format_1])


@dataclass(frozen=True)
class TaggerState:
    """All that a fit decided. It is small enough to send to every actor."""

    aspects: list[Aspect]
    settings: Settings
    model: ModelReference
    languages: list[str]  # empty for any
    weights: dict[str, np.ndarray] = field(repr=False)
    facts: FitFacts
    embedding: Embedding = Embedding()  # if the model is an encoder

    @property
    def aspect_names(self) -> list[str]:
        return [aspect.name for aspect in self.aspects]

    def revision(self) -> str:
        """Hash all that decides its labels."""
        weights = as_hexadecimal(self.weights)
        names = [(aspect.name, aspect.catch_all) for aspect in self.aspects]
        unusual = [] if self.embedding == Embedding() else [asdict(self.embedding)]
        return fingerprint(names, self.settings.template, self.model.revision, self.languages, weights, *unusual)

    def write(self, folder: StoragePath, tuned_model: Any = None) -> None:
        """Write the tagger into a new folder, its card last. A model that is tuned, or not on the hub, goes with it."""
        if tuned_model:
            with tempfile.TemporaryDirectory() as draft:
                save_model(tuned_model, self.model.fetch(), Path(draft))
                copy_model(StoragePath.at(draft), folder / _MODEL_FOLDER)
        elif self.model.folder:
            copy_model(self.model.folder, folder / _MODEL_FOLDER)
        weights = {name: np.ascontiguousarray(weight) for name, weight in self.weights.items()}
        (folder / _WEIGHTS_FILE).write(safetensors.numpy.save(weights))
        on_hub = None if tuned_model or self.model.folder else self.model.version
        files = (folder / _WEIGHTS_FILE, *(folder / _MODEL_FOLDER).files())
        checksums = {file.relative_to(folder): file.checksum() for file in files}
        card = _Card(self.aspects, self.settings, on_hub, self.languages, self.facts, self.embedding, checksums)
        _CARD_FORMAT.write(card, folder / CARD_FILE)

    @staticmethod
    def read(folder: StoragePath) -> TaggerState:
        """Read a tagger's folder. A run of `sortal tag --aspects` stands for the tagger that it fitted."""
        folder = find_tagger(folder)
        if not (folder / CARD_FILE).is_file():
            raise InputError(f"{folder} is not a tagger: it has no {CARD_FILE}")
        card = _CARD_FORMAT.read(folder / CARD_FILE)
        folder.require_unchanged(card.checksums)
        try:
            weights = safetensors.numpy.load((folder / _WEIGHTS_FILE).read())
        except (FileNotFoundError, safetensors.SafetensorError) as error:
            raise InputError(f"{folder / _WEIGHTS_FILE} is missing or damaged: {error}") from None
        model = ModelReference.on_hub(card.model) if card.model else ModelReference.of_folder(folder / _MODEL_FOLDER)
        return TaggerState(card.aspects, card.settings, model, card.languages, weights, card.facts, card.embedding)


def find_tagger(folder: StoragePath) -> StoragePath:
    """Give the folder that holds the files of the tagger that `folder` stands for."""
    if (folder / _INCOMING / CARD_FILE).is_file():
        return folder / _INCOMING
    run = (folder / "run.json").read_json() if (folder / "run.json").is_file() else {}
    return folder / run["tagger"] if run.get("tagger") else folder


def install_tagger(source: StoragePath, folder: StoragePath) -> None:
    """Replace the tagger in `folder` with a copy of `source`. At every moment, one of the two can be read whole."""
    _finish_installing(folder)
    source.copy_folder(folder / _INCOMING, last=CARD_FILE)
    _finish_installing(folder)


def _finish_installing(folder: StoragePath) -> None:
    incoming = folder / _INCOMING
    if (incoming / CARD_FILE).is_file():
        (folder / CARD_FILE).remove()
        (folder / _MODEL_FOLDER).remove()
        incoming.copy_folder(folder, last=CARD_FILE)
        (incoming / CARD_FILE).remove()
    incoming.remove()
