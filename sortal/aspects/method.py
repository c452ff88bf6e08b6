"""What every tagging method is given, and what it must do."""

from __future__ import annotations

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..hashing import digest
from ..models.compute import Compute, Resources, Workload
from ..models.description import languages_of
from ..models.references import ModelReference
from .definitions import Aspect, Example
from .scorer import Scorer
from .settings import Settings
from .state import FitFacts, TaggerState

SAMPLE_SIZE = 3000  # unlabelled reviews that a fit reads, and also passages


def sample_of(texts: Iterable[str]) -> list[str]:
    """Choose distinct reviews by hash: the same whatever their order, and samples of parts merge to the whole's."""
    return heapq.nsmallest(SAMPLE_SIZE, set(texts), key=digest)


# Hears how far a fit has come: the step, how many are done, how many there are, and of what.
Report = Callable[[str, int, int, str], None]
Samples = Sequence[Sequence[str]]


def report_nothing(step: str, done: int, total: int, unit: str) -> None:
    pass


class ModelChoice(NamedTuple):
    name: str
    revision: str | None = None
    reason: str | None = None  # to tell the user, if the reviews led to an unusual choice


@dataclass(frozen=True)
class FitRequest:
    """All that a fit needs, apart from the sample of reviews."""

    aspects: list[Aspect]
    examples: Sequence[Example]
    settings: Settings
    model: ModelReference
    validation: Sequence[Example] = ()
    report: Report = report_nothing

    def __post_init__(self) -> None:
        object.__setattr__(self, "settings", self.settings.without_secret())


class TaggingMethod(ABC):
    """One way from aspects and examples to a scorer. It knows its models, its memory and its batch sizes."""

    name: str
    default_model: str
    uses_sample: bool  # whether unlabelled reviews make it better
    model_is_encoder: bool  # whether its model can embed sentences for other uses

    @abstractmethod
    def fit(self, request: FitRequest, sample: Sequence[str], compute: Compute, threads: int = 0) -> Scorer: ...

    @abstractmethod
    def load(
        self, state: TaggerState, compute: Compute, threads: int = 0, batch_tokens: int | None = None
    ) -> Scorer: ...

    @abstractmethod
    def workload(self, compute: Compute) -> Workload:
        """Say how scoring is spread. Actors share a GPU, so that one prepares text while another's model runs."""

    def choose_model(self, settings: Settings, samples: Samples, so_far: str | None = None) -> ModelChoice:
        """Choose a model that suits each sample of reviews. `so_far` names the one that earlier reviews were given."""
        return ModelChoice(settings.model or self.default_model)

    def languages(self, request: FitRequest) -> list[str]:
        """List the codes of the languages that the tagger will read. An empty list is any."""
        settings = request.settings
        return languages_of(request.model) if settings.languages == "auto" else settings.language_codes()

    def state(self, request: FitRequest, weights: dict[str, np.ndarray], facts: FitFacts) -> TaggerState:
        return TaggerState(request.aspects, request.settings, request.model, self.languages(request), weights, facts)

    def fitting_resources(self, request: FitRequest, compute: Compute) -> Resources:
        return Resources(2.5, gpus=int(compute.uses_gpu))

    def teachers(self, request: FitRequest, passages: int) -> list[ModelReference]:
        """List the other models that a fit on this many passages loads."""
        return []

    def warnings(self, state: TaggerState) -> list[str]:
        return []

    def refit_brings_sentiment(self, state: TaggerState) -> bool:
        return False
