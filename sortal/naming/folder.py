"""A trained generator on disk: `sortal.json`, its patterns, and a LoRA adapter for a hub model or whole weights."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..compute import Compute
from ..errors import InputError, check_format
from ..models import BUILT_IN, ModelRef, load_model
from ..storage import Place
from .digest import digest_of
from .entities import Entity
from .patterns import Patterns

FORMAT = 1
CARD = "sortal.json"
ADAPTER = "adapter.safetensors"
METHODS = ("default", "paper")
INPUT_FORMS = {"default": "digest", "paper": "conceptual"}
INPUT_TOKENS = {"digest": 224, "conceptual": 512}
LORA_SCALE = 2


@dataclass(frozen=True)
class Card:
    input: str  # the form that the model was trained on
    input_tokens: int
    base: dict[str, str] | None = None  # the hub model that the adapter belongs to; None with whole weights
    languages: list[str] = field(default_factory=list)  # of the sets that it learnt from; empty for any
    ranker: dict[str, Any] | None = None
    training: list[dict[str, Any]] = field(default_factory=list)  # one entry for each `sortal train`

    @staticmethod
    def read(folder: Path, method: str) -> Card:
        """A model that Sortal did not train has no card, and is given the method's own input form."""
        file = Place.at(folder / CARD)
        if not file.is_file():
            return Card(INPUT_FORMS[method], INPUT_TOKENS[INPUT_FORMS[method]])
        fields = file.read_json()
        check_format(fields.pop("format", None), FORMAT, file)
        return Card(**fields)

    def write(self, folder: Place) -> None:
        (folder / CARD).write_json({"format": FORMAT, **asdict(self)})

    def base_folder(self, own: Path, weights: bool = True) -> Path:
        """The folder that holds the configuration, the tokenizer and the whole weights."""
        return ModelRef(**self.base).fetch(weights) if self.base else own  # type: ignore[arg-type]


def resolve_generator(model: str | os.PathLike[str] | None, method: str, revision: str | None = None) -> ModelRef:
    if method not in METHODS:
        raise InputError(f"method is one of {METHODS}: got {method!r}")
    ref = ModelRef.resolve(model or BUILT_IN + method, revision)
    folder = ref.fetch(weights=False)
    config = Place.at(Card.read(folder, method).base_folder(folder, weights=False)) / "config.json"
    if not (config.is_file() and config.read_json().get("is_encoder_decoder")):
        raise InputError(f"{ref.name} is not a sequence-to-sequence model or a folder from `sortal train`")
    return ref


def model_input(members: Sequence[Entity], form: str, patterns: Patterns | None = None, own_name: str = "") -> str:
    if form == "digest":
        return digest_of(members, patterns.like(members, own_name) if patterns else ())
    from .conceptual import conceptual_text

    contexts = [member["text"] or member["title"] for member in members]
    return " ".join(contexts) if form == "plain" else conceptual_text(contexts)  # plain is the paper's ablation


def load_merged(folder: Path, card: Card, compute: Compute) -> Any:
    """The `transformers` model, with its adapter added into the weights."""
    from safetensors.torch import load_file

    model = load_model("AutoModelForSeq2SeqLM", card.base_folder(folder), Compute())
    if card.base:
        adapter = load_file(folder / ADAPTER)
        for name, down in adapter.items():
            if name.endswith(".lora_A.weight"):
                up = adapter[name.replace("lora_A", "lora_B")]
                layer = model.get_submodule(name.removeprefix("base_model.model.").removesuffix(".lora_A.weight"))
                layer.weight.data += LORA_SCALE * up.float() @ down.float()
    return model.to(compute.device, compute.dtype)
