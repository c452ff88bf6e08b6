"""The opinion encoders that come with Sortal, each with the weights that its recipe learnt for fitting."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from ...documents import Format
from ...models.adapter import Adapter
from ...models.references import ModelReference, ModelVersion
from ...storage import StoragePath
from .sentiment import SentimentHead
from .weights import group

FOLDER = Path(__file__).with_name("trained")
CARD_FILE = "encoder.json"
WEIGHTS_FILE = "weights.safetensors"
BASE_WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Calibration:
    """How a passage's cosines with an aspect become log-odds."""

    sentence: float
    word: float
    bias: float
    length_penalty: float


@dataclass(frozen=True)
class Teaching:
    """How far the teachers' mean cosine, and the head's own log-odds, correct those log-odds."""

    teachers: float
    own: float
    bias: float


@dataclass(frozen=True)
class Spreads:
    """How far examples may move each kind of weight: the standard deviations of Gaussian priors, in log-odds."""

    sentence: float
    word: float
    bias: float  # of one aspect
    shared: float  # of what all aspects share: a bias and the length penalty
    sentiment_word: float
    sentiment_bias: float


@dataclass(frozen=True)
class Base:
    """The hub model that an adapter was trained on."""

    version: ModelVersion
    checksum: str  # of its weights, by which a copy in a folder is known
    languages: list[str]


@dataclass(frozen=True)
class EncoderCard:
    """What `encoder.json` says."""

    base: Base | None  # None for the card that serves any other encoder
    calibration: Calibration
    teaching: Teaching
    spreads: Spreads


CARD_FORMAT = Format(EncoderCard)


@dataclass(frozen=True)
class OpinionEncoder:
    """What fitting starts from. Only the card is there for a user's own encoder."""

    card: EncoderCard
    arrays: dict[str, np.ndarray]

    @staticmethod
    def read(folder: Path) -> OpinionEncoder:
        card = CARD_FORMAT.read(StoragePath.at(folder / CARD_FILE))
        return OpinionEncoder(card, safetensors.numpy.load_file(folder / WEIGHTS_FILE) if card.base else {})

    @property
    def adapter(self) -> Adapter:
        return group(self.arrays, "adapter")

    @property
    def sentiment(self) -> SentimentHead | None:
        return SentimentHead(**arrays) if (arrays := group(self.arrays, "sentiment")) else None


@functools.cache
def packaged_base(name: str) -> Base:
    """Give the base of the "english" or the "multilingual" encoder."""
    base = CARD_FORMAT.read(StoragePath.at(FOLDER / name / CARD_FILE)).base
    assert base
    return base


def packaged_name(model: ModelReference) -> str:
    """Name the packaged encoder whose base this model is, or else "plain"."""
    weights = model.folder / BASE_WEIGHTS_FILE if model.folder else None
    checksum = weights.checksum() if weights and weights.is_file() else None
    for name in ("english", "multilingual"):
        base = packaged_base(name)
        if checksum == base.checksum or model.name.partition("@")[0] == base.version.name:
            return name
    return "plain"
