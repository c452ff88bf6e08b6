"""Fitting the default method: several encoders judge the sample together, and the student learns their judgement.

Scores are cosines, taken from a centre that lies between the aspects and everyday review talk. They mean the same in
any corpus, so no aspect is forced to be common or rare, and a file of three reviews needs no statistics.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...language.english import OPINION_FRAMES
from ...language.passages import passages
from ...models.encoder import Encoder, normalised
from ..definitions import Aspect, Example
from .student import LENGTH_PENALTY, SHARPNESS, features

TEACHERS = ("sentence-transformers/all-mpnet-base-v2", "intfloat/e5-small-v2")
BACKGROUND = Path(__file__).with_name("background.txt").read_text(encoding="utf-8").splitlines()


@dataclass(frozen=True)
class Tuning:
    """Chosen on the pools of the benchmark suites. The ablation benchmark turns each part off."""

    word_share: float = 0.3  # of a score that comes from the best word, not the whole sentence
    description_worth: float = 25  # in examples; a name alone is worth 0.4 of that
    baseline_share: float = 0.7  # of an aspect's usual score in this corpus that is taken off it
    correction: float = 1  # from the examples' errors to their neighbours
    smoothing: float = 0.6  # share of a score that comes from similar passages in the sample
    threshold: float = 0.19
    examples_raise: float = 0.04  # the threshold, since they bring an aspect's prototype nearer to real sentences


def seeds(aspect: Aspect) -> list[str]:
    """Sentences and phrases that stand for an aspect."""
    name = aspect.name.replace("_", " ")
    found = [name, *(frame.format(name) for frame in OPINION_FRAMES)]
    if aspect.description:
        terms = (term.strip() for term in re.split(r"[,:;]| and | or ", aspect.description))
        found += [f"{name}: {aspect.description}", aspect.description, *filter(None, terms)]
    return found


def _ridge(inputs: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Solved on whichever side of `inputs` is smaller."""
    rows, width = inputs.shape
    if rows < width:
        return inputs.T @ np.linalg.solve(inputs @ inputs.T + penalty * np.eye(rows, dtype=inputs.dtype), targets)
    return np.linalg.solve(inputs.T @ inputs + penalty * np.eye(width, dtype=inputs.dtype), inputs.T @ targets)


def _alone(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make one sentence's states a batch, with its mask."""
    return states[None], np.ones((1, len(states)), np.float32)


class Lesson:
    """The encoded sample, examples and descriptions. `learn` may be called on any subset of the examples."""

    def __init__(
        self,
        aspects: Sequence[Aspect],
        examples: Sequence[Example],
        sample: Mapping[str, int],  # passages, and how often each occurs
        encoders: Sequence[Encoder],
    ) -> None:
        real = [aspect for aspect in aspects if not aspect.catch_all]
        split = [passages(example.text) for example in examples]
        self.texts = list(dict.fromkeys([*sample, *(one for own in split for one in own), *BACKGROUND]))
        place = {text: i for i, text in enumerate(self.texts)}
        self.sample = np.array([place[text] for text in sample], int)
        self.counts = np.array(list(sample.values()))
        self.example_rows = [np.array([place[text] for text in own]) for own in split]
        self.labels = np.array([[a.name in one.labels for a in real] for one in examples], bool).reshape(-1, len(real))
        self.worths = np.array([*(1 if aspect.description else 0.4 for aspect in real), 1])
        masked = encoders[0].map(lambda xp, states, mask: xp.concatenate([states, mask[..., None]], 2), self.texts)
        self.states = [own[own[:, -1] > 0, :-1] for own in masked]
        self.pool = encoders[0].pool
        student = np.vstack([self.pool(np, *_alone(own)) for own in self.states])
        self.vectors = [student, *(encoder.vectors(self.texts) for encoder in encoders[1:])]
        # For each encoder, a prototype of each aspect and then one of the background.
        own_seeds = [seeds(aspect) for aspect in real]
        ends = np.cumsum([len(own) for own in own_seeds])[:-1]
        self.described = []
        for encoder, vectors in zip(encoders, self.vectors):
            parts = np.split(encoder.vectors([seed for own in own_seeds for seed in own]), ends)
            background = vectors[[place[text] for text in BACKGROUND]]
            self.described.append(np.array([part.mean(0) for part in (*parts, background)]))

    @cached_property
    def _joint(self) -> np.ndarray:
        """All encoders' vectors side by side, less what the whole corpus has in common."""
        return np.hstack([normalised(vectors - vectors.mean(0)) for vectors in self.vectors]) / len(self.vectors) ** 0.5

    def _cosines(self, prototypes: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [
            normalised(own - _centre(p)) @ normalised(p[:-1] - _centre(p)).T for own, p in zip(self.vectors, prototypes)
        ]

    def _passage_labels(self, chosen: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, where each is a positive, and where anything is known of it.

        A label goes to the review's likeliest passage, and is unknown for the others. An aspect with no example at all
        may just not have been labelled, so nothing is known of it.
        """
        prior = np.mean(self._cosines(self.described), 0)
        width = self.labels.shape[1]
        rows, positive, known = [np.zeros(0, int)], [np.zeros((0, width), bool)], [np.zeros((0, width), bool)]
        for i in chosen:
            own = self.example_rows[i]
            best = np.arange(len(own))[:, None] == prior[own].argmax(0)
            rows.append(own)
            positive.append(best & self.labels[i])
            known.append(best | ~self.labels[i])
        return np.concatenate(rows), np.vstack(positive), np.vstack(known) & self.labels[list(chosen)].any(0)

    def learn(self, chosen: Sequence[int], tuning: Tuning = Tuning()) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The student's weights, and its margins for `texts`."""
        rows, positive, known = self._passage_labels(chosen)
        plain = (known == known.any(0)).all(1) & ~positive.any(1) & known.any(0).all()
        shares = np.c_[positive, plain] / np.maximum(1, positive.sum(1, keepdims=True))
        worth = tuning.description_worth * self.worths[:, None]
        prototypes = [
            ((shares.T @ vectors[rows] + worth * described) / (shares.sum(0)[:, None] + worth)).astype(np.float32)
            for vectors, described in zip(self.vectors, self.described)
        ]
        centre = _centre(prototypes[0])
        queries = normalised(prototypes[0][:-1] - centre)
        inputs = self._student_features(centre, queries)
        count = len(queries)
        head = np.vstack([(1 - tuning.word_share) * queries.T, tuning.word_share * np.eye(count), np.zeros(count)])
        words = inputs[:, -1 - count : -1]
        scores = (1 - tuning.word_share) * np.mean(self._cosines(prototypes), 0) + tuning.word_share * words
        shown = positive.sum(0)
        raised = np.minimum(1, shown / 4) + np.log(np.clip(shown / 6, 1, 5))
        thresholds = tuning.threshold + tuning.examples_raise * raised
        trust = len(self.sample) / (len(self.sample) + 50)  # in the sample's statistics
        if trust:
            # A description often shares words with the whole corpus. The cap keeps a truly common aspect common.
            usual = np.clip(np.quantile(scores[self.sample], 0.35, axis=0), -0.08, 0.08)
            scores -= trust * tuning.baseline_share * usual
        scores += tuning.correction * self._corrections(scores, rows, positive, known)
        if trust:
            chances = 1 / (1 + np.exp(-SHARPNESS * (scores - thresholds)))
            usual = chances.mean(0)
            neighbours = self._joint @ _ridge(self._joint, (chances - usual).astype(np.float32), 1.0) + usual
            scores += trust * tuning.smoothing * (0.6 * neighbours - scores)
        head += _ridge(inputs, (scores - inputs @ head).astype(np.float32), 0.3)
        head[-1] -= thresholds
        margins = inputs @ head
        penalty = (1 - trust) * 0.04 + trust * self._length_penalty(margins)
        return {"centre": centre, "queries": queries, "head": head.astype(np.float32), LENGTH_PENALTY: penalty}, margins

    def _length_penalty(self, margins: np.ndarray) -> np.ndarray:
        """The length penalty's factor: high where few passages clearly have an aspect, and 0 where many do."""
        clear = self.counts @ (margins[self.sample].max(1) > 0.1) / max(1, self.counts.sum())
        return np.clip([0.4 * (0.3 - clear)], 0, 0.075).astype(np.float32)

    def _student_features(self, centre: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return np.vstack([features(np, *_alone(own), self.pool, centre, queries) for own in self.states])

    def _corrections(self, scores: np.ndarray, rows: np.ndarray, positive: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Where an example is scored wrongly or too faintly, similar passages move with it."""
        errors = np.where(positive, np.maximum(0.6 - scores[rows], 0), np.minimum(0.05 - scores[rows], 0))
        corrections = np.zeros_like(scores)
        patterns, pattern_of = np.unique(known, axis=1, return_inverse=True)
        for i, used in enumerate(patterns.T):  # aspects that are known for the same rows are solved together
            if used.any():
                own = pattern_of.ravel() == i
                targets = errors[used][:, own].astype(np.float32)
                corrections[:, own] = self._joint @ _ridge(self._joint[rows[used]], targets, 0.2)
        return corrections


def _centre(prototypes: np.ndarray) -> np.ndarray:
    """With few aspects it moves to the background, or a lone aspect would have no direction of its own."""
    aspects = prototypes[:-1]
    weight = max(1.0, len(aspects) / 3)
    return (aspects.sum(0) + weight * prototypes[-1]) / (len(aspects) + weight)
