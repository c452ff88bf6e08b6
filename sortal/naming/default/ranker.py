"""The default ranking: a small linear model over the generator's confidence and the members' support."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...taxonomy.entities import Entity, NamedSet, has_categories, text_only
from ...taxonomy.likeness import is_rewording
from ...taxonomy.membership import Support
from ...taxonomy.names import spelling_key
from ..records import Candidate, RankedName, ranked_name
from .features import feature_matrix

LEAST_SETS_TO_FIT = 50  # whose right name is among their candidates
_PENALTY = 3.0  # on the squares of the weights


class Choice(NamedTuple):
    """One set's candidates, for fitting."""

    features: np.ndarray  # (candidates, features)
    is_right: np.ndarray  # (candidates,), and perhaps all false


class LearntRanker:
    """Ranks names by their chance of being the right one. Each view of a set has its own weights."""

    def __init__(self, weights: Mapping[str, Sequence[float]] | None) -> None:
        self.weights = weights or {}

    def rank(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[RankedName]]:
        return [self._rank(members, candidates) for members, candidates in zip(sets, beams)]

    def _rank(self, members: Sequence[Entity], candidates: Sequence[Candidate]) -> list[RankedName]:
        support = Support(members)
        candidates = _new_names(support, candidates)
        if not candidates:
            return []
        scores = _chances(feature_matrix(support, candidates), self.weights.get(_view_of(members)))
        order = np.argsort(-scores, kind="stable")
        return [ranked_name(candidates[index]["name"], float(scores[index]), support) for index in order]


def fit_ranker(
    sets: Sequence[NamedSet], generate: Callable[[list[list[Entity]]], list[list[Candidate]]]
) -> dict[str, list[float]]:
    """Fit weights for each view that has enough sets. The generator must not have been trained on them."""
    shown = [NamedSet(name, text_only(members)) for name, members in sets]
    shown += [named for named in sets if has_categories(named.members)]
    by_view: dict[str, list[Choice]] = {}
    for (name, members), beams in zip(shown, generate([named.members for named in shown])):
        support = Support(members)
        if candidates := _new_names(support, beams):
            is_right = np.array([spelling_key(candidate["name"]) == spelling_key(name) for candidate in candidates])
            by_view.setdefault(_view_of(members), []).append(Choice(feature_matrix(support, candidates), is_right))
    return {
        view: _fit(choices)
        for view, choices in by_view.items()
        if sum(choice.is_right.any() for choice in choices) >= LEAST_SETS_TO_FIT
    }


def _view_of(members: Sequence[Entity]) -> str:
    return "categories" if has_categories(members) else "text"


def _new_names(support: Support, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Drop the names that most members carry already, and those that only reword a likelier one."""
    kept: list[Candidate] = []
    for candidate in candidates:
        name = candidate["name"]
        if support.share_carrying(name) <= 0.5 and not any(is_rewording(name, other["name"]) for other in kept):
            kept.append(candidate)
    return kept


def _chances(features: np.ndarray, weights: Sequence[float] | None) -> np.ndarray:
    """Give each candidate's chance of being right. They compete with each other, and with "none of these".

    The first weight is the bias. With no weights, the chance is the generator's own probability.
    """
    if weights is None:
        return np.exp(features[:, 0])
    logits = features @ weights[1:] + weights[0]
    return np.exp(logits - np.logaddexp.reduce([0.0, *logits]))


def _fit(choices: Sequence[Choice]) -> list[float]:
    """Maximise the likelihood of the right choices by Newton's method, on standardised features."""
    everything = np.concatenate([choice.features for choice in choices])
    mean, spread = everything.mean(0), everything.std(0) + 1e-6
    scaled = [Choice(np.c_[np.ones(len(rows)), (rows - mean) / spread], is_right) for rows, is_right in choices]
    weights = np.zeros(len(mean) + 1)
    weights[0] = -2
    for _ in range(30):
        gradient, curvature = _PENALTY * weights, _PENALTY * np.eye(len(weights))
        gradient[0] = 0
        for rows, is_right in scaled:
            chances = _chances(rows[:, 1:], weights.tolist())
            expected = chances @ rows  # (1 + features,)
            gradient += expected - is_right @ rows
            curvature += (rows.T * chances) @ rows - np.outer(expected, expected)
        weights -= 0.5 * np.linalg.solve(curvature, gradient)
    slopes = weights[1:] / spread
    return [float(weights[0] - slopes @ mean), *slopes.tolist()]
