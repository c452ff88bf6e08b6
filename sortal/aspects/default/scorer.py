"""The default method's bulk model: one pass of a small encoder gives each passage's aspects and sentiment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...models.encoder import Encoder
from ..scorer import Scorer, Sentiments
from ..state import TaggerState
from .head import features, sigmoid, word_cosines, word_mask
from .sentiment import passage_readings
from .weights import Weights


class OpinionScorer(Scorer):
    """Scores passages in log-odds. `encoder` has the state's adapter."""

    def __init__(self, state: TaggerState, encoder: Encoder) -> None:
        self.state, self.encoder = state, encoder
        weights = Weights.of(state.weights)
        self.head, self.sentiment = weights.head, weights.sentiment
        self.is_real = np.array([not aspect.catch_all for aspect in state.aspects])
        self.centre, self.queries, self.weights = map(
            self._on_device, (self.head.centre, self.head.queries, self.head.weights)
        )
        if self.sentiment:
            self.readers, self.focus = map(self._on_device, (self.sentiment.readers, self.sentiment.focus))

    def score(self, passages: Sequence[str]) -> np.ndarray:
        """Give each passage's log-odds of each aspect, and then its readings of sentiment."""
        found, real_count = np.array(self.encoder.map(self._score_states, passages)), self.is_real.sum()
        return np.hstack([with_catch_all(found[:, :real_count], self.is_real), found[:, real_count:]])

    def pool(self, scores: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_odds = self.head.review_log_odds(scores[:, : len(self.is_real)][:, self.is_real], starts)
        real = self.head.scores(sigmoid(log_odds))
        pooled = 0.5 + with_catch_all(real - 0.5, self.is_real)
        return pooled, pooled > 0.5

    def sentiments(self, scores: np.ndarray, starts: np.ndarray) -> Sentiments | None:
        if not self.sentiment:
            return None
        log_odds, readings = np.hsplit(scores, [len(self.is_real)])
        readings = readings.reshape(len(scores), self.is_real.sum() + 1, -1)
        return self.sentiment.judge(readings[:, reading_columns(self.is_real)], log_odds, starts)

    def _score_states(self, arrays: Any, states: Any, mask: Any) -> Any:
        is_word = word_mask(arrays, mask)
        cosines = word_cosines(arrays, states, is_word, self.centre, self.queries)
        vectors = self.encoder.pool(arrays, states, mask)
        log_odds = features(arrays, vectors, arrays.amax(cosines, 1), self.centre) @ self.weights
        if not self.sentiment:
            return log_odds
        readings = passage_readings(arrays, states @ self.readers, cosines, is_word, self.focus)
        return arrays.concatenate([log_odds, readings.reshape(len(readings), -1)], 1)

    def _on_device(self, array: np.ndarray) -> Any:
        if not self.encoder.compute.uses_gpu:
            return array
        import torch

        return torch.tensor(array, device=self.encoder.compute.torch_device)


def with_catch_all(margins: np.ndarray, is_real: np.ndarray) -> np.ndarray:
    """Give the real aspects' margins a column for the catch-all: how far the best of them falls short of 0."""
    every = np.repeat(-margins.max(1, keepdims=True), len(is_real), 1)
    every[:, is_real] = margins
    return every


def reading_columns(is_real: np.ndarray) -> np.ndarray:
    """Find each aspect's column in `passage_readings`, and last the whole passage's, which the catch-all shares."""
    return np.r_[np.where(is_real, np.cumsum(is_real) - 1, -1), -1]
