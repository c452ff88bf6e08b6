"""The network's inputs: features of each pair of an item and a category, and of each word of that category's name.

None names a word or a language. Where the item is an entity, each count leaves it out.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from .batches import Batch, Votes
from .labels import TYPICAL_SHARE
from .matrices import entries, places_in, spans

Features = dict[str, np.ndarray]


@dataclass(frozen=True)
class Pairs:
    """Items of a batch, each with a category of `votes`. They are in the order of their items."""

    batch: Batch
    votes: Votes
    items: np.ndarray
    categories: np.ndarray

    def features(self) -> Features:
        return self._of_votes() | self._of_typical_terms() | self._of_other_categories() | self._of_item()

    def word_features(self) -> Features:
        """Describe each word of each pair's name: whether the item shows it, and whether that is to be expected."""
        batch, categories, corpus = self.batch, self.votes.categories, self.batch.corpus
        names, name_words, (pairs, words) = categories.names, corpus.name_words, self.name_words
        items, is_member, size = self.items[pairs], self._is_member[pairs], self._sizes[pairs]
        numbers = places_in(name_words.keys, names.word[words])
        word_terms, pair_terms = categories.word_terms[words], categories.pair_terms[words]
        has_word, has_pair = (entries(batch.own_vectors, items, terms) > 0 for terms in (word_terms, pair_terms))
        own_words = batch.own(name_words.carried)
        carries = entries(own_words, items, numbers)
        carriers = name_words.carriers[numbers] - carries
        carriers_showing = name_words.carriers_showing[numbers] - carries * has_word
        showing = corpus.entities.frequencies[word_terms] - has_word
        showing_pair = corpus.entities.frequencies[pair_terms] - has_pair
        shown = {
            form: entries(batch.shown, items, getattr(names, form)[words]) for form in ("word", "stem", "root", "pair")
        }
        is_last = names.pair[words] == 0
        broad, sharp = (entries(batch.voters[kind] @ name_words.carried, items, numbers) for kind in ("broad", "sharp"))
        signs = name_words.signs.strengths(batch.emphasis, batch.is_entity, own_words)
        in_others = entries(batch.filed @ name_words.of_names, items, numbers) - self._is_filed[pairs]
        members_showing = categories.members_with_word[words] - is_member * has_word
        members_showing_pair = categories.members_with_pair[words] - is_member * has_pair
        corpus_size = np.float32(len(corpus.entities) + 1)
        return {
            **{f"shown {form}": prominence for form, prominence in shown.items()},
            "stem is shown": shown["stem"] > 0,
            "shown pair before": np.roll(shown["pair"], 1),
            "is first": np.roll(is_last, 1),
            "is last": is_last,
            "is a number": names.is_number[words],
            "rarity in texts": np.log(corpus_size / (showing + 1)) / 5,
            "rarity of the pair": np.log(corpus_size / (showing_pair + 1)) / 5 * ~is_last,
            "rarity in categories": np.log(corpus_size / (carriers + 1)) / 5,
            "names with it": _log(name_words.name_counts[numbers], 1) / 2,
            "shown if carried": (carriers_showing + 0.5) / (carriers + 1),
            "carried if shown": _log((carriers_showing + 0.3) / (showing + 1)),
            "shown by members": (members_showing + 0.5) / (size + 1),
            "pair shown by members": (members_showing_pair + 0.25) / (size + 1),
            "member if shown": np.sqrt(members_showing / (showing + 1)) * (shown["word"] > 0),
            "member if the pair is shown": np.sqrt(members_showing_pair / (showing_pair + 1)) * (shown["pair"] > 0),
            "rarity if not shown": np.log(corpus_size / (carriers + 1)) / 5 * (shown["root"] == 0),
            "members among carriers": np.minimum(1, (size + 0.5) / (carriers + 0.5)),
            "smallness": 1 / (size + 1),
            "broad vote": broad,
            "log broad vote": _log(broad, 0.005),
            "sharp vote": sharp,
            "signs": _log(entries(signs, items, numbers), 0.03),
            "in another of its categories": in_others > 0,
            "it has other categories": self._other_counts[pairs] > 0,
            **self._of_fellow_members(numbers, carries, carriers / corpus_size),
            **self._of_classifier(items, names.word[words]),
        }

    @cached_property
    def name_words(self) -> tuple[np.ndarray, np.ndarray]:
        """List the words of the pairs' names: each one's pair, and its place among all names' words."""
        return spans(self.votes.categories.names.starts, self.categories)

    def typical_terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """List the terms that are typical of the pairs' categories: each one's pair, number and share of members."""
        typical = self.votes.categories.typical
        pairs, found = spans(typical.indptr, self.categories)
        terms, counts, sizes = typical.indices[found], typical.data[found], self._sizes[pairs]
        if self._is_member.any():
            counts = counts - self._is_member[pairs] * (entries(self.batch.own_vectors, self.items[pairs], terms) > 0)
        return pairs, terms, counts / (sizes + 1) * ((counts >= 2) & (counts >= TYPICAL_SHARE * sizes))

    def _of_votes(self) -> Features:
        votes = {
            kind: entries(of_kind, self.items, self.categories) for kind, of_kind in self.votes.of_neighbours.items()
        }
        absolute, categories = votes.pop("absolute"), self.votes.categories
        return {
            **{f"{kind} vote": vote for kind, vote in votes.items()},
            **{f"log {kind} vote": _log(vote, 0.003) for kind, vote in votes.items()},
            "similarity of members": _log(absolute, 1e-4),
            "mean similarity of members": _log(absolute / (self._sizes + 0.5), 1e-5),
            "signs": _log(entries(self.votes.of_signs, self.items, self.categories), 0.003),
            "size": _log(self._sizes, 0.5),
            "smallness": 1 / (self._sizes + 1),
            "is empty": self._sizes == 0,
            "share of the corpus": _log((self._sizes + 0.5) / len(self.batch.corpus.entities)) / 2,
            "words in the name": _log(np.diff(categories.names.starts)[self.categories], 0.5),
            **self._of_classifier(self.items, categories.keys[self.categories]),
        }

    def _of_typical_terms(self) -> Features:
        pairs, terms, shares = self.typical_terms()
        in_item = entries(self.batch.vectors, self.items[pairs], terms)
        weights = shares * self.batch.corpus.entities.rarities[terms]
        squares, essential, is_there = weights * weights, weights * shares * shares, in_item > 0
        product, length, covered, needed, met = (
            np.bincount(pairs, values, len(self.items))
            for values in (weights * in_item, squares, squares * is_there, essential, essential * is_there)
        )
        return {
            "cosine with typical terms": 3 * product / np.sqrt(length + 1e-3),
            "weight of typical terms": _log(length, 1),
            "share of typical terms": covered / (length + 1),
            "share of essential terms": met / (needed + 0.3),
            "essential terms shown": _log(met, 0.3),
            "essential terms lacked": _log(needed - met, 0.3),
        }

    def _of_other_categories(self) -> Features:
        """Say how often the pair's category goes with the others that the item is filed in."""
        batch, existing, count = self.batch, self.batch.votes, len(self.items)
        pairs, others, in_other = self._others
        shared = (
            entries(self.votes.categories.overlaps, others, self.categories[pairs]) - in_other * self._is_member[pairs]
        )
        other_sizes = existing.categories.sizes[others] - in_other
        of_other, of_category = shared / (other_sizes + 1), shared / (self._sizes[pairs] + 1)
        by_chance = other_sizes * self._sizes[pairs] / len(batch.corpus.entities)
        return {
            "has other categories": self._other_counts > 0,
            "other categories": _log(self._other_counts, 1),
            "most of another's members": np.sqrt(_maxima(pairs, of_other, count)),
            "most members in another": np.sqrt(_maxima(pairs, of_category, count)),
            "others' members in all": np.sqrt(np.bincount(pairs, of_other, len(self.items))),
            "shuns another": _log(_maxima(pairs, (by_chance + 0.1) / (shared + 0.1), count), 1),
            "others that share a member": np.bincount(pairs, shared > 0, len(self.items)) / (self._other_counts + 0.5),
        }

    def _of_fellow_members(self, numbers: np.ndarray, carries: np.ndarray, usual_shares: np.ndarray) -> Features:
        """Say how often each word is carried by the members of the item's other categories."""
        corpus, (pairs, others, in_other) = self.batch.corpus, self._others
        words, found = spans(np.searchsorted(pairs, np.arange(len(self.items) + 1)), self.name_words[0])
        others, in_other = others[found], in_other[found]
        carrying = entries(corpus.name_words.carrying_members, others, numbers[words]) - in_other * carries[words]
        shares = (carrying + 3 * usual_shares[words]) / (corpus.categories.sizes[others] - in_other + 3)
        lifts = _log((shares + 1e-4) / (usual_shares[words] + 1e-4))
        counts = np.bincount(words, minlength=len(numbers)) + 0.5
        return {
            "most fellow members": np.sqrt(_maxima(words, shares, len(numbers))),
            "highest lift among fellows": _maxima(words, lifts, len(numbers)),
            "mean lift among fellows": np.bincount(words, lifts, len(numbers)) / counts,
        }

    def _of_item(self) -> Features:
        batch = self.batch
        by_item = {
            "best similarity": batch.best_similarity,
            "log best similarity": _log(batch.best_similarity, 0.01),
            "broad electorate": _log(batch.electorates["broad"], 0.1),
            "sharp electorate": _log(batch.electorates["sharp"], 0.1),
            "neighbours' categories": _log(batch.voters["broad"] @ batch.corpus.category_counts, 0.5),
            "length": _log(np.diff(batch.shown.indptr), 1) - 1.5,
        }
        return {name: values[self.items] for name, values in by_item.items()}

    def _of_classifier(self, items: np.ndarray, labels: np.ndarray) -> Features:
        columns = places_in(self.batch.classified_labels, labels)
        log_odds, has_one = self.batch.log_odds[items, columns], columns < len(self.batch.classified_labels)
        return {"has a classifier": has_one, "log-odds": log_odds.clip(-12, 8) / 4, "chance": has_one * expit(log_odds)}

    @cached_property
    def _others(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """List the other categories of each pair's item: the pair, the category, and whether the corpus agrees."""
        pairs, found = spans(self.batch.filed.indptr, self.items)
        others = self.batch.filed.indices[found]
        is_another = (others != self.categories[pairs]) | (self.votes is not self.batch.votes)
        pairs, others = pairs[is_another], others[is_another]
        return pairs, others, entries(self.batch.votes.own, self.items[pairs], others)

    @cached_property
    def _is_member(self) -> np.ndarray:
        """Whether the corpus counts the item among the category's members, as 0 or 1."""
        return entries(self.votes.own, self.items, self.categories)

    @cached_property
    def _sizes(self) -> np.ndarray:
        return self.votes.categories.sizes[self.categories] - self._is_member

    @cached_property
    def _is_filed(self) -> np.ndarray:
        """Whether the item itself says that it has the category, as 0 or 1."""
        if self.votes is not self.batch.votes:
            return np.zeros(len(self.items), np.float32)
        return entries(self.batch.filed, self.items, self.categories)

    @cached_property
    def _other_counts(self) -> np.ndarray:
        return np.diff(self.batch.filed.indptr)[self.items] - self._is_filed


def _log(values: np.ndarray, floor: float = 0) -> np.ndarray:
    """Take a logarithm, scaled to about the size of the other features."""
    return np.log(np.maximum(values, 0) + floor, dtype=np.float32) / 3


def _maxima(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Give each group's largest value, or 0 if that is more."""
    maxima = np.zeros(count, values.dtype)
    np.maximum.at(maxima, groups, values)
    return maxima
