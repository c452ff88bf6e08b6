"""Training the network with no labelling: entities are shown without some of their categories, or with stray ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from .batches import Batch
from .classifiers import Classifiers
from .corpus import Corpus
from .features import Pairs
from .items import Item
from .matrices import Matrix, as_ones, entries, row_numbers
from .network import Inputs, Network
from .terms import Words

_BATCH_ITEMS, _STEP_ITEMS = 512, 32
_NEW_ITEMS = 0.55  # the share that is shown with no category
_MISSING = 0.15  # the share of the others' categories that is hidden, and so is taken to be missing from a corpus
_TITLES_ALONE, _STRANGERS = 0.05, 0.08
_WORDS_BY_CHANCE = 0.05  # the share of its other words that a stranger keeps
_STRAYS = 4  # for each item, of each kind: any category, and any membership's
_NEIGHBOURING_STRAYS = 0.1  # their share of all strays
_FALSE_ALARMS, _MOST_STRAYS = 0.008, 0.03  # shares of the memberships
_LEAST_DOUBT = 0.7  # the log of a likelihood ratio
_MOST_STRAY_WEIGHT = 50  # as an example of a category that an item does not belong in


class Step(NamedTuple):
    """The pairs of one step of training. `weights` has a column for each field of `LogOdds`."""

    inputs: Inputs
    belongs: Tensor  # (pairs,)
    weights: Tensor  # (pairs, 3)


def steps_of(
    sample: Sequence[Item],
    corpus: Corpus,
    classifiers: Classifiers,
    draw: np.random.Generator,
    withheld: Matrix | None = None,
) -> Iterator[Step]:
    """Turn items whose categories are right into examples.

    `withheld` is (entities, categories): memberships that the corpus was not told of. They give hard examples of
    categories with few members or none, which no search would find.
    """
    for start in range(0, len(sample), _BATCH_ITEMS):
        items = sample[start : start + _BATCH_ITEMS]
        items = [_stranger(item, corpus, draw) if draw.random() < _STRANGERS else item for item in items]
        batch = Batch([_disguised(item, corpus, draw) for item in items], corpus, classifiers)
        filed = corpus.filed(items)
        yield from _split(_examples(batch, filed, withheld, draw), len(items))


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
        (binary_cross_entropy_with_logits(log_odds, targets, step.weights, reduction="sum") / _STEP_ITEMS).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10)
        optimizer.step()
    return network


def limit_false_alarms(network: Network, sample: Sequence[Item], corpus: Corpus, classifiers: Classifiers) -> None:
    """Shift the network's doubts, so that few of the corpus's real memberships have a positive one.

    Some memberships are true strays. Their share is estimated from those that look worse than most planted ones.
    """
    draw, parts = np.random.default_rng(0), []
    for start in range(0, len(sample), _BATCH_ITEMS):
        batch = Batch(sample[start : start + _BATCH_ITEMS], corpus, classifiers)
        inputs, belongs, weights = _examples(batch, batch.filed, None, draw)
        with torch.no_grad():
            parts.append(torch.stack([network(inputs).stray, weights[:, 2] * belongs, weights[:, 2] * (1 - belongs)]))
    doubts, own, planted = torch.cat(parts, 1).numpy()
    order = np.argsort(-doubts)
    own_flagged, planted_flagged = (part[order].cumsum() / (part.sum() + 1e-6) for part in (own, planted))
    strays = min(_MOST_STRAYS, 2 * np.interp(0.5, planted_flagged, own_flagged))
    too_many = order[own_flagged - strays * planted_flagged > _FALSE_ALARMS + 2 / np.count_nonzero(own)]
    network.shift_doubts(-max([_LEAST_DOUBT, *doubts[too_many[:1]].tolist()]))


def _stranger(item: Item, corpus: Corpus, draw: np.random.Generator) -> Item:
    """Make an item that fits nothing: it keeps little but the words that most entities have, such as boilerplate."""
    words, entities = (
        Words.of([item["title"], item["text"][: round(len(item["text"]) * 1.5 * draw.random() ** 2)]]),
        corpus.entities,
    )
    shares = entities.frequencies[entities.numbers_of(words.word)] / len(entities)
    is_kept = (shares > draw.uniform(0.5, 0.9, len(shares))) | (draw.random(len(shares)) < _WORDS_BY_CHANCE)
    spellings = [word if kept else f"qx{word}" for word, kept in zip(words.spellings.to_pylist(), is_kept)]
    title, text = (" ".join(compress(spellings, words.rows == row)) for row in range(2))
    return {"id": "", "title": title, "text": text, "categories": []}


def _disguised(item: Item, corpus: Corpus, draw: np.random.Generator) -> Item:
    """Hide some or all of an item's categories. In a catalogue's tree, one may give way to its parent."""
    hierarchy, shown = corpus.hierarchy, []
    for number in [] if draw.random() < _NEW_ITEMS else hierarchy.numbers_of(item["categories"]):
        if draw.random() > _MISSING:
            shown.append(number)
        elif hierarchy.is_forest and draw.random() < 0.5:
            shown += hierarchy.parents[[number]].indices.tolist()
    text = "" if draw.random() < _TITLES_ALONE else item["text"]
    return {**item, "text": text, "categories": [hierarchy.names[number] for number in shown]}


def _examples(batch: Batch, filed: Matrix, withheld: Matrix | None, draw: np.random.Generator) -> Step:
    """Pair each item with its candidates, some strays, and its own categories, which `filed` marks."""
    corpus, count = batch.corpus, len(batch.items)
    memberships, category_count = corpus.categories.memberships, len(corpus.hierarchy.names)
    drawn = (draw.integers(category_count, size=count * _STRAYS), draw.choice(memberships.indices, count * _STRAYS))
    rows, ones = np.repeat(np.arange(count), _STRAYS), np.ones(count * _STRAYS, np.float32)
    any_category, any_membership = (Matrix((ones, (rows, columns)), filed.shape) for columns in drawn)
    candidates = as_ones(batch.candidates())
    near = filed if withheld is None else filed + batch.voters["broad"] @ withheld
    every = candidates + near + any_category + any_membership
    pairs = Pairs(batch, batch.votes, row_numbers(every), every.indices)

    def at_pairs(matrix: Matrix) -> np.ndarray:
        return entries(matrix, pairs.items, pairs.categories)

    belongs, is_candidate = at_pairs(corpus.hierarchy.with_implied(filed)), at_pairs(candidates)
    # A category with no other member teaches nothing, unless it is empty because its members were withheld.
    other_members = corpus.categories.sizes[pairs.categories] - at_pairs(batch.votes.own)
    is_informative = (other_members > 0) | ((withheld is not None) & (at_pairs(batch.votes.own) == 0))
    may_be_asked = is_informative * (1 - at_pairs(corpus.hierarchy.with_implied(batch.filed)))
    stands_for = at_pairs(any_category) * min(category_count / _STRAYS, _MOST_STRAY_WEIGHT)
    alone = may_be_asked * np.where(belongs + is_candidate + at_pairs(near) > 0, 1, stands_for)
    real, stray = at_pairs(filed), 0
    for share, weights in (
        (1 - _NEIGHBOURING_STRAYS, at_pairs(any_category + any_membership)),
        (_NEIGHBOURING_STRAYS, at_pairs(batch.votes.of_neighbours["broad"])),
    ):
        weights *= (1 - belongs) * np.diff(filed.indptr)[
            pairs.items
        ]  # so that many categories are no sign of right ones
        stray += share * real.sum() * weights / (weights.sum() + 1e-6)
    by_output = np.stack([0.3 * alone, may_be_asked * is_candidate, 0.6 * (real + stray)], 1, dtype=np.float32)
    return Step(Inputs.of(pairs, is_candidate), torch.from_numpy(belongs), torch.from_numpy(by_output))


def _split(whole: Step, item_count: int) -> Iterator[Step]:
    inputs = whole.inputs
    pair_cuts = np.searchsorted(inputs.items.numpy(), [*range(0, item_count, _STEP_ITEMS), item_count])
    word_cuts = np.append(0, inputs.word_counts.numpy().cumsum())[pair_cuts]
    for pairs, words in zip(map(slice, pair_cuts, pair_cuts[1:]), map(slice, word_cuts, word_cuts[1:])):
        items = inputs.items[pairs] % _STEP_ITEMS
        part = Inputs(
            inputs.pairs[pairs], inputs.words[words], inputs.word_counts[pairs], items, inputs.is_candidate[pairs]
        )
        yield Step(part, whole.belongs[pairs], whole.weights[pairs])
