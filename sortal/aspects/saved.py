"""A fitted tagger as data, and as a folder of JSON and safetensors."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..errors import InputError, check_format
from ..hashing import fingerprint
from ..models import ModelRef, copy_model
from ..storage import Place
from .definitions import Aspect
from .settings import Settings

FORMAT = 1
CARD = "tagger.json"
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class Fitted:
    aspects: list[Aspect]
    settings: Settings
    model: ModelRef
    languages: list[str]  # empty for any
    weights: dict[str, np.ndarray] = field(repr=False)
    facts: dict[str, Any]  # for people: what it was fitted on, each aspect's words, an estimate of its quality

    def save(self, folder: Place, tuned: Any = None) -> None:
        """A model that is not on the hub, or that was `tuned`, goes into the folder too."""
        (folder / CARD).remove()
        own = bool(tuned or self.model.folder)
        if tuned:
            with tempfile.TemporaryDirectory() as draft:
                for file in self.model.fetch().iterdir():
                    if file.suffix in (".json", ".txt", ".model") and not file.name.startswith("model."):
                        shutil.copyfile(file, Path(draft) / file.name)
                tuned.save_pretrained(draft)
                copy_model(Place.at(draft), folder / "model")
        elif self.model.folder:
            copy_model(self.model.folder, folder / "model")
        (folder / WEIGHTS).write(safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in self.weights.items()}))
        card = {
            "format": FORMAT,
            "aspects": [asdict(aspect) for aspect in self.aspects],
            "settings": asdict(self.settings),
            "model": None if own else self.model.describe(),
            "languages": self.languages,
            "facts": self.facts,
        }
        (folder / CARD).write_json(card)

    @staticmethod
    def load(folder: Place) -> Fitted:
        if not (folder / CARD).is_file():
            raise InputError(f"{folder} is not a tagger: it has no {CARD}")
        card = (folder / CARD).read_json()
        check_format(card.get("format"), FORMAT, folder / CARD)
        try:
            weights = safetensors.numpy.load((folder / WEIGHTS).read())
        except (FileNotFoundError, safetensors.SafetensorError) as error:
            raise InputError(f"{folder / WEIGHTS} is missing or damaged: {error}") from None
        model = ModelRef(**card["model"]) if card["model"] else ModelRef.of_folder(folder / "model")
        aspects = [Aspect(**aspect) for aspect in card["aspects"]]
        return Fitted(aspects, Settings(**card["settings"]), model, card["languages"], weights, card["facts"])

    def revision(self) -> str:
        """A hash of all that decides its labels."""
        weights = {name: weight.tobytes().hex() for name, weight in self.weights.items()}
        names = [(aspect.name, aspect.catch_all) for aspect in self.aspects]
        return fingerprint(names, self.settings.template, self.model.revision, self.languages, weights)

    def warnings(self) -> list[str]:
        wordless = [
            name for name, words in self.facts["words"].items() if not words and self.settings.method == "paper"
        ]
        return [
            f"No word passed the filters for {name!r}, so it is never chosen. Reword its description, or lower alpha."
            for name in wordless
        ]


def find_tagger(folder: Place) -> Place:
    """A run of `sortal tag --aspects` stands for the tagger that it fitted."""
    run = (folder / "run.json").read_json() if (folder / "run.json").is_file() else {}
    return folder / run["tagger"] if run.get("tagger") else folder
