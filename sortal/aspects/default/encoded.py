"""Reviews whose token states are kept, so that fitting can score them again and again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...models.encoder import Encoder
from .head import Head, features, sigmoid, word_cosines


@dataclass(frozen=True)
class EncodedPassage:
    text: str
    vector: np.ndarray  # (width,)
    words: np.ndarray  # (words, width), the states of its tokens; never empty


@dataclass(frozen=True)
class EncodedReviews:
    reviews: Sequence[Sequence[EncodedPassage]]

    @staticmethod
    def of(encoder: Encoder, reviews: Sequence[Sequence[str]]) -> EncodedReviews:
        """Encode reviews that are split into passages."""

        def keep_states(arrays: Any, states: Any, mask: Any) -> Any:
            """Give each passage's vector in place of its first token's state, and the mask as a last column."""
            rows = arrays.concatenate([encoder.pool(arrays, states, mask)[:, None], states[:, 1:]], 1)
            return arrays.concatenate([rows, mask[..., None]], 2)

        texts = list(dict.fromkeys(passage for review in reviews for passage in review))
        encoded = {}
        for text, padded in zip(texts, encoder.map(keep_states, texts)):
            rows = padded[padded[:, -1] > 0, :-1]
            encoded[text] = EncodedPassage(text, rows[0], rows[1:-1] if len(rows) > 2 else rows[-1:])
        return EncodedReviews([[encoded[passage] for passage in review] for review in reviews])

    def __len__(self) -> int:
        return len(self.reviews)

    def take(self, rows: Sequence[int] | np.ndarray) -> EncodedReviews:
        return EncodedReviews([self.reviews[row] for row in rows])

    @cached_property
    def passages(self) -> list[EncodedPassage]:
        return [passage for review in self.reviews for passage in review]

    @cached_property
    def passage_counts(self) -> np.ndarray:
        return np.array(list(map(len, self.reviews)), int)

    @cached_property
    def word_counts(self) -> np.ndarray:
        return np.array([len(passage.words) for passage in self.passages], int)

    @cached_property
    def words(self) -> np.ndarray:
        """Every word's state: (words, width)."""
        return np.vstack([passage.words for passage in self.passages])

    def features(self, head: Head) -> np.ndarray:
        """Give the head's input: (passages, width + aspects + 1)."""
        cosines = word_cosines(np, self.words[None], np.ones(1, np.float32), head.centre, head.queries)[0]
        vectors = np.array([passage.vector for passage in self.passages])
        return features(np, vectors, np.maximum.reduceat(cosines, starts_of(self.word_counts)), head.centre)

    def chances(self, head: Head) -> np.ndarray:
        """Give each review's chance of each aspect: (reviews, aspects)."""
        if not self.reviews:
            return np.zeros((0, len(head.queries)))
        return sigmoid(head.review_log_odds(self.features(head) @ head.weights, starts_of(self.passage_counts)))


def starts_of(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts
