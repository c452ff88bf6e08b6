"""Examples that need no labelling: entities are shown without some of their categories, or with stray ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .batches import Batch
from .classifiers import Classifiers
from .corpus import Corpus
from .features import Pairs
from .items import Item
from .matrices import Matrix, as_ones, entries, row_numbers
from .network import Inputs
from .terms import Words

BATCH_ITEMS, STEP_ITEMS = 512, 32
_NEW_ITEMS = 0.55  # the share that is shown with no category
MISSING = 0.15  # the share of the others' categories that is hidden, and so is taken to be missing from a corpus
_TITLES_ALONE, _STRANGERS = 0.05, 0.08
_WORDS_BY_CHANCE = 0.05  # the share of its other words that a stranger keeps
_STRAYS = 4  # for each item, of each kind: any category, and any membership's
_NEIGHBOURING_STRAYS = 0.1  # their share of all strays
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
    for start in range(0, len(sample), BATCH_ITEMS):
        items = sample[start : start + BATCH_ITEMS]
        items = [_stranger(item, corpus, draw) if draw.random() < _STRANGERS else item for item in items]
        batch = Batch([_disguised(item, corpus, draw) for item in items], corpus, classifiers)
        filed = corpus.filed(items)
        yield from _split(labelled_pairs(batch, filed, withheld, draw), len(items))


def _stranger(item: Item, corpus: Corpus, draw: np.random.Generator) -> Item:
    """Make an item that fits nothing: it keeps little but the words that most entities have, such as boilerplate."""
    length = round(len(item["text"]) * 1.5 * draw.random() ** 2)  # often short
    words, entities = Words.of([item["title"], item["text"][:length]]), corpus.entities
    shares = entities.frequencies[entities.numbers_of(words.word)] / len(entities)
    is_kept = (shares > draw.uniform(0.5, 0.9, len(shares))) | (draw.random(len(shares)) < _WORDS_BY_CHANCE)
    spellings = [word if kept else f"qx{word}" for word, kept in zip(words.spellings.to_pylist(), is_kept)]
    title, text = (" ".join(compress(spellings, words.rows == row)) for row in range(2))
    return {"id": "", "title": title, "text": text, "categories": []}


def _disguised(item: Item, corpus: Corpus, draw: np.random.Generator) -> Item:
    """Hide some or all of an item's categories. In a catalogue's tree, one may give way to its parent."""
    hierarchy, shown = corpus.hierarchy, []
    for number in [] if draw.random() < _NEW_ITEMS else hierarchy.numbers_of(item["categories"]):
        if draw.random() > MISSING:
            shown.append(number)
        elif hierarchy.is_forest and draw.random() < 0.5:
            shown += hierarchy.parents[[number]].indices.tolist()
    text = "" if draw.random() < _TITLES_ALONE else item["text"]
    return {**item, "text": text, "categories": [hierarchy.names[number] for number in shown]}


def labelled_pairs(batch: Batch, filed: Matrix, withheld: Matrix | None, draw: np.random.Generator) -> Step:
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
    category_counts = np.diff(filed.indptr)[pairs.items]  # strays follow them, or many categories would excuse any
    for share, weights in (
        (1 - _NEIGHBOURING_STRAYS, at_pairs(any_category + any_membership)),
        (_NEIGHBOURING_STRAYS, at_pairs(batch.votes.of_neighbours["broad"])),
    ):
        weights *= (1 - belongs) * category_counts
        stray += share * real.sum() * weights / (weights.sum() + 1e-6)
    # A column for each field of `LogOdds`, with how much that output counts.
    by_output = np.stack([0.3 * alone, may_be_asked * is_candidate, 0.6 * (real + stray)], 1, dtype=np.float32)
    return Step(Inputs.of(pairs, is_candidate), torch.from_numpy(belongs), torch.from_numpy(by_output))


def _split(whole: Step, item_count: int) -> Iterator[Step]:
    inputs = whole.inputs
    pair_cuts = np.searchsorted(inputs.items.numpy(), [*range(0, item_count, STEP_ITEMS), item_count])
    word_cuts = np.append(0, inputs.word_counts.numpy().cumsum())[pair_cuts]
    for pairs, words in zip(map(slice, pair_cuts, pair_cuts[1:]), map(slice, word_cuts, word_cuts[1:])):
        items = inputs.items[pairs] % STEP_ITEMS
        part = Inputs(
            inputs.pairs[pairs], inputs.words[words], inputs.word_counts[pairs], items, inputs.is_candidate[pairs]
        )
        yield Step(part, whole.belongs[pairs], whole.weights[pairs])
