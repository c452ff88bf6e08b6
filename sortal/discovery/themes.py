"""Themes among the sentences that no aspect caught. Each common noun is tried as an aspect's name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..aspects.default.prototypes import BACKGROUND, seeds
from ..aspects.definitions import Aspect
from ..aspects.words import telling_words, words_of
from ..language.cleaning import clean
from ..language.decoration import undecorated
from ..language.english import EVERYDAY_NOUNS, part_of_speech
from ..language.passages import passages
from ..models.encoder import Encoder, normalised
from ..taxonomy.likeness import wording

MOST_PASSAGES = 10_000  # that are read
MOST_THEMES = 15
_CANDIDATE_NOUNS = 300
_LEAST_PASSAGES = 3  # in a theme
_NEAR = 0.3  # the cosine from which a passage is in a theme
_MARGIN = 0.1  # by which a theme must beat the aspects, to take a passage that one of them caught
_ALIKE = 0.5  # the cosine from which two themes are one
_EVERYDAY = wording(EVERYDAY_NOUNS)


class TaggedReview(NamedTuple):
    text: str
    evidence: Sequence[str]  # the sentences that an aspect caught
    weight: float = 1  # the rows of the input that it stands for
    is_frequent: bool = False  # it was taken for its many copies, not by chance, and so stands only for those


@dataclass(frozen=True)
class Theme:
    name: str
    words: list[str]
    share: float  # of the reviews
    passages: list[str]  # the most typical first


def find_themes(
    reviews: Iterable[TaggedReview],
    aspects: Sequence[Aspect],
    encoder: Encoder,
    declined: Sequence[str] = (),
    most: int = MOST_THEMES,
) -> list[Theme]:
    """Find themes, best first. Each takes its passages from those that the themes before it left."""
    sample = _Sample([TaggedReview(*review) for review in reviews])
    nouns = _common_nouns(sample.texts, {wording(aspect.name) for aspect in aspects})
    if not nouns:
        return []
    space = _Space(encoder, sample.texts)
    names = [*declined, *nouns]
    directions = space.directions_of(map(Aspect, names))  # (names, width)
    for index, name in enumerate(names):
        if name in nouns:  # towards what the word means in these reviews
            in_use = normalised(space.passages[nouns[name]].mean(0))
            directions[index] = normalised(0.6 * directions[index] + 0.4 * in_use)
    existing = space.directions_of(aspect for aspect in aspects if not aspect.catch_all)  # (aspects, width)
    cosines = space.passages @ directions.T  # (passages, names)
    to_beat = np.maximum(_NEAR, (space.passages @ existing.T).max(1) + _MARGIN)
    thresholds = np.where([text in sample.caught for text in sample.texts], to_beat, _NEAR)  # (passages,)
    novelty = space.novelty(directions, existing)  # (names,)

    def take_passages(index: int) -> np.ndarray:
        """Give a name its passages, and rule out the names that are like it."""
        is_member = cosines[:, index] > thresholds
        thresholds[is_member] = np.inf
        novelty[directions @ directions[index] > _ALIKE] = 0
        return is_member

    for index in range(len(declined)):
        take_passages(index)
    themes: list[Theme] = []
    while len(themes) < most:
        margins = (cosines - thresholds[:, None]).clip(0)
        worth = novelty * np.sqrt(margins).sum(0) * ((margins > 0).sum(0) >= _LEAST_PASSAGES)
        if not worth.any():
            break
        best = int(worth.argmax())
        themes.append(sample.theme(names[best], take_passages(best), cosines[:, best]))
    return themes


class _Sample:
    """The distinct passages of the first reviews, and the share of all reviews that each of those stands for."""

    def __init__(self, reviews: Sequence[TaggedReview]) -> None:
        self.reviews_with: dict[str, list[int]] = defaultdict(list)
        self.caught: set[str] = set()
        self.shares: list[float] = []
        total = sum(review.weight for review in reviews)
        self._read([review for review in reviews if review.is_frequent], total, MOST_PASSAGES // 2)
        self._read([review for review in reviews if not review.is_frequent], total, MOST_PASSAGES)
        self.texts = list(self.reviews_with)

    def _read(self, reviews: Sequence[TaggedReview], total_weight: float, most_passages: int) -> None:
        """Add reviews until the sample has that many passages. Those that are read stand for the others too."""
        weights: list[float] = []
        for review in reviews:
            self.caught.update(map(undecorated, review.evidence))
            for passage in passages(clean(review.text))[:100]:
                self.reviews_with[passage].append(len(self.shares) + len(weights))
            weights.append(review.weight)
            if len(self.reviews_with) >= most_passages:
                break
        if weights:
            scale = sum(review.weight for review in reviews) / sum(weights) / total_weight
            self.shares += [scale * weight for weight in weights]

    def theme(self, name: str, is_member: np.ndarray, cosines: np.ndarray) -> Theme:
        members = [self.texts[row] for row in sorted(np.flatnonzero(is_member), key=lambda row: -cosines[row])]
        words = telling_words(self.texts, is_member[:, None])[0][:8] or [name]
        reviews = {review for passage in members for review in self.reviews_with[passage]}
        return Theme(name, words, sum(self.shares[review] for review in reviews), members)


class _Space:
    """Sentence vectors, as directions from a centre between these passages and everyday review talk."""

    def __init__(self, encoder: Encoder, texts: Sequence[str]) -> None:
        vectors, background = encoder.vectors(texts), encoder.vectors(BACKGROUND)
        trust = 0.75 * len(texts) / (len(texts) + 50)  # in the passages' own mean
        self.encoder, self.centre = encoder, (1 - trust) * background.mean(0) + trust * vectors.mean(0)
        self.passages, self.background = normalised(vectors - self.centre), normalised(background - self.centre)
        self.product = normalised(vectors.mean(0) - self.centre)  # what all the reviews are about

    def directions_of(self, aspects: Iterable[Aspect]) -> np.ndarray:
        return normalised(np.array([self.encoder.vectors(seeds(aspect)).mean(0) for aspect in aspects]) - self.centre)

    def novelty(self, directions: np.ndarray, existing: np.ndarray) -> np.ndarray:
        """Rate names from 0 to 1: lower the nearer to everyday talk, to an aspect, and above all to the product."""
        to_everyday = np.sort(self.background @ directions.T, 0)[-3:].mean(0).clip(0, 1)
        to_aspects = (existing @ directions.T).max(0).clip(0, 1)
        to_product = (directions @ self.product).clip(0, 1)
        return (1 - to_everyday) * (1 - to_aspects) * (1 - to_product) ** 3


def _common_nouns(texts: Sequence[str], taken: set[frozenset[str]]) -> dict[str, list[int]]:
    """Find the commonest nouns that no aspect is named after, each with the rows that hold it."""
    holders = defaultdict(list)
    for row, text in enumerate(texts):
        for word in words_of(text):
            holders[word].append(row)
    common = sorted((word for word in holders if len(holders[word]) > 1), key=lambda word: (-len(holders[word]), word))
    fresh = (word for word in common if not wording(word) <= _EVERYDAY and wording(word) not in taken)
    nouns = (word for word in fresh if part_of_speech(word).startswith("NN"))
    return {word: holders[word] for word in islice(nouns, _CANDIDATE_NOUNS)}
