"""Labelled suites, and the paper's few-shot protocol on them."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..storage import StoragePath
from ..tables.files import format_of
from .definitions import Aspect, Example, read_aspects
from .examples import read_examples
from .method import sample_of
from .metrics import TagMetrics, has_single_labels, tag_metrics, with_sentiment

_ASPECTS_FILE = "aspects.yaml"


@dataclass(frozen=True)
class Suite:
    """Aspects, a pool to draw examples from, and test reviews."""

    name: str
    aspects: list[Aspect]
    pool: list[Example]
    test: list[Example]

    @property
    def aspect_names(self) -> list[str]:
        return [aspect.name for aspect in self.aspects]

    def sample(self) -> list[str]:
        """Choose unlabelled texts. Users have the texts that they tag, so the test texts count too."""
        return sample_of(example.text for example in (*self.pool, *self.test))

    def draw(self, shots: int, seed: int) -> tuple[list[Example], list[Example]]:
        """Draw `shots` training examples for each class, and then as many for validation. Rare classes draw first."""
        left = random.Random(seed).sample(self.pool, len(self.pool))
        rarest_first = sorted(self.aspect_names, key=lambda name: sum(name in example.labels for example in self.pool))
        training: list[Example] = []
        validation: list[Example] = []
        for drawn in (training, validation):
            for name in rarest_first:
                places = [place for place, example in enumerate(left) if name in example.labels][:shots]
                drawn += [left.pop(place) for place in reversed(places)]
        return training, validation

    def golds(self) -> list[tuple[str, ...]]:
        return [gold_labels(example, self.aspects) for example in self.test]

    def metrics(self, rows: Sequence[Mapping[str, Any]]) -> TagMetrics:
        """Score the test reviews' tags: `top` where each review has one label, and otherwise `labels`."""
        return review_metrics(self.test, rows, self.aspects, score_top=has_single_labels(self.golds()))


def review_metrics(
    examples: Sequence[Example], rows: Sequence[Mapping[str, Any]], aspects: Sequence[Aspect], score_top: bool = False
) -> TagMetrics:
    """Score rows of tags against labelled reviews. Sentiment is always that of `labels`, since `top` may have none."""
    catch_all = next((aspect.name for aspect in aspects if aspect.catch_all), None)
    golds = [gold_labels(example, aspects) for example in examples]
    predictions = [[row.get("top") or ""] if score_top else row.get("labels") or [] for row in rows]
    metrics = tag_metrics(golds, predictions, [aspect.name for aspect in aspects], catch_all)
    if all(row.get("sentiment") is None for row in rows):
        return metrics

    def opinions(labels: Sequence[str], sentiment: Mapping[str, str]) -> dict[str, str | None]:
        return {label: sentiment.get(label) for label in labels if label != catch_all}

    wanted = [opinions(example.labels, example.sentiment) for example in examples]
    found = [opinions(row.get("labels") or (), dict(row.get("sentiment") or ())) for row in rows]
    return with_sentiment(metrics, wanted, found)


def gold_labels(example: Example, aspects: Sequence[Aspect]) -> tuple[str, ...]:
    """Give an example's labels, or the catch-all if it has none."""
    return example.labels or tuple(aspect.name for aspect in aspects if aspect.catch_all)


def find_suites(locations: Sequence[str]) -> list[Suite]:
    """Read every suite at or below the locations."""
    folders = []
    for location in map(StoragePath.at, locations):
        found = [file.parent for file in location.files() if file.name == _ASPECTS_FILE] if location.is_folder() else []
        if not found:
            raise InputError(f"{location} is no suite: neither it nor a folder in it holds {_ASPECTS_FILE}")
        folders += found
    names = [folder.name for folder in folders]
    return [
        _read_suite(folder, folder.name if names.count(folder.name) == 1 else f"{folder.parent.name}/{folder.name}")
        for folder in folders
    ]


def _read_suite(folder: StoragePath, name: str) -> Suite:
    aspects = read_aspects(folder / _ASPECTS_FILE)

    def read(part: str) -> list[Example]:
        tables = [folder / file for file in folder.names() if file.split(".")[0] == part and format_of(folder / file)]
        if len(tables) != 1:
            raise InputError(f"{folder} needs one table called {part}, such as {part}.jsonl")
        return read_examples(tables[0], aspects).labelled

    return Suite(name, aspects, read("pool"), read("test"))
