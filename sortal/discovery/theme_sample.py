"""The passages that themes are sought in, and how many reviews they stand for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..language.cleaning import clean
from ..language.decoration import undecorated
from ..language.detection import foreign_language
from ..language.passages import passages

MOST_PASSAGES = 10_000  # that are read
_PASSAGES_OF_A_REVIEW = 100  # so that one long text does not fill the sample


class SampledReview(NamedTuple):
    text: str
    evidence: Sequence[str] = ()  # the sentences that an aspect caught, if it was tagged
    weight: float = 1  # the rows of the input that it stands for
    is_frequent: bool = False  # it was taken for its many copies, not by chance, and so stands only for those


class ThemeSample:
    """The distinct passages of the first reviews, and the share of all reviews that each of those stands for."""

    def __init__(self, reviews: Sequence[SampledReview]) -> None:
        self._reviews_with: dict[str, list[int]] = defaultdict(list)
        self._shares: list[float] = []
        self.english: dict[str, None] = {}  # the passages of the reviews that are not clearly in another language
        self.caught = {undecorated(sentence) for review in reviews for sentence in review.evidence}
        total = sum(review.weight for review in reviews)
        self._read([review for review in reviews if review.is_frequent], total, MOST_PASSAGES // 2)
        self._read([review for review in reviews if not review.is_frequent], total, MOST_PASSAGES)
        self.passages, self.review_count = list(self._reviews_with), len(self._shares)

    def share_with(self, passages: Iterable[str]) -> float:
        """Estimate the share of all reviews that have a passage like these."""
        reviews = {review for passage in passages for review in self._reviews_with[passage]}
        return sum(self._shares[review] for review in reviews)

    def _read(self, reviews: Sequence[SampledReview], total_weight: float, most_passages: int) -> None:
        """Add reviews until the sample has that many passages. Those that are read stand for the others too."""
        weights: list[float] = []
        for review in reviews:
            own_passages = passages(clean(review.text))[:_PASSAGES_OF_A_REVIEW]
            for passage in own_passages:
                self._reviews_with[passage].append(len(self._shares) + len(weights))
            if not foreign_language(" ".join(own_passages), ["en"]):
                self.english.update(dict.fromkeys(own_passages))
            weights.append(review.weight)
            if len(self._reviews_with) >= most_passages:
                break
        if weights:
            scale = sum(review.weight for review in reviews) / sum(weights) / total_weight
            self._shares += [scale * weight for weight in weights]
