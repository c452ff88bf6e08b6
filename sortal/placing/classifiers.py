"""A logistic regression for each common word of the names, and for each large category.

These learn what speaks against a label, as "female" does against "male". There are three sets. Each was trained without
a third of the entities, and judges those.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import hstack

from .corpus import Corpus
from .entities import Entities
from .matrices import Matrix, matrix_of, places_in, row_numbers, unit_rows

_FOLDS, _EPOCHS, _STEPS_IN_AN_EPOCH, _WARM_UP_STEPS = 3, 2, 40, 10
_MOST_TERMS, _MOST_LABELS, _MOST_ENTITIES = 16_000, 1500, 100_000
_RATE, _BIAS_RATE, _FIRST_SQUARES = 7.0, 0.5, 1.0  # of Adagrad


@dataclass(frozen=True)
class Classifiers:
    """Terms and labels are known by their hashes, so the classifiers outlast changes to the corpus."""

    terms: np.ndarray  # sorted
    labels: np.ndarray  # sorted
    weights: np.ndarray  # (folds, terms, labels), in float16
    biases: np.ndarray  # (folds, labels)

    @staticmethod
    def fit(corpus: Corpus) -> Classifiers:
        entities, words, categories = corpus.entities, corpus.name_words, corpus.categories
        terms = entities.terms[_commonest(entities.frequencies, _MOST_TERMS, least=2)]
        keys = np.concatenate([words.keys, [0], categories.keys])
        chosen = _commonest(np.concatenate([words.carriers, categories.sizes / 2]), _MOST_LABELS, least=3)
        chosen = chosen[np.argsort(keys[chosen], kind="stable")]
        rows = np.flatnonzero(corpus.category_counts)[:_MOST_ENTITIES]  # their order is a hash's
        inputs = _inputs(entities.vectors[rows], entities, terms)
        targets = hstack([words.carried[rows], categories.memberships[rows]], format="csr")[:, chosen]
        folds = entities.identities[rows] % _FOLDS
        weights, biases = zip(*(_regression(inputs[folds != fold], targets[folds != fold]) for fold in range(_FOLDS)))
        return Classifiers(terms, keys[chosen], np.array(weights), np.array(biases))

    def log_odds(self, vectors: Matrix, entities: Entities, own_rows: np.ndarray) -> np.ndarray:
        """Judge items: (items, labels + 1), with a blank last. One that is no entity gets the sets' mean."""
        inputs, found = (
            _inputs(vectors, entities, self.terms),
            np.zeros((len(own_rows), len(self.labels) + 1), np.float32),
        )
        folds = np.where(own_rows < 0, _FOLDS, entities.identities[own_rows] % _FOLDS)
        for fold in np.unique(folds):
            weights, biases = self._mean if fold == _FOLDS else (self._by_fold[fold], self.biases[fold])
            found[folds == fold, :-1] = inputs[folds == fold] @ weights + biases
        return found

    @cached_property
    def _mean(self) -> tuple[np.ndarray, np.ndarray]:
        return self.weights.mean(0, dtype=np.float32), self.biases.mean(0)

    @cached_property
    def _by_fold(self) -> np.ndarray:
        return self.weights.astype(np.float32)


def _commonest(counts: np.ndarray, most: int, least: int) -> np.ndarray:
    places = np.sort(np.argsort(-counts, kind="stable")[:most])
    return places[counts[places] >= least]


def _inputs(vectors: Matrix, entities: Entities, terms: np.ndarray) -> Matrix:
    columns = places_in(terms, entities.terms[vectors.indices])
    is_used, shape = columns < len(terms), (vectors.shape[0], len(terms))
    weights = vectors.data[is_used] / entities.rarities[vectors.indices[is_used]] ** 0.7  # common terms tell much here
    return unit_rows(matrix_of(row_numbers(vectors)[is_used], columns[is_used], weights, shape))


def _regression(inputs: Matrix, targets: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Fit every label at once, with Adagrad. Few passes keep it from overfitting."""
    import torch  # which takes seconds

    count = inputs.shape[0]
    weights = torch.zeros(inputs.shape[1], targets.shape[1])
    biases = torch.logit(torch.tensor((targets.sum(0) + 0.5) / (count + 1)).float()) - 1
    groups: list[dict] = [{"params": [weights]}, {"params": [biases], "lr": _BIAS_RATE}]
    optimizer = torch.optim.Adagrad(groups, _RATE, initial_accumulator_value=_FIRST_SQUARES, fused=True)
    draw, steps = np.random.default_rng(0), max(1, min(_STEPS_IN_AN_EPOCH, count // 4))
    batches = [rows for _ in range(_EPOCHS) for rows in np.array_split(draw.permutation(count), steps)]
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((1 + done) / _WARM_UP_STEPS, 1 - done / len(batches))
    )
    for rows in batches if weights.numel() else ():
        batch = inputs[rows]
        errors = (torch.from_numpy(batch @ weights.numpy()) + biases).sigmoid_().numpy() - targets[rows].toarray()
        weights.grad, biases.grad = map(torch.from_numpy, (batch.T.tocsr() @ errors, errors.sum(0)))
        optimizer.step()
        schedule.step()
    return weights.half().numpy(), biases.numpy()
