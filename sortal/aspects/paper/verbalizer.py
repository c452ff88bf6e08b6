"""The paper's scores: the probability of each aspect's words in the blank after a sentence (eq. 7 to 9)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from ..scorer import Scorer
from ..state import TaggerState
from .filters import classes
from .masked import MaskedModel, Prompt


class Verbalizer(Scorer):
    """Scores passages by each class's share of the weighted probability of all classes' words."""

    def __init__(self, state: TaggerState, model: MaskedModel) -> None:
        self.state, self.model = state, model
        device = model.compute.torch_device
        self.tokens = torch.tensor(state.weights["tokens"], device=device)  # (words,)
        self.members = torch.tensor(state.weights["members"], device=device)  # (classes, words)
        self.log_weights = torch.tensor(state.weights["log_weights"], device=device)  # (words,)
        self.is_catch_all = np.array([aspect.catch_all for aspect in classes(state.aspects)])

    def words(self) -> dict[str, list[str]]:
        decode, weights = self.model.tokenizer.decode, self.state.weights
        return {
            name: [decode([token]).strip() for token in weights["tokens"][is_member].tolist()]
            for name, is_member in zip(self.state.aspect_names, weights["members"])
        }

    def prompts(self, passages: Sequence[str]) -> list[Prompt]:
        return self.model.prompts(passages, self.state.settings.template)

    def class_scores(self, logits: torch.Tensor) -> torch.Tensor:
        """Sum each class's weighted probabilities (eq. 8, or eq. 7 while every weight is 1): (prompts, classes)."""
        probabilities = logits.softmax(-1)[:, self.tokens]  # (prompts, words)
        return (probabilities * self.log_weights.exp()) @ self.members.T.float()

    def shares(self, logits: torch.Tensor) -> torch.Tensor:
        scores = self.class_scores(logits)
        return scores / scores.sum(1, keepdim=True).clamp(min=1e-30)

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Give each prompt's cross-entropy (eq. 9, less its constant factor). A class with no word teaches nothing."""
        log_shares = self.shares(logits).clamp(min=1e-30).log()
        return -(targets * self.members.any(1) * log_shares).sum(1)

    def score(self, passages: Sequence[str]) -> np.ndarray:
        return self.model.map(self.shares, self.prompts(passages))

    def pool(self, scores: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Let each passage name one class, as in the paper. A review has all that its passages name."""
        is_named = (scores == scores.max(1, keepdims=True)) & (scores > 0)
        best = np.where(self.is_catch_all, np.minimum.reduceat(scores, starts), np.maximum.reduceat(scores, starts))
        shown = len(self.state.aspects)
        return best[:, :shown], np.logical_or.reduceat(is_named, starts)[:, :shown]
