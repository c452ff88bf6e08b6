"""The default method's bulk model: one small encoder, and a linear head over the sentence and its best words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...models.encoder import Encoder, Reduce, normalised
from ..scorer import Scorer
from ..state import TaggerState

SHARPNESS = 20  # from margins, which are differences of cosines, to log-odds
LENGTH_PENALTY = "caution"  # the name that its factor is stored under
_PENALISED_PASSAGES = 16  # more cost nothing further, so that a clear mention gets through in any review


def length_penalty(passages: Any, weights: Mapping[str, np.ndarray]) -> Any:
    """Give the margin that a review of this many passages needs. Each is one more chance of a false label."""
    return weights[LENGTH_PENALTY][0] * np.log(np.minimum(passages, _PENALISED_PASSAGES))


def features(arrays: Any, states: Any, mask: Any, pool: Reduce, centre: Any, queries: Any) -> Any:
    """Give the head's input: (sentences, width + aspects + 1). `arrays` is NumPy or torch.

    It is the sentence's direction from the centre, each aspect's cosine with the word nearest to it, and a 1.
    """
    direction = normalised(pool(arrays, states, mask) - centre)  # (sentences, width)
    # The cosine of a query with (normalised state - centre), without building those states.
    lengths = arrays.einsum("stw,stw->st", states, states)[..., None] ** 0.5 + 1e-6
    dots = states @ arrays.concatenate([queries, centre[None]]).T / lengths  # (sentences, tokens, aspects + 1)
    distances = (1 - 2 * dots[..., -1:] + centre @ centre) ** 0.5  # from the centre
    cosines = (dots[..., :-1] - queries @ centre) / distances  # (sentences, tokens, aspects)
    is_word = mask[:, 2:, None]  # neither the first token nor the last
    has_words = states.shape[1] > 2
    nearest = arrays.amax(cosines[:, 1:-1] * is_word + is_word - 1, 1) if has_words else cosines[:, 0] * 0
    return arrays.concatenate([direction, nearest, mask[:, :1]], 1)


class Student(Scorer):
    """Scores passages by margins: above 0, a passage is about the aspect."""

    def __init__(self, state: TaggerState, encoder: Encoder) -> None:
        self.state, self.encoder = state, encoder
        self.centre, self.queries, self.head = (self._on_device(name) for name in ("centre", "queries", "head"))
        self.is_real = np.array([not aspect.catch_all for aspect in state.aspects])

    def margins(self, arrays: Any, states: Any, mask: Any) -> Any:
        """Apply the head to token states: (sentences, real aspects)."""
        return features(arrays, states, mask, self.encoder.pool, self.centre, self.queries) @ self.head

    def score(self, passages: Sequence[str]) -> np.ndarray:
        """Give each passage's margins. The catch-all's is how far the best of the others falls short."""
        real = np.array(self.encoder.map(self.margins, passages))
        margins = np.repeat(-real.max(1, keepdims=True), len(self.is_real), 1)
        margins[:, self.is_real] = real
        return margins

    def pool(self, scores: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.diff(starts, append=len(scores))
        margins = np.maximum.reduceat(scores, starts) - length_penalty(sizes, self.state.weights)[:, None]
        margins[:, ~self.is_real] = -margins[:, self.is_real].max(1, keepdims=True)
        return 1 / (1 + np.exp(-SHARPNESS * margins)), margins > 0

    def _on_device(self, name: str) -> Any:
        if not self.encoder.compute.uses_gpu:
            return self.state.weights[name]
        import torch

        return torch.tensor(self.state.weights[name], device=self.encoder.compute.torch_device)
