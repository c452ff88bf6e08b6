"""A trained generator on disk: `sortal.json`, its patterns, and a LoRA adapter for a hub model or whole weights."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..documents import Format
from ..models.compute import Compute
from ..models.loading import load_model
from ..models.references import ModelReference, ModelVersion
from ..storage import StoragePath
from .input_forms import INPUT_FORMS, InputForm

CARD_FILE = "sortal.json"
ADAPTER_FILE = "adapter.safetensors"
LORA_SCALE = 2


@dataclass(frozen=True)
class Losses:
    """How training stood at one checkpoint."""

    step: int
    of: int  # steps in all
    loss: float  # the mean since the checkpoint before
    validation_loss: float | None
    curve: list[tuple[int, float]] = field(default_factory=list)  # steps and their losses, for the report


@dataclass(frozen=True)
class TrainingRecord:
    """One `sortal train` that the model has had."""

    start: str
    sets: int
    workers: int
    epochs: int
    batch_size: int
    learning_rate: float
    lora_rank: int
    checkpoint_steps: int
    seed: int
    input_tokens: int
    resumed_at: int = 0
    seconds: int = 0
    history: list[Losses] = field(default_factory=list)


@dataclass(frozen=True)
class GeneratorCard:
    """What `sortal.json` says of a generator."""

    input: str  # the name of the form that the model was trained on
    input_tokens: int
    base: ModelVersion | None = None  # the hub model that the adapter belongs to; None with whole weights
    languages: list[str] = field(default_factory=list)  # of the sets that it learnt from; empty for any
    ranker: dict[str, list[float]] | None = None  # weights, by view
    training: list[TrainingRecord] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)  # of the weights and the patterns, by file name

    @staticmethod
    def read(folder: Path, default_form: InputForm) -> GeneratorCard:
        """Read a model's card. A model that Sortal did not train has none, and is given the default form."""
        file = StoragePath.at(folder / CARD_FILE)
        return CARD_FORMAT.read(file) if file.is_file() else GeneratorCard(default_form.name, default_form.tokens)

    def write(self, folder: Path) -> None:
        """Write the card, once the files that it gives checksums of are there."""
        files = [file for file in StoragePath.at(folder).files() if file.name.endswith((".safetensors", ".parquet"))]
        checksums = {file.name: file.checksum() for file in files}
        CARD_FORMAT.write(replace(self, checksums=checksums), StoragePath.at(folder / CARD_FILE))

    @property
    def form(self) -> InputForm:
        return INPUT_FORMS[self.input]

    def base_folder(self, folder: Path, weights: bool = True) -> Path:
        """Give the folder with the configuration, the tokenizer and the whole weights, for the model in `folder`."""
        return ModelReference.on_hub(self.base).fetch(weights) if self.base else folder


CARD_FORMAT = Format(GeneratorCard)


def load_merged(folder: Path, card: GeneratorCard, compute: Compute) -> Any:
    """Load the `transformers` model, with its adapter added into the weights."""
    from safetensors.torch import load_file

    StoragePath.at(folder).require_unchanged(card.checksums)
    model = load_model("AutoModelForSeq2SeqLM", card.base_folder(folder), Compute())
    adapter = load_file(folder / ADAPTER_FILE) if card.base else {}
    for name, down in adapter.items():
        if name.endswith(".lora_A.weight"):
            up = adapter[name.replace("lora_A", "lora_B")]  # (outputs, rank), and `down` is (rank, inputs)
            layer = model.get_submodule(name.removeprefix("base_model.model.").removesuffix(".lora_A.weight"))
            layer.weight.data += LORA_SCALE * up.float() @ down.float()
    return model.to(compute.torch_device, compute.dtype)
