"""From a batch of items to each one's suggested and doubtful categories."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.special import expit

from ..schemas import MEASURED_PLACEMENTS
from .batches import Batch
from .evidence import evidence_against, evidence_for
from .features import Pairs
from .matrices import as_ones, entries, ranks, row_numbers
from .network import Network, packaged_network

# An item gets nothing unless its best category has the first chance. The others are offered down to the second.
_LEAST_BEST_CHANCE, _LEAST_CHANCE = 0.1, 0.03
_LEAST_FURTHER_CHANCE = 0.25  # for an item that has categories already


def placements(batch: Batch, network: Network, top: int) -> pa.Table:
    """Judge each item's candidates and its own categories. Empty categories are left to the untuned network."""
    candidates = as_ones(batch.candidates())
    every = candidates + batch.filed
    pairs = Pairs(batch, batch.votes, row_numbers(every), every.indices.copy())
    is_candidate = entries(candidates, pairs.items, pairs.categories)
    log_odds = network.judge(pairs, is_candidate)
    chances = expit(log_odds.among_candidates.numpy()) * is_candidate
    if len(empty := np.flatnonzero(is_candidate * (batch.votes.categories.sizes[pairs.categories] == 0))):
        chances[empty] = expit(packaged_network().judge(_some(pairs, empty), is_candidate[empty]).alone.numpy())
    doubts = expit(log_odds.stray.numpy()) * (1 - is_candidate)
    offered, doubted = _offered(pairs, chances, top), _best_first(pairs, doubts, doubts > 0.5)
    columns = [
        _by_item(pairs, offered, chances, evidence_for(_some(pairs, offered))),
        _by_item(pairs, doubted, doubts, evidence_against(_some(pairs, doubted))),
        np.bincount(row_numbers(batch.neighbours), batch.neighbours.data**2, len(batch.items)).astype(np.float32),
    ]
    return pa.table(columns, schema=MEASURED_PLACEMENTS)


def _offered(pairs: Pairs, chances: np.ndarray, top: int) -> np.ndarray:
    """Choose the pairs to offer."""
    batch, hierarchy = pairs.batch, pairs.batch.corpus.hierarchy
    has_categories = np.array([bool(item["categories"]) for item in batch.items], bool)
    least = np.where(has_categories[pairs.items], _LEAST_FURTHER_CHANCE, _LEAST_CHANCE)
    chosen = _best_first(pairs, chances, chances >= least)
    if hierarchy.parents.nnz:
        specific = []
        for of_item in filter(len, np.split(chosen, np.flatnonzero(np.diff(pairs.items[chosen])) + 1)):
            held = hierarchy.held_through(batch.items[pairs.items[of_item[0]]]["categories"])
            by_category = {int(pairs.categories[pair]): pair for pair in of_item if pairs.categories[pair] not in held}
            numbers = hierarchy.most_specific({number: chances[pair] for number, pair in by_category.items()})
            specific += [by_category[number] for number in numbers]
        chosen = np.array(specific, int)
    places = ranks(pairs.items[chosen])
    best = chances[chosen[np.arange(len(chosen)) - places]]
    return chosen[(places < top) & (best >= _LEAST_BEST_CHANCE)]


def _best_first(pairs: Pairs, scores: np.ndarray, is_chosen: np.ndarray) -> np.ndarray:
    chosen = np.flatnonzero(is_chosen)
    return chosen[np.lexsort((-scores[chosen], pairs.items[chosen]))]


def _some(pairs: Pairs, chosen: np.ndarray) -> Pairs:
    return replace(pairs, items=pairs.items[chosen], categories=pairs.categories[chosen])


def _by_item(pairs: Pairs, chosen: np.ndarray, scores: np.ndarray, evidence: pa.StructArray) -> pa.ListArray:
    names = pa.array(map(pairs.batch.corpus.hierarchy.names.__getitem__, pairs.categories[chosen]), pa.string())
    found = pa.StructArray.from_arrays(
        [names, scores[chosen].astype(float).round(4), evidence], ["name", "score", "evidence"]
    )
    return pa.ListArray.from_arrays(np.searchsorted(pairs.items[chosen], np.arange(len(pairs.batch.items) + 1)), found)
