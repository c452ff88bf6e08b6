"""The first step of fitting: a head from the aspects' names and descriptions alone.

Each aspect is set against the others, and against everyday review talk. Its cosines mean the same in any corpus, so no
aspect is forced to be common or rare, and a file of three reviews needs no statistics.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...language.english import OPINION_FRAMES
from ...models.encoder import Encoder, normalised
from ..definitions import Aspect
from .head import Head
from .packaged import OpinionEncoder

BACKGROUND = Path(__file__).with_name("background.txt").read_text(encoding="utf-8").splitlines()
_BACKGROUND_ASPECTS = 3  # how many aspects everyday review talk counts as


def seeds(aspect: Aspect) -> list[str]:
    """List sentences and phrases that stand for an aspect."""
    name = aspect.name.replace("_", " ")
    found = [name, *(frame.format(name) for frame in OPINION_FRAMES)]
    if aspect.description:
        terms = (term.strip() for term in re.split(r"[,:;]| and | or ", aspect.description))
        found += [f"{name}: {aspect.description}", aspect.description, *filter(None, terms)]
    return found


def wordings(aspect: Aspect) -> list[str]:
    """List the ways of naming an aspect that the opinion encoders were trained on."""
    name = aspect.name.replace("_", " ")
    return [name, aspect.description, f"{name}: {aspect.description}"] if aspect.description else [name]


def mean_vectors(encoder: Encoder, texts: Sequence[Sequence[str]]) -> np.ndarray:
    """Embed each group of texts as its mean: (groups, width)."""
    vectors = encoder.vectors([text for of_group in texts for text in of_group])
    return np.array([part.mean(0) for part in np.split(vectors, np.cumsum(list(map(len, texts)))[:-1])])


def opinion_queries(prototypes: Any, background: Any, contrast: Any) -> Any:
    """Turn each prototype away from the others. The background gives a lone aspect something to differ from."""
    others = (prototypes.sum(0) + _BACKGROUND_ASPECTS * background) / (len(prototypes) + _BACKGROUND_ASPECTS)
    return normalised(prototypes - contrast * others)


def plain_centre_and_queries(encoder: Encoder, aspects: Sequence[Aspect]) -> tuple[np.ndarray, np.ndarray]:
    """Place the aspects for an encoder that was not trained on opinions, and whose vectors may all be alike."""
    vectors = mean_vectors(encoder, [*map(seeds, aspects), BACKGROUND])
    prototypes, background = vectors[:-1], vectors[-1]
    weight = max(1.0, len(aspects) / _BACKGROUND_ASPECTS)
    centre = (prototypes.sum(0) + weight * background) / (len(aspects) + weight)
    return centre, normalised(prototypes - centre)


def described_head(start: OpinionEncoder, encoder: Encoder, aspects: Sequence[Aspect]) -> Head:
    calibration = start.card.calibration
    if start.arrays:
        prototypes = normalised(mean_vectors(encoder, list(map(wordings, aspects))))
        queries = opinion_queries(prototypes, start.arrays["background"], start.arrays["contrast"])
        centre = np.zeros_like(queries[0])
        directions = queries + start.arrays["opinion"]  # which leans towards opinions, and away from mere mentions
    else:
        centre, queries = plain_centre_and_queries(encoder, aspects)
        directions = queries
    count = len(aspects)
    weights = [calibration.sentence * directions.T, calibration.word * np.eye(count), np.full(count, calibration.bias)]
    length_penalty = np.array([calibration.length_penalty], np.float32)
    return Head(centre, queries, np.vstack(weights, dtype=np.float32), length_penalty, np.full(count, 0.5))
