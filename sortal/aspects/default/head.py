"""The default tagger's head: from a passage's token states to its log-odds of each aspect.

`arrays` is NumPy or torch, whichever holds the states. Aspects are the real ones, without the catch-all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.encoder import normalised

_PENALISED_PASSAGES = 16  # more cost nothing further, so that a clear mention gets through in any review
_LIFTED_BELOW = 0.6


@dataclass(frozen=True)
class Head:
    centre: np.ndarray  # (width,), from which all cosines are taken; 0 for an opinion encoder
    queries: np.ndarray  # (aspects, width), which words are matched with
    weights: np.ndarray  # (width + aspects + 1, aspects), from `features` to log-odds
    length_penalty: np.ndarray  # (1,), in log-odds for each unit of `review_lengths`
    thresholds: np.ndarray  # (aspects,), the chance above which a review gets the label; at most 0.5

    def review_log_odds(self, passage_log_odds: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Judge each review by its best passage, less a penalty, since each passage is a chance of a false label."""
        lengths = review_lengths(np.diff(starts, append=len(passage_log_odds)))
        return np.maximum.reduceat(passage_log_odds, starts) - self.length_penalty * lengths[:, None]

    def scores(self, chances: np.ndarray) -> np.ndarray:
        """Give the chances as they are, but squeeze those from the threshold to 0.6 in above 0.5, where labels are."""
        way_up = (chances - self.thresholds) / (_LIFTED_BELOW - self.thresholds)
        return np.where((way_up > 0) & (way_up < 1), 0.5 + way_up * (_LIFTED_BELOW - 0.5), chances)


def review_lengths(passage_counts: np.ndarray) -> np.ndarray:
    return np.log(np.minimum(passage_counts, _PENALISED_PASSAGES), dtype=np.float32)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def word_mask(arrays: Any, mask: Any) -> Any:
    """Mark the tokens that are neither padding, nor the markers that open and close a passage: (passages, tokens)."""
    return arrays.concatenate([0 * mask[:, :1], mask[:, 2:], 0 * mask[:, :1]], 1)


def word_cosines(arrays: Any, states: Any, is_word: Any, centre: Any, queries: Any) -> Any:
    """Match each word with each query: (passages, tokens, aspects). What is no word gets -1."""
    # This is normalised(normalised(states) - centre) @ queries.T, without building those states.
    lengths = arrays.einsum("ptw,ptw->pt", states, states)[..., None] ** 0.5 + 1e-6
    dots = states @ arrays.concatenate([queries, centre[None]]).T / lengths  # (passages, tokens, aspects + 1)
    distances = (1 - 2 * dots[..., -1:] + centre @ centre) ** 0.5  # from the centre
    cosines = (dots[..., :-1] - queries @ centre) / distances
    return (cosines + 1) * is_word[..., None] - 1


def features(arrays: Any, vectors: Any, nearest: Any, centre: Any) -> Any:
    """Join each passage's direction from the centre, each aspect's cosine with its nearest word, and a 1."""
    return arrays.concatenate([normalised(vectors - centre), nearest, arrays.ones_like(nearest[:, :1])], 1)
