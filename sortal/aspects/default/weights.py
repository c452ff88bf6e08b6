"""A default tagger's weights, and the names that they are stored under."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...models.adapter import Adapter
from .head import Head
from .sentiment import SentimentHead

_FORMAT_1_SHARPNESS = 20  # from its margins to log-odds


@dataclass(frozen=True)
class Weights:
    """All that a tagger adds to its base model."""

    head: Head
    sentiment: SentimentHead | None
    adapter: Adapter

    @staticmethod
    def of(stored: Mapping[str, np.ndarray]) -> Weights:
        if "caution" in stored:
            stored = _from_format_1(stored)
        sentiment = group(stored, "sentiment")
        head = Head(**group(stored, "head"))
        return Weights(head, SentimentHead(**sentiment) if sentiment else None, group(stored, "adapter"))

    def stored(self) -> dict[str, np.ndarray]:
        sentiment = vars(self.sentiment) if self.sentiment else {}
        return flattened({"head": vars(self.head), "sentiment": sentiment, "adapter": self.adapter})


def group(stored: Mapping[str, np.ndarray], name: str) -> dict[str, np.ndarray]:
    """Give the arrays that are stored as "NAME/PART", by part."""
    return {key.removeprefix(f"{name}/"): array for key, array in stored.items() if key.startswith(f"{name}/")}


def flattened(groups: Mapping[str, Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {f"{name}/{part}": array for name, arrays in groups.items() for part, array in arrays.items()}


def _from_format_1(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A tagger of format 1 is one with no adapter and no sentiment, whose thresholds are all 0.5."""
    weights, length_penalty = (_FORMAT_1_SHARPNESS * stored[name] for name in ("head", "caution"))
    head = Head(stored["centre"], stored["queries"], weights, length_penalty, np.full(len(stored["queries"]), 0.5))
    return flattened({"head": vars(head)})
