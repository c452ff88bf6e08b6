"""Fitting and loading the paper's tagger. Torch is imported only when one is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...models.compute import Compute, Resources, Workload
from ..method import FitRequest, TaggingMethod
from ..scorer import Scorer
from ..state import FitFacts, TaggerState

if TYPE_CHECKING:
    from .masked import MaskedModel


class PaperMethod(TaggingMethod):
    name = "paper"
    default_model = "FacebookAI/roberta-large"
    uses_sample = False
    model_is_encoder = False

    def fit(self, request: FitRequest, sample: Sequence[str], compute: Compute, threads: int = 0) -> Scorer:
        from .masked import MaskedModel
        from .tuning import tune
        from .verbalizer import Verbalizer

        model = MaskedModel(request.model.fetch(), compute, threads)
        weights = self.choose_words(request, model, sample)
        facts = FitFacts(examples=len(request.examples), sample=len(sample), words={})
        verbalizer = Verbalizer(self.state(request, weights, facts), model)
        if request.examples:
            tune(verbalizer, request)
        weights = {**weights, "log_weights": verbalizer.log_weights.cpu().numpy()}
        verbalizer.state = self.state(request, weights, replace(facts, words=verbalizer.words()))
        return verbalizer

    def choose_words(self, request: FitRequest, model: MaskedModel, sample: Sequence[str]) -> dict[str, np.ndarray]:
        """Build the verbalizer's weights. This is the one step in which the method differs from its baselines."""
        from .filters import filtered_words

        return filtered_words(model, request.aspects, request.settings)

    def load(self, state: TaggerState, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> Scorer:
        from .masked import MaskedModel
        from .verbalizer import Verbalizer

        return Verbalizer(state, MaskedModel(state.model.fetch(), compute, threads, batch_tokens))

    def workload(self, compute: Compute) -> Workload:
        return Workload(Resources(3, gpus=0.5), 4096, 512) if compute.uses_gpu else Workload(Resources(3), 256, 32)

    def fitting_resources(self, request: FitRequest, compute: Compute) -> Resources:
        """Ask for more to tune: half of the weights get gradients, Adam's two moments and two copies."""
        usual = super().fitting_resources(request, compute)
        return replace(usual, memory_gib=6) if request.examples and not request.settings.frozen else usual

    def warnings(self, state: TaggerState) -> list[str]:
        return [
            f"No word passed the filters for {name!r}, so it is never chosen. Reword its description, or lower alpha."
            for name, words in state.facts.words.items()
            if not words
        ]
