"""Sentiment, from the same token states as the aspects.

A linear layer takes a few readings of each word. An aspect averages them over the words that match it best, and then
over the passages that speak of it. The first three readings are log-odds of praise, a complaint and neither. A tagger
that was fitted on examples with sentiment has four more, which add to the log-odds of the four `SENTIMENTS`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..definitions import SENTIMENTS
from ..scorer import Sentiments
from .head import sigmoid

TONES = 3  # the first readings
PRAISE, COMPLAINT, NEITHER = range(TONES)
REVIEW_FEATURES = 2 * TONES + 4
_CLEAR = 0.7  # the chance that a passage speaks of an aspect in a tone
_TONE_THAT_SHOWS = {"positive": PRAISE, "negative": COMPLAINT, "neutral": NEITHER, "mixed": COMPLAINT}


@dataclass(frozen=True)
class SentimentHead:
    readers: np.ndarray  # (width, readings)
    focus: np.ndarray  # (1,), how much more the words that match an aspect count
    weights: np.ndarray  # (REVIEW_FEATURES, sentiments)
    biases: np.ndarray  # (aspects, sentiments), or (1, sentiments) for all

    def judge(self, readings: np.ndarray, log_odds: np.ndarray, starts: np.ndarray) -> Sentiments:
        """Give each review's sentiment towards each aspect. The arguments are those of `review_features`."""
        inputs, further = review_features(readings, log_odds, starts)
        classes = (inputs @ self.weights + self.biases + (further if further.size else 0)).argmax(-1)
        tone_chances = _tone_chances(readings[:, :-1])  # (passages, aspects, tones)
        clearest = np.maximum.reduceat(sigmoid(log_odds)[..., None] * tone_chances[..., [PRAISE, COMPLAINT]], starts)
        classes[clearest.min(-1) > _CLEAR] = SENTIMENTS.index("mixed")  # so that praise never hides a clear complaint
        tones = np.array([_TONE_THAT_SHOWS[name] for name in SENTIMENTS])[classes]  # (reviews, aspects)
        tones = np.repeat(tones, np.diff(starts, append=len(log_odds)), axis=0)  # (passages, aspects)
        shows_it = np.take_along_axis(tone_chances, tones[..., None], 2)[..., 0]
        return Sentiments(classes, support=_relevance(log_odds, starts) ** 2 * shows_it)


def passage_readings(arrays: Any, word_readings: Any, cosines: Any, is_word: Any, focus: Any) -> Any:
    """Average the words' readings for each aspect, and last over all words alike: (passages, aspects + 1, readings)."""
    attention = arrays.exp(focus * (cosines - arrays.amax(cosines, 1)[:, None]))  # (passages, tokens, aspects)
    attention = arrays.concatenate([attention * is_word[..., None], is_word[..., None]], 2)
    return (attention / (attention.sum(1)[:, None] + 1e-9)).swapaxes(1, 2) @ word_readings


def review_features(readings: np.ndarray, log_odds: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sum up each review's passages, for each aspect.

    `readings` is (passages, aspects + 1, readings) and `log_odds` is (passages, aspects). Gives the features, which are
    (reviews, aspects, REVIEW_FEATURES), and the means of the readings after the first three.
    """
    sizes = np.diff(starts, append=len(log_odds))
    relevance = _relevance(log_odds, starts)[..., None]  # (passages, aspects, 1)
    means = np.add.reduceat(relevance**2 * readings[:, :-1], starts) / np.add.reduceat(relevance**2, starts)
    tones, further = means[..., :TONES], means[..., TONES:]
    whole_review = np.add.reduceat(_tone_chances(readings[:, -1:]), starts) / sizes[:, None, None]
    strongest = np.maximum.reduceat(relevance * _tone_chances(readings[:, :-1])[..., [PRAISE, COMPLAINT]], starts)
    both = strongest.min(-1, keepdims=True)
    parts = [tones, np.broadcast_to(whole_review, tones.shape), strongest, both, np.ones_like(both)]
    return np.concatenate(parts, -1, dtype=np.float32), further


def _relevance(log_odds: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Give each passage's chance of each aspect, as a share of the highest in its review."""
    chances = sigmoid(log_odds) + 1e-6
    return chances / np.repeat(np.maximum.reduceat(chances, starts), np.diff(starts, append=len(chances)), axis=0)


def _tone_chances(readings: np.ndarray) -> np.ndarray:
    odds = np.exp(readings[..., :TONES] - readings[..., :TONES].max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)
