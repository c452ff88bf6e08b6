"""The default method's bulk model: one small encoder, and a linear head over the sentence and its best words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .definitions import Aspect
from .encoder import Encoder, pooled, unit

SHARPNESS = 20  # from margins, which are differences of cosines, to log-odds


def length_penalty(passages: Any, weights: Mapping[str, np.ndarray]) -> Any:
    """Each passage is one more chance of a false label. The cap lets a clear mention through in any review."""
    return weights["caution"][0] * np.log(np.minimum(passages, 16))


def features(xp: Any, states: Any, mask: Any, centre: Any, queries: Any) -> Any:
    """The sentence's direction from the centre, each aspect's cosine with the word nearest to it, and a 1."""
    sentence = unit(pooled(xp, states, mask) - centre)
    # The cosine of a query with (unit state - centre), without building those states.
    lengths = xp.einsum("btw,btw->bt", states, states)[..., None] ** 0.5 + 1e-6
    dots = states @ xp.concatenate([queries, centre[None]]).T / lengths
    cosines = (dots[..., :-1] - queries @ centre) / (1 - 2 * dots[..., -1:] + centre @ centre) ** 0.5
    is_word = mask[:, 2:, None]  # neither the first token nor the last
    words = xp.amax(cosines[:, 1:-1] * is_word + is_word - 1, 1) if states.shape[1] > 2 else cosines[:, 0] * 0
    return xp.concatenate([sentence, words, mask[:, :1]], 1)


class Student:
    def __init__(self, encoder: Encoder, weights: Mapping[str, np.ndarray], aspects: Sequence[Aspect]) -> None:
        self.encoder, self.stored = encoder, weights
        self.weights: Any = [weights[name] for name in ("centre", "queries", "head")]
        if encoder.compute.device == "cuda":
            import torch

            self.weights = [torch.tensor(weight, device="cuda") for weight in self.weights]
        self.real = np.array([not aspect.catch_all for aspect in aspects])

    def score(self, passages: Sequence[str]) -> np.ndarray:
        """Margins: above 0, the passage is about the aspect. The catch-all's is how far the others fall short."""
        centre, queries, head = self.weights

        def margins_of(xp: Any, states: Any, mask: Any) -> Any:
            return features(xp, states, mask, centre, queries) @ head

        real = np.array(self.encoder.map(margins_of, passages))
        margins = np.repeat(-real.max(1, keepdims=True), len(self.real), 1)
        margins[:, self.real] = real
        return margins

    def pool(self, scores: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.diff(starts, append=len(scores))
        margins = np.maximum.reduceat(scores, starts) - length_penalty(sizes, self.stored)[:, None]
        margins[:, ~self.real] = -margins[:, self.real].max(1, keepdims=True)
        return 1 / (1 + np.exp(-SHARPNESS * margins)), margins > 0
