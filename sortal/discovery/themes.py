"""Themes among the sentences that no aspect caught. Each common noun is tried as an aspect's name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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
# Nouns that reviews of anything use.
_EVERYDAY = wording(
    """anyone someone everyone anything something everything nothing thing item product unit person people one bit lot
    kind sort type way part reason fact point case minute hour day week month year time today review reviewer rating
    star opinion experience purchase buy order use work need love hate problem issue complaint drawback mistake
    apology choice pro con plus couple end rest"""
)
K = dict(near=0.3, own=0.4, margin=0.1, gp=1, ap=1, prod=2, same=0.5, adj=0, tight=0.5, bg=0.25, all=1)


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
    holders = _nouns(texts, is_open | bool(K["all"]), {wording(aspect.name) for aspect in aspects})
    names = [*declined, *holders]
    if not holders:
        return []
    raw, background = encoder.vectors(texts), encoder.vectors(BACKGROUND)
    trust = len(texts) / (len(texts) + 50)
    centre = background.mean(0) + trust * (1 - K["bg"]) * (raw.mean(0) - background.mean(0))
    vectors = unit(raw - centre)

    def described(own: Sequence[Aspect]) -> np.ndarray:
        return unit(np.array([encoder.vectors(seeds(aspect)).mean(0) for aspect in own]) - centre)

    directions = described([Aspect(name) for name in names])
    for i, name in enumerate(names):
        if name in holders:
            directions[i] = unit((1 - K["own"]) * directions[i] + K["own"] * unit(vectors[holders[name]].mean(0)))
    existing = described([aspect for aspect in aspects if not aspect.catch_all])
    cosines = vectors @ directions.T  # passage, name
    bar = np.where(is_open, K["near"], np.maximum(K["near"], (vectors @ existing.T).max(1) + K["margin"]))
    everyday = np.sort(unit(background - centre) @ directions.T, 0)[-3:].mean(0)
    merit = (1 - everyday.clip(0)) ** K["gp"] * (1 - (existing @ directions.T).max(0).clip(0, 1)) ** K["ap"]
    merit *= (1 - (directions @ unit(raw.mean(0) - centre)).clip(0)) ** K["prod"]
    themes = list[Theme]()
    turned_down = list(reversed(range(len(declined))))
    while len(themes) < most:
        near = cosines > bar[:, None]
        worth = merit * ((cosines - bar[:, None]).clip(0) ** K["tight"] * near).sum(0) * (near.sum(0) >= _LEAST)
        best = turned_down.pop() if turned_down else int(worth.argmax())
        if best >= len(declined) and not worth[best]:
            break
        members = near[:, best]
        bar[members] = np.inf
        merit[directions @ directions[best] > K["same"]] = 0
        if best >= len(declined):
            rows = sorted(np.flatnonzero(members), key=lambda i: -cosines[i, best])
            words = telling_words(texts, members[:, None])[0][:8] or [names[best]]
            share = len({review for i in rows for review in owners[texts[i]]}) / count
            themes.append(Theme(names[best], words, share, [texts[i] for i in rows]))
    return themes


def _nouns(texts: Sequence[str], is_open: np.ndarray, taken: set[frozenset[str]]) -> dict[str, list[int]]:
    """The commonest in open passages, with those that hold each."""
    from textblob.en import tag

    holders = defaultdict(list)
    for index in np.flatnonzero(is_open):
        for word in words_of(texts[index]):
            holders[word].append(int(index))
    common = sorted((word for word in holders if len(holders[word]) > 1), key=lambda word: (-len(holders[word]), word))
    kinds = ("NN", "JJ") if K["adj"] else ("NN",)
    nouns = [
        word
        for word in common
        if not wording(word) <= _EVERYDAY
        and wording(word) not in taken
        and tag(word, tokenize=False)[0][1].startswith(kinds)
    ]
    return {word: holders[word] for word in nouns[:_NOUNS]}
