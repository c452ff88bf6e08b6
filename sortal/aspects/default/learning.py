"""A step of fitting: logistic regression on the examples, with the weights so far as the mean of a Gaussian prior.

So a few examples correct the description, and many replace it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from ...models.encoder import normalised
from ..definitions import SENTIMENTS
from .encoded import EncodedPassage, EncodedReviews
from .head import Head, review_lengths
from .packaged import Spreads
from .scorer import reading_columns, with_catch_all
from .sentiment import SentimentHead, passage_readings, review_features

_ITERATIONS = 40


def most_probable(loss: Callable[..., Tensor], *shapes: Sequence[int]) -> list[np.ndarray]:
    """Find the arrays of these shapes that minimise a loss, under a standard normal prior."""
    arrays = [torch.zeros(shape, requires_grad=True) for shape in shapes]
    optimizer = torch.optim.LBFGS(arrays, max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        total = loss(*arrays) + sum(array.square().sum() for array in arrays) / 2
        total.backward()
        return total

    optimizer.step(evaluate)
    return [array.detach().numpy() for array in arrays]


def group_maxima(values: Tensor, counts: np.ndarray) -> Tensor:
    """Give the maxima of runs of rows, which have these lengths."""
    return torch.segment_reduce(values, "max", lengths=torch.from_numpy(counts))


def widening(chances: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Say by how much to widen the spreads of each column, given the chances that the right answers have so far.

    A prior's variance grows with the odds of a miss, so that examples soon overrule a description that misleads.
    """
    hits, misses = (0.5 + (part * is_right).sum(0) for part in (chances, 1 - chances))
    return np.sqrt(np.maximum(1, misses / hits))


def learnt_head(
    head: Head,
    spreads: Spreads,
    reviews: EncodedReviews,
    targets: np.ndarray,
    importance: np.ndarray,
    offsets: np.ndarray,
) -> Head:
    """Learn from reviews' labels. Each review is judged by its best passage, as in tagging.

    The other arguments are (reviews, aspects): the labels as chances, how much each counts, and log-odds that are
    added here only.
    """
    count, width = head.queries.shape
    directions = _tensor(reviews.features(head)[:, :width])  # (passages, width)
    words = _tensor(normalised(normalised(reviews.words) - head.centre))  # (words, width)
    lengths = _tensor(review_lengths(reviews.passage_counts))[:, None]
    # Changes are measured from the mean passage and word, so that they leave an aspect's bias to its own prior.
    mean_direction, mean_word = directions.mean(0), words.mean(0)
    wider = _tensor(widening(reviews.chances(head), targets == 1))  # (aspects,)
    word_weight = float(np.diag(head.weights[width:-1]).mean())

    def changed(sentence: Tensor, word: Tensor, bias: Tensor, shared: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give the queries, the weights and the length penalty, after changes that are counted in spreads."""
        sentence = spreads.sentence * wider * sentence  # (width, aspects)
        word = spreads.word * wider[:, None] * word  # (aspects, width)
        shared_bias, penalty = spreads.shared * shared
        biases = spreads.bias * bias + shared_bias - mean_direction @ sentence - word @ mean_word
        weights = _tensor(head.weights) + torch.vstack([sentence, torch.zeros(count, count), biases])
        return _tensor(head.queries) + word / word_weight, weights, _tensor(head.length_penalty) + penalty

    def loss(*changes: Tensor) -> Tensor:
        queries, weights, length_penalty = changed(*changes)
        nearest = group_maxima(words @ queries.T, reviews.word_counts)  # (passages, aspects)
        by_passage = directions @ weights[:width] + nearest @ weights[width:-1] + weights[-1]
        log_odds = group_maxima(by_passage, reviews.passage_counts) - length_penalty * lengths + _tensor(offsets)
        return binary_cross_entropy_with_logits(log_odds, _tensor(targets), _tensor(importance), reduction="sum")

    changes = most_probable(loss, (width, count), (count, width), (count,), (2,))
    queries, weights, length_penalty = (part.numpy() for part in changed(*map(_tensor, changes)))
    return replace(head, queries=queries, weights=weights, length_penalty=length_penalty)


def sentiment_inputs(
    head: Head, sentiment: SentimentHead, review: Sequence[EncodedPassage], is_real: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give a review's features of sentiment, and the mean state of the words that count, both by aspect."""
    readings = []
    for passage in review:
        states = passage.words[None]  # (1, words, width)
        cosines = normalised(normalised(states) - head.centre) @ head.queries.T
        word_readings = np.concatenate([states @ sentiment.readers, states], 2)
        readings.append(passage_readings(np, word_readings, cosines, np.ones_like(states[..., 0]), sentiment.focus))
    log_odds = with_catch_all(EncodedReviews([review]).features(head) @ head.weights, is_real)
    inputs, mean_states = review_features(np.vstack(readings)[:, reading_columns(is_real)], log_odds, np.array([0]))
    return inputs[0], mean_states[0]


def learnt_sentiment(
    head: Head,
    sentiment: SentimentHead,
    spreads: Spreads,
    reviews: EncodedReviews,
    classes: np.ndarray,
    is_real: np.ndarray,
    repeats: int = 1,
) -> SentimentHead:
    """Learn from `classes`, which is (reviews, aspects): a place in `SENTIMENTS`, or -1 where it is unknown.

    Each counts `repeats` times.
    """
    known = classes >= 0
    rows = np.flatnonzero(known.any(1)).tolist()
    by_review = [sentiment_inputs(head, sentiment, reviews.reviews[row], is_real) for row in rows]
    inputs, states = (np.vstack([part[known[row]] for row, part in zip(rows, parts)]) for parts in zip(*by_review))
    aspects, right = np.nonzero(known)[1], torch.from_numpy(classes[known])
    so_far = _tensor(inputs @ sentiment.weights + sentiment.biases)  # (labels, sentiments)
    wider = widening(so_far.softmax(1)[range(len(right)), right].numpy(), np.ones(len(right)))
    word_spread = float(spreads.sentiment_word * wider / np.linalg.norm(states, axis=1).mean())

    def loss(readers: Tensor, biases: Tensor) -> Tensor:
        biases = spreads.sentiment_bias * (biases[aspects] + biases[-1])  # an aspect's own, and a shared one
        log_odds = so_far + word_spread * _tensor(states) @ readers + biases
        return repeats * cross_entropy(log_odds, right, reduction="sum")

    readers, biases = most_probable(loss, (states.shape[1], len(SENTIMENTS)), (len(is_real) + 1, len(SENTIMENTS)))
    biases = sentiment.biases + spreads.sentiment_bias * (biases[:-1] + biases[-1])
    return replace(sentiment, readers=np.hstack([sentiment.readers, word_spread * readers]), biases=biases)


def _tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32)
