"""Themes among the sentences that no aspect caught. Each common noun is tried as an aspect's name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..aspects.definitions import Aspect
from ..aspects.encoder import Encoder, unit
from ..aspects.passages import passages
from ..aspects.teaching import BACKGROUND, seeds
from ..aspects.words import telling_words, words_of
from ..text import clean
from .overlap import wording

PASSAGES = 10_000  # that are read
THEMES = 15
_NOUNS = 300
_LEAST = 3  # passages in a theme
_NEAR = 0.3  # the cosine from which a passage is in a theme
_MARGIN = 0.1  # by which a theme must beat the aspects, to take a passage that one of them caught
_ALIKE = 0.5  # the cosine from which two themes are one
# Nouns that reviews of anything use.
_EVERYDAY = wording(
    """anyone someone everyone anything something everything nothing thing item product unit person people one bit lot
    kind sort type way part reason fact point case minute hour day week month year time today review reviewer rating
    star opinion experience purchase buy order use work need love hate problem issue complaint drawback mistake
    apology choice pro con plus couple end rest"""
)


@dataclass(frozen=True)
class Theme:
    name: str
    words: list[str]
    share: float  # of the reviews
    passages: list[str]  # the most typical first


def find_themes(
    reviews: Iterable[tuple[str, Sequence[str]]],
    aspects: Sequence[Aspect],
    encoder: Encoder,
    declined: Sequence[str] = (),
    most: int = THEMES,
) -> list[Theme]:
    """Best first. Each review comes with the sentences that were evidence for an aspect."""
    owners, caught, count = defaultdict(list), set[str](), 0
    for count, (text, evidence) in enumerate(reviews, 1):
        caught.update(evidence)
        for passage in passages(clean(text))[:100]:
            owners[passage].append(count)
        if len(owners) >= PASSAGES:
            break
    texts = list(owners)
    is_open = np.array([text not in caught for text in texts])
    holders = _nouns(texts, {wording(aspect.name) for aspect in aspects})
    if not holders:
        return []
    raw, background = encoder.vectors(texts), encoder.vectors(BACKGROUND)
    trust = 0.75 * len(texts) / (len(texts) + 50)
    centre = (1 - trust) * background.mean(0) + trust * raw.mean(0)
    vectors = unit(raw - centre)

    def described(own: Iterable[Aspect]) -> np.ndarray:
        return unit(np.array([encoder.vectors(seeds(aspect)).mean(0) for aspect in own]) - centre)

    names = [*declined, *holders]
    directions = described(map(Aspect, names))
    for i, name in enumerate(names):
        if name in holders:  # towards what the word means in these reviews
            directions[i] = unit(0.6 * directions[i] + 0.4 * unit(vectors[holders[name]].mean(0)))
    existing = described(aspect for aspect in aspects if not aspect.catch_all)
    cosines = vectors @ directions.T  # passage, name
    bar = np.where(is_open, _NEAR, np.maximum(_NEAR, (vectors @ existing.T).max(1) + _MARGIN))
    # A name is worth less the nearer it is to everyday talk, to an aspect, and above all to the product itself.
    everyday = np.sort(unit(background - centre) @ directions.T, 0)[-3:].mean(0)
    nearness = np.array([everyday, (existing @ directions.T).max(0), directions @ unit(raw.mean(0) - centre)])
    merit = ((1 - nearness.clip(0, 1)) ** [[1], [1], [3]]).prod(0)
    themes = list[Theme]()
    turned_down = list(reversed(range(len(declined))))
    while len(themes) < most:
        near = cosines > bar[:, None]
        worth = merit * np.sqrt((cosines - bar[:, None]).clip(0)).sum(0) * (near.sum(0) >= _LEAST)
        if not (turned_down or worth.any()):
            break
        best = turned_down.pop() if turned_down else int(worth.argmax())
        members = near[:, best]
        bar[members] = np.inf
        merit[directions @ directions[best] > _ALIKE] = 0
        if best >= len(declined):
            rows = sorted(np.flatnonzero(members), key=lambda i: -cosines[i, best])
            words = telling_words(texts, members[:, None])[0][:8] or [names[best]]
            share = len({review for i in rows for review in owners[texts[i]]}) / count
            themes.append(Theme(names[best], words, share, [texts[i] for i in rows]))
    return themes


def _nouns(texts: Sequence[str], taken: set[frozenset[str]]) -> dict[str, list[int]]:
    """The commonest, with the passages that hold each."""
    from textblob.en import tag

    holders = defaultdict(list)
    for index, text in enumerate(texts):
        for word in words_of(text):
            holders[word].append(index)
    common = sorted((word for word in holders if len(holders[word]) > 1), key=lambda word: (-len(holders[word]), word))
    fresh = (word for word in common if not wording(word) <= _EVERYDAY and wording(word) not in taken)
    nouns = (word for word in fresh if tag(word, tokenize=False)[0][1].startswith("NN"))
    return {word: holders[word] for word in islice(nouns, _NOUNS)}
