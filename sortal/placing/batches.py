"""What a corpus says of a batch of items: their neighbours, those neighbours' votes, and the likely categories."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from .classifiers import Classifiers
from .corpus import Corpus
from .items import Item
from .labels import Categories
from .matrices import Matrix, best_of_rows, entries, matrix_of, only, places_in, ranks, row_numbers, spans, with_values
from .terms import ItemTerms

_CANDIDATES, _NAME_MATCHES = 32, 40  # for each item


class Batch:
    """Items beside a corpus. One that is an entity of it is seen as if it were not."""

    def __init__(self, items: Sequence[Item], corpus: Corpus, classifiers: Classifiers) -> None:
        self.items, self.corpus, entities = items, corpus, corpus.entities
        self.terms = ItemTerms.of(items)
        self.shown = self.terms.shown()
        self.own_rows = entities.rows_of(items)
        self.is_entity = self.own_rows >= 0
        self.vectors, self.emphasis = entities.vectors_of(self.terms.compared(), self.own_rows)
        self.neighbours = entities.nearest(self.vectors, self.own_rows)
        self.log_odds = classifiers.log_odds(self.vectors, entities, self.own_rows)
        self.classified_labels = classifiers.labels
        self.filed = corpus.filed(items)

        rows, similarities = row_numbers(self.neighbours), self.neighbours.data
        places = ranks(rows)
        self.best_similarity = np.bincount(rows, similarities * (places == 0), len(items))
        relative = similarities / self.best_similarity[rows]
        weights = {"broad": relative**2, "sharp": relative**6, "ranked": 1 / (1 + places)}
        self.electorates = {kind: np.bincount(rows, weight, len(items)) for kind, weight in weights.items()}
        self.voters = {  # each is (items, entities)
            kind: with_values(self.neighbours, weight / self.electorates[kind][rows])
            for kind, weight in weights.items()
        } | {"absolute": with_values(self.neighbours, similarities**3)}

    def own(self, by_entity: Matrix) -> Matrix:
        """Give each item the row that the corpus has for it, or an empty one."""
        insiders = np.flatnonzero(self.is_entity)
        owners, found = spans(by_entity.indptr, self.own_rows[insiders])
        shape = (len(self.items), by_entity.shape[1])
        return matrix_of(insiders[owners], by_entity.indices[found], by_entity.data[found], shape)

    @cached_property
    def own_vectors(self) -> Matrix:
        return self.own(self.corpus.entities.vectors)

    @cached_property
    def votes(self) -> Votes:
        """The votes for the corpus's own categories."""
        return Votes(self, self.corpus.categories)

    def candidates(self) -> Matrix:
        """Mark the categories that are worth the network's time, apart from those held: (items, categories)."""
        votes, categories = self.votes, self.corpus.categories
        # The weights are those of a logistic regression on Wikipedia's articles.
        promise = (
            4.1 * votes.of_neighbours["broad"].power(0.25)
            + 3.5 * with_values(votes.of_signs, np.clip(votes.of_signs.data, 0, 1) ** 0.25)
            + 2.3 * self.corpus.name_index.matches(self.shown, _NAME_MATCHES)
            + 4.4 * self._classified_categories().power(0.25)
        )
        promise.data += 0.47 * np.log((len(self.corpus.entities) + 1) / (categories.sizes[promise.indices] + 1))
        only_its_own = only(votes.own, categories.sizes[votes.own.indices] == 1)
        excluded = self.corpus.hierarchy.with_implied(self.filed) + only_its_own
        return best_of_rows(only(promise, entries(excluded, row_numbers(promise), promise.indices) == 0), _CANDIDATES)

    def _classified_categories(self) -> Matrix:
        """Give the chances of the categories that have a classifier, where they are not slight: (items, categories)."""
        columns = places_in(self.classified_labels, self.corpus.categories.keys)
        numbers = np.flatnonzero(columns < len(self.classified_labels))
        chances = expit(self.log_odds[:, columns[numbers]])
        rows, places = np.nonzero((chances > 0.02) & (self.best_similarity > 0)[:, None])
        return matrix_of(rows, numbers[places], chances[rows, places], self.filed.shape)


class Votes:
    """How far a batch's neighbours and terms speak for some categories. Each matrix is (items, categories)."""

    def __init__(self, batch: Batch, categories: Categories) -> None:
        self.categories, self.own = categories, batch.own(categories.memberships)
        self.of_neighbours = {kind: voters @ categories.memberships for kind, voters in batch.voters.items()}
        self.of_signs = categories.signs.strengths(batch.emphasis, batch.is_entity, self.own)
