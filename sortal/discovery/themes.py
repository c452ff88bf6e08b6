"""Finding themes: the few aspects that together best explain a sample of reviews.

The tagger's own head scores each passage for each candidate. A candidate's *evidence* in a passage is its log-odds
above 0, and its *gain* is the evidence that would be lost without it, when each passage counts for its best aspect.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ..aspects.default.encoded import EncodedReviews
from ..aspects.default.packaged import OpinionEncoder
from ..aspects.default.prototypes import described_head
from ..aspects.definitions import Aspect
from ..aspects.words import telling_words
from ..language.demonstratives import most_pointed_at
from ..models.encoder import Encoder
from .candidates import Candidate, list_candidates
from .phrases import Phrases
from .theme_sample import ThemeSample

MOST_THEMES = 20  # in a first list
MOST_FURTHER_THEMES = 15  # beside a list that the user has
_SHORTLISTED_COMMON, _SHORTLISTED_PHRASES = 40, 25
_DROPS_BETWEEN_SCORINGS = 15
_PASSAGES_AT_ONCE = 1000  # that are scored, which bounds memory
_LEAST_PASSAGES = 3  # in a theme
_LEAST_GAIN = 0.003  # as a share of all the evidence
_LEAST_NOVELTY = 0.35  # the share of a theme's evidence that must lie outside each of the user's aspects
_ALIKE = 0.8  # the Dice coefficient of two aspects' evidence, from which they are one
_LIKE_THE_PRODUCT = 0.6  # the cosine of an aspect's evidence with the product's, from which it is the product
_OVERALL = Aspect("overall opinion", "Overall satisfaction, recommending it and coming back")


@dataclass(frozen=True)
class Theme:
    name: str
    description: str
    words: list[str]  # that set its passages apart
    share: float  # of the reviews
    passages: list[str]  # the most typical first


class ThemeFinder:
    """Encodes a sample once, and finds its themes. `encoder` has the adapter of `start`."""

    def __init__(self, sample: ThemeSample, start: OpinionEncoder, encoder: Encoder) -> None:
        self.sample, self.start, self.encoder = sample, start, encoder
        self.phrases = Phrases(sample.english)
        self.encoded = EncodedReviews.of(encoder, [[passage] for passage in sample.passages])

    def find(
        self, aspects: Sequence[Aspect] = (), caught: Collection[str] = (), declined: Sequence[str] = ()
    ) -> list[Theme]:
        """Find the themes that `aspects` lack, best first. `caught` has the passages that a tagger gave to those."""
        if not self.sample.passages:
            return []
        own = [aspect for aspect in aspects if not aspect.catch_all]
        rivals = [*own, *map(Aspect, declined), _OVERALL]  # they keep their passages, and are no themes
        foreign = (passage for passage in self.sample.passages if passage not in self.sample.english)
        product = list(map(Aspect, [*self.phrases.product_words(), *most_pointed_at(foreign)]))
        candidates = list_candidates(self.phrases, [*rivals, *product, *(Aspect(aspect.name) for aspect in aspects)])
        is_tagged = self._tagged(own, caught)
        shortlist = self._shortlist(candidates, rivals, product)
        chosen, evidence = self._eliminate(shortlist, rivals, is_tagged, MOST_FURTHER_THEMES if own else MOST_THEMES)
        worth, evidence = _worth(chosen, evidence, is_tagged), evidence[:, : len(chosen)]
        words = telling_words(self.sample.passages, evidence > 0)
        themes = [self._theme(*parts) for parts in zip(chosen, evidence.T, words)]
        ranks = -worth if own else -np.array([theme.share for theme in themes])
        return [themes[index] for index in np.argsort(ranks, kind="stable")]

    def _tagged(self, aspects: Sequence[Aspect], caught: Collection[str]) -> np.ndarray:
        """Mark each aspect's passages, and last those that only the tagger caught, as through its examples."""
        is_caught = np.array([passage in caught for passage in self.sample.passages])
        is_described = self._evidence(aspects) > 0 if aspects else np.zeros((len(is_caught), 0), bool)
        return np.c_[is_described, is_caught & ~is_described.any(1)]  # (passages, aspects + 1)

    def _shortlist(
        self, candidates: Sequence[Candidate], rivals: Sequence[Aspect], product: Sequence[Aspect]
    ) -> list[Candidate]:
        """Choose common aspects and then phrases by their gain, leaving out those that are like an earlier one."""
        taken = [*rivals, *product]
        evidence = self._evidence([*taken, *(candidate.aspect for candidate in candidates)])  # (passages, aspects)
        products = evidence.T @ evidence  # (aspects, aspects)
        squares = products.diagonal() + 1e-9
        is_alike = 2 * products / np.add.outer(squares, squares) > _ALIKE
        is_proportional = products / np.sqrt(np.outer(squares, squares)) > _LIKE_THE_PRODUCT
        priors = np.r_[np.zeros(len(taken)), _priors(candidates, evidence[:, len(taken) :])]
        priors[is_alike[: len(rivals)].any(0) | is_proportional[len(rivals) : len(taken)].any(0)] = 0
        is_phrase = np.r_[np.zeros(len(taken), bool), [candidate.is_phrase for candidate in candidates]]
        best_so_far, shortlist = evidence[:, : len(rivals)].max(1), []
        for is_eligible, count in ((~is_phrase, _SHORTLISTED_COMMON), (is_phrase, _SHORTLISTED_PHRASES)):
            for _ in range(count):
                gains = is_eligible * priors * (evidence - best_so_far[:, None]).clip(0).sum(0)
                if not gains.any():
                    break
                best = gains.argmax()
                shortlist.append(candidates[best - len(taken)])
                best_so_far = np.maximum(best_so_far, evidence[:, best])
                priors[is_alike[best]] = 0
        return shortlist

    def _eliminate(
        self, shortlist: Sequence[Candidate], rivals: Sequence[Aspect], is_tagged: np.ndarray, most: int
    ) -> tuple[list[Candidate], np.ndarray]:
        """Drop the candidate with the least gain, until all deserve a place. Also gives their and the rivals' evidence.

        The head sets each aspect against the others, which takes out what they all share: the product. So the
        passages are scored again as the list shrinks, and the last scores are close to those of a tagger.
        """
        kept = list(shortlist)
        while True:
            evidence = self._evidence([*(candidate.aspect for candidate in kept), *rivals])
            for dropped in range(_DROPS_BETWEEN_SCORINGS):
                worth = _worth(kept, evidence, is_tagged)
                if len(kept) <= most and (worth > _LEAST_GAIN * evidence.max(1).sum()).all():
                    if not dropped:
                        return kept, evidence
                    break
                weakest = len(kept) - 1 - int(worth[::-1].argmin())  # of equals, the last to be shortlisted
                del kept[weakest]
                evidence = np.delete(evidence, weakest, 1)

    def _evidence(self, aspects: Sequence[Aspect]) -> np.ndarray:
        """Score the passages as a tagger with these aspects would: (passages, aspects)."""
        head, rows = described_head(self.start, self.encoder, aspects), range(len(self.encoded))
        parts = (self.encoded.take(rows[first : first + _PASSAGES_AT_ONCE]) for first in rows[::_PASSAGES_AT_ONCE])
        return np.vstack([part.features(head) @ head.weights for part in parts]).clip(0)

    def _theme(self, candidate: Candidate, evidence: np.ndarray, words: list[str]) -> Theme:
        """Gather a candidate's passages, and give a phrase its description."""
        name, description = candidate.aspect.name, candidate.aspect.description
        passages = [self.sample.passages[row] for row in np.argsort(-evidence, kind="stable") if evidence[row] > 0]
        if candidate.is_phrase:
            description = self.phrases.describe(name, words, passages)
        return Theme(name, description, words, self.sample.share_with(passages), passages)


def _priors(candidates: Sequence[Candidate], evidence: np.ndarray) -> np.ndarray:
    """Trust a phrase only as far as its mentions bear out the number of passages that it takes: from 0 to 1."""
    mentions = np.array([candidate.mentions for candidate in candidates])
    return np.minimum(1, mentions / np.maximum(1, (evidence > 0).sum(0)))


def _worth(candidates: Sequence[Candidate], evidence: np.ndarray, is_tagged: np.ndarray) -> np.ndarray:
    """Weigh the gains of the candidates, which are the first columns, by their priors and by how new they are."""
    count = len(candidates)
    second_best, best = np.sort(np.pad(evidence, [(0, 0), (1, 0)]), 1)[:, -2:].T
    gains = np.bincount(evidence.argmax(1), best - second_best, count)[:count]
    return gains * _priors(candidates, evidence[:, :count]) * _novelty(evidence[:, :count], is_tagged)


def _novelty(evidence: np.ndarray, is_tagged: np.ndarray) -> np.ndarray:
    """Give the share of each theme's evidence outside the aspect nearest to it, or 0 if there is too little.

    Aspects count one at a time, since a sentence that speaks of two things may be tagged for the other one.
    """
    novelty = 1 - (is_tagged.T @ evidence).max(0) / (evidence.sum(0) + 1e-9)
    return novelty * (novelty >= _LEAST_NOVELTY) * ((evidence > 0).sum(0) >= _LEAST_PASSAGES)
