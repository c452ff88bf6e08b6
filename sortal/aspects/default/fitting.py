"""Fitting the default tagger, step by step: describe, ask the teachers, learn from examples, and set the thresholds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...hashing import digest
from ...language.detection import foreign_language
from ...language.passages import passages
from ...models.encoder import Encoder
from ..definitions import SENTIMENTS, Aspect, Example
from ..method import Report
from ..metrics import tag_metrics
from ..words import telling_words
from .encoded import EncodedReviews
from .head import Head
from .packaged import OpinionEncoder
from .prototypes import BACKGROUND, described_head
from .sentiment import SentimentHead
from .teachers import taught_head, teacher_cosines
from .weights import Weights

_TAUGHT_PASSAGES = 1500
_PART_BYTES = 800_000  # of examples whose token states are held at once
_FOLDS = 4
_FEW = 20  # reviews or labels; statistics of fewer count for less than what is assumed without them
_USUAL_F1, _LEAST_THRESHOLD = 0.75, 0.3

Record = TypeVar("Record", Head, SentimentHead)


class Fitted(NamedTuple):
    weights: Weights
    words: dict[str, list[str]]
    estimated_macro_f1: float | None


@dataclass(frozen=True)
class Fitting:
    """The steps, for one list of aspects and one sample of reviews. `encoder` has the adapter of `start`."""

    start: OpinionEncoder
    encoder: Encoder
    aspects: Sequence[Aspect]
    sample: EncodedReviews
    report: Report

    def fit(self, examples: Sequence[Example], teachers: Sequence[Encoder]) -> Fitted:
        head, sentiment, estimate = described_head(self.start, self.encoder, self._real), self.start.sentiment, None
        if teachers:
            head = self.ask_teachers(head, teachers)
        if examples:
            head, sentiment, estimate = self.learn_from_examples(head, examples)
        head = self.set_thresholds(head)
        return Fitted(Weights(head, sentiment, self.start.adapter), self._telling_words(head), estimate)

    def ask_teachers(self, head: Head, teachers: Sequence[Encoder]) -> Head:
        """Learn from the teachers' view of the sample's English passages, which are all that they can read."""
        english = (
            passage
            for review in self.sample.reviews
            if not foreign_language(" ".join(passage.text for passage in review), ["en"])
            for passage in review
        )
        chosen = list({passage.text: passage for passage in english}.values())[:_TAUGHT_PASSAGES]
        if not chosen:
            return head
        cosines = teacher_cosines(teachers, self._real, [passage.text for passage in chosen], self.report)
        return taught_head(head, self.start.card.teaching, EncodedReviews([chosen]).features(head), cosines)

    def learn_from_examples(
        self, head: Head, examples: Sequence[Example]
    ) -> tuple[Head, SentimentHead | None, float | None]:
        """Learn aspects and sentiment, and estimate macro-F1.

        A large set is learnt in parts that fit in memory. Each part counts as much as the whole against the prior, so
        the mean of their weights is close to what the whole would give.
        """
        from .learning import learnt_sentiment  # with torch, which takes seconds

        ordered = sorted(examples, key=lambda example: (sorted(example.labels), digest(example.text)))
        size = sum(len(example.text.encode()) for example in examples) * (1 + len(self._real) / 100)
        count = min(len(examples), math.ceil(size / _PART_BYTES))
        # An aspect with no example may just not have been looked for, and is left as it is.
        importance = np.where(self._labels(examples).any(0), count, 0)
        heads, sentiments, estimate, done = [], [], None, 0
        for part in (ordered[first::count] for first in range(count)):
            self.report("learning from the examples", done, len(examples), "examples")
            reviews = EncodedReviews.of(self.encoder, [passages(example.text) for example in part])
            labels, classes = self._labels(part), self._sentiment_classes(part)
            heads.append(self.learn_aspects(head, reviews, labels, importance))
            if self.start.sentiment and (classes >= 0).any():
                known = (reviews, classes, self._is_real, count)
                sentiments.append(learnt_sentiment(heads[-1], self.start.sentiment, self.start.card.spreads, *known))
            if not done:
                estimate = self._cross_validate(head, reviews, labels, importance)
            done += len(part)
        self.report("learning from the examples", done, len(examples), "examples")
        return _mean(heads), _mean(sentiments) if sentiments else self.start.sentiment, estimate

    def learn_aspects(self, head: Head, reviews: EncodedReviews, labels: np.ndarray, importance: np.ndarray) -> Head:
        """Learn from `labels`, which is (reviews, aspects). `importance` says how much each aspect's count."""
        from .learning import learnt_head

        # Examples are picked because they have aspects. That is no sign that the aspects are as common elsewhere.
        in_examples, in_sample = reviews.chances(head).mean(0), self.sample.chances(head)
        usual = (in_sample.sum(0) + _FEW * in_examples) / (len(in_sample) + _FEW)
        offsets = np.broadcast_to(_log_odds(in_examples) - _log_odds(usual), labels.shape)
        # Where few examples lack an aspect, everyday review talk stands in for them, and keeps the chances that it has.
        as_before = self._background.chances(head)
        stand_in = np.clip(1 - (~labels).sum(0) / _FEW, 0, None) * (importance > 0)
        return learnt_head(
            head,
            self.start.card.spreads,
            EncodedReviews([*reviews.reviews, *self._background.reviews]),
            targets=np.vstack([labels, as_before]),
            importance=np.vstack([np.tile(importance, (len(labels), 1)), np.tile(stand_in, (len(as_before), 1))]),
            offsets=np.vstack([offsets, np.zeros_like(as_before)]),
        )

    def set_thresholds(self, head: Head) -> Head:
        """Give each aspect the threshold with the best expected F1 on the sample, which is half of that F1."""
        chances = -np.sort(-self.sample.chances(head), axis=0)  # (reviews, aspects), the highest first
        given = np.arange(1, len(chances) + 1)[:, None]
        expected_f1 = (2 * chances.cumsum(0) + _FEW * _USUAL_F1) / (chances.sum(0) + given + _FEW)
        best = expected_f1.max(0) if len(chances) else np.full(len(self._real), _USUAL_F1)
        return replace(head, thresholds=np.clip(best / 2, _LEAST_THRESHOLD, 0.5))

    def _cross_validate(
        self, head: Head, reviews: EncodedReviews, labels: np.ndarray, importance: np.ndarray
    ) -> float | None:
        """Estimate macro-F1 from the examples, over the aspects that they hold."""
        if len(reviews) < 3 * _FOLDS or not labels.any():
            return None
        given, fold_of = np.zeros_like(labels), np.arange(len(reviews)) % _FOLDS
        for fold in range(_FOLDS):
            shown, hidden = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            learnt = self.set_thresholds(self.learn_aspects(head, reviews.take(shown), labels[shown], importance))
            given[hidden] = reviews.take(hidden).chances(learnt) > learnt.thresholds
        names = np.array([aspect.name for aspect in self._real])
        golds, predictions = ([names[row].tolist() for row in table] for table in (labels, given))
        return round(tag_metrics(golds, predictions, names[labels.any(0)].tolist()).macro_f1, 1)

    def _telling_words(self, head: Head) -> dict[str, list[str]]:
        distinct = {passage.text: [passage] for passage in self.sample.passages}
        has_aspect = EncodedReviews(list(distinct.values())).chances(head) > head.thresholds
        return dict(zip((aspect.name for aspect in self._real), telling_words(list(distinct), has_aspect)))

    def _labels(self, examples: Sequence[Example]) -> np.ndarray:
        return np.array([[aspect.name in example.labels for aspect in self._real] for example in examples])

    def _sentiment_classes(self, examples: Sequence[Example]) -> np.ndarray:
        places: dict[str | None, int] = {name: place for place, name in enumerate(SENTIMENTS)}
        return np.array(
            [[places.get(example.sentiment.get(aspect.name), -1) for aspect in self.aspects] for example in examples]
        )

    @cached_property
    def _real(self) -> list[Aspect]:
        return [aspect for aspect in self.aspects if not aspect.catch_all]

    @cached_property
    def _is_real(self) -> np.ndarray:
        return np.array([not aspect.catch_all for aspect in self.aspects])

    @cached_property
    def _background(self) -> EncodedReviews:
        return EncodedReviews.of(self.encoder, [[sentence] for sentence in BACKGROUND])


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return np.log((chances + 1e-4) / (1 - chances + 1e-4))


def _mean(records: Sequence[Record]) -> Record:
    means: dict[str, Any] = {
        field.name: np.mean([getattr(record, field.name) for record in records], 0) for field in fields(records[0])
    }
    return replace(records[0], **means)
