"""Training the network, and setting the bar for its doubts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from .batches import Batch
from .classifiers import Classifiers
from .corpus import Corpus
from .examples import BATCH_ITEMS, STEP_ITEMS, Step, labelled_pairs
from .items import Item
from .network import Network

_FALSE_ALARMS, _MOST_STRAYS = 0.006, 0.03  # shares of the memberships
_LEAST_DOUBT = 0.7  # the log of a likelihood ratio


@torch.no_grad()
def without_strays(step: Step, network: Network) -> Step:
    """Discount each of the corpus's memberships by the chance that it is a stray, so as not to learn it as right."""
    stray_odds = _MOST_STRAYS * network(step.inputs).stray.exp() * step.belongs
    return step._replace(weights=step.weights / (1 + stray_odds[:, None]))


def train(network: Network, steps: Sequence[Step], passes: int, rate: float) -> Network:
    """Go through the steps several times, at a rate that rises briefly and then falls to nothing."""
    optimizer, draw = torch.optim.Adam(network.parameters(), rate, fused=True), np.random.default_rng(0)
    order = np.concatenate([draw.permutation(len(steps)) for _ in range(passes)])
    for done, step in enumerate(steps[number] for number in order):
        optimizer.param_groups[0]["lr"] = rate * min((done + 1) / (1 + len(order) / 20), 1 - done / len(order))
        targets = torch.stack([step.belongs, step.belongs, 1 - step.belongs], 1)
        log_odds = torch.stack(network(step.inputs), 1)
        optimizer.zero_grad()
        (binary_cross_entropy_with_logits(log_odds, targets, step.weights, reduction="sum") / STEP_ITEMS).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimizer.step()
    return network


def limit_false_alarms(network: Network, sample: Sequence[Item], corpus: Corpus, classifiers: Classifiers) -> None:
    """Shift the network's doubts, so that few of the corpus's real memberships have a positive one.

    Some memberships are true strays. Their share is estimated from those that look worse than most planted ones.
    """
    draw, parts = np.random.default_rng(0), []
    for start in range(0, len(sample), BATCH_ITEMS):
        batch = Batch(sample[start : start + BATCH_ITEMS], corpus, classifiers)
        inputs, belongs, weights = labelled_pairs(batch, batch.filed, None, draw)
        with torch.no_grad():
            parts.append(torch.stack([network(inputs).stray, weights[:, 2] * belongs, weights[:, 2] * (1 - belongs)]))
    doubts, own, planted = torch.cat(parts, 1).numpy()
    order = np.argsort(-doubts)
    own_flagged, planted_flagged = (part[order].cumsum() / (part.sum() + 1e-6) for part in (own, planted))
    strays = min(_MOST_STRAYS, 2 * np.interp(0.5, planted_flagged, own_flagged))
    too_many = order[own_flagged - strays * planted_flagged > _FALSE_ALARMS + 2 / np.count_nonzero(own)]
    network.shift_doubts(-max([_LEAST_DOUBT, *doubts[too_many[:1]].tolist()]))
