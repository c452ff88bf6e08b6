"""The default ranking: a small linear model over the generator's confidence and the members' support."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .entities import Entity, name_key
from .examples import NamedSet, text_only
from .generator import Candidate
from .support import Suggestion, Support, content_words, stem, stems_of_name

LEAST_TO_FIT = 50  # sets whose right name is among their candidates


def view_of(members: Sequence[Entity]) -> str:
    """Each view has its own weights."""
    return "categories" if any(member["categories"] for member in members) else "text"


def new_names(support: Support, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Less those that most members already carry, and those that only reword a likelier one."""
    kept: dict[tuple[str, ...], Candidate] = {}
    for candidate in candidates:
        if support.carried(candidate["name"]) <= 0.5:
            kept.setdefault(tuple(sorted(word.lower() for word in content_words(candidate["name"]))), candidate)
    return list(kept.values())


def features(support: Support, candidates: Sequence[Candidate]) -> np.ndarray:
    size = len(support.members)
    in_text = Counter(one for own in support.text_stems for one in own)
    in_categories = Counter(one for own in support.category_stems for one in own)
    carried = [{stems_of_name(name) for name in member["categories"]} for member in support.members]
    best = max(candidate["log_probability"] for candidate in candidates)
    rows = []
    for candidate in candidates:
        name = candidate["name"]
        own = stems_of_name(name) or frozenset([name])
        specific = {stem(word) for word in content_words(name) if not word.islower()} or own  # years, places, names
        row = [candidate["log_probability"], best, candidate["tokens"], len(own), math.log(size)]
        for counts in (in_text, in_categories, support.counts):
            shares = [counts[one] / size for one in sorted(own)]
            least = min(counts[one] for one in specific) / size
            row += [min(shares), sum(shares) / len(shares), sum(share >= 0.8 for share in shares), least]
        row += [
            sum(support.counts[one] == 0 for one in own),
            math.log(0.05 + sum(own <= stems for stems in support.stems) / size),
            support.carried(name) > 0,
            sum(any(own < other for other in others) for others in carried) / size,  # they are in a narrower one
            sum(any(other < own for other in others) for others in carried) / size,  # or in a broader one
        ]
        rows.append(row)
    return np.array(rows, dtype=float)


def chances(rows: np.ndarray, weights: Sequence[float] | None) -> np.ndarray:
    """Each candidate's chance of being the right name. They compete with each other and with "none of these"."""
    if weights is None:
        return np.exp(rows[:, 0])
    logits = rows @ weights[1:] + weights[0]
    return np.exp(logits - np.logaddexp.reduce([0.0, *logits]))


class LearnedRanker:
    def __init__(self, weights: dict[str, Any] | None) -> None:
        self.weights = weights or {}

    def rank(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[Suggestion]]:
        return [self._rank(members, candidates) for members, candidates in zip(sets, beams)]

    def _rank(self, members: Sequence[Entity], candidates: Sequence[Candidate]) -> list[Suggestion]:
        support = Support(members)
        candidates = new_names(support, candidates)
        if not candidates:
            return []
        scores = chances(features(support, candidates), self.weights.get(view_of(members)))
        order = np.argsort(-scores, kind="stable")
        return [support.suggestion(candidates[i]["name"], float(scores[i])) for i in order]


def calibrate(
    named: Sequence[NamedSet], generate: Callable[[list[list[Entity]]], list[list[Candidate]]]
) -> dict[str, list[float]]:
    """Weights for each view that has enough sets, from sets that the generator was not trained on."""
    shown = [(name, text_only(members)) for name, members in named]
    shown += [(name, members) for name, members in named if view_of(members) == "categories"]
    views: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for (name, members), candidates in zip(shown, generate([members for _, members in shown])):
        support = Support(members)
        if kept := new_names(support, candidates):
            right = np.array([name_key(one["name"]) == name_key(name) for one in kept])
            views.setdefault(view_of(members), []).append((features(support, kept), right))
    return {view: _fit(lists) for view, lists in views.items() if sum(r.any() for _, r in lists) >= LEAST_TO_FIT}


def _fit(lists: Sequence[tuple[np.ndarray, np.ndarray]], penalty: float = 3.0) -> list[float]:
    """Newton's method on the likelihood of the right choice in each list."""
    everything = np.concatenate([rows for rows, _ in lists])
    mean, spread = everything.mean(0), everything.std(0) + 1e-6
    scaled = [(np.c_[np.ones(len(rows)), (rows - mean) / spread], right) for rows, right in lists]
    weights = np.zeros(len(mean) + 1)
    weights[0] = -2
    for _ in range(30):
        gradient, curvature = penalty * weights, penalty * np.eye(len(weights))
        gradient[0] = 0
        for rows, right in scaled:
            chance = chances(rows[:, 1:], weights.tolist())
            expected = chance @ rows
            gradient += expected - right @ rows
            curvature += (rows.T * chance) @ rows - np.outer(expected, expected)
        weights -= 0.5 * np.linalg.solve(curvature, gradient)
    slopes = weights[1:] / spread
    return [float(weights[0] - slopes @ mean), *slopes.tolist()]
