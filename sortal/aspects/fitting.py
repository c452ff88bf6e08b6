"""Fitting a tagger, by either method."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..compute import Compute
from ..hashing import digest
from ..language import foreign_language
from ..models import ModelRef
from ..storage import Place
from ..text import clean
from .decisions import Scorer, text_fault
from .definitions import Aspect, Example
from .encoder import Encoder
from .metrics import tag_metrics
from .passages import passages
from .saved import Fitted
from .settings import Settings
from .student import Student, length_penalty
from .teaching import TEACHERS, Lesson
from .words import telling_words

if TYPE_CHECKING:
    from .masked import MaskedModel

SAMPLE = 3000  # reviews, and also passages
_FULL_FROM = 200  # passages; with fewer, larger encoders have too little to teach
_MULTILINGUAL_FROM = 100_000  # tokens in the vocabulary
_FOLDS = 4


@dataclass(frozen=True)
class Outcome:
    fitted: Fitted
    scorer: Scorer
    tuned: Any = None  # the language model, if its weights changed

    def save(self, folder: Place) -> None:
        self.fitted.save(folder, self.tuned)


def sample_of(texts: Iterable[str]) -> list[str]:
    """Distinct reviews, chosen by hash: the same whatever their order, and samples of parts merge to the whole's."""
    return heapq.nsmallest(SAMPLE, set(texts), key=digest)


@dataclass(frozen=True)
class Fit:
    """All that a fit needs, apart from the sample of reviews."""

    aspects: list[Aspect]
    examples: Sequence[Example]
    settings: Settings
    model: ModelRef
    validation: Sequence[Example] = ()

    def run(self, sample: Sequence[str], compute: Compute, threads: int = 0) -> Outcome:
        facts = {"examples": len(self.examples), "sample": len(sample)}
        if self.settings.method == "paper":
            return self._paper(sample, facts, compute, threads)
        return self._default(sample, facts, compute, threads)

    def languages(self) -> list[str]:
        asked = self.settings.languages
        if asked == "auto":
            config = Place.at(self.model.fetch(weights=False) / "config.json").read_json()
            asked = "any" if config.get("vocab_size", 0) >= _MULTILINGUAL_FROM else "en"
        return [] if asked == "any" else sorted(code.strip().lower() for code in asked.split(","))

    def teachers(self, passages: int) -> list[ModelRef]:
        """They know English only, so by default another encoder stands alone."""
        settings = self.settings
        full = settings.effort == "full" or (
            settings.effort == "auto" and passages >= _FULL_FROM and not settings.model
        )
        return [ModelRef.resolve(name) for name in TEACHERS if full and settings.method == "default"]

    def _fitted(self, weights: dict[str, np.ndarray], facts: dict[str, Any]) -> Fitted:
        return Fitted(self.aspects, self.settings, self.model, self.languages(), weights, facts)

    def verbalize(self, model: MaskedModel, sample: Sequence[str]) -> dict[str, np.ndarray]:
        """The one step in which the paper's method differs from its baselines."""
        from .verbalizer import build

        return build(model, self.aspects, self.settings)

    def _paper(self, sample: Sequence[str], facts: dict[str, Any], compute: Compute, threads: int) -> Outcome:
        from .masked import MaskedModel
        from .tuning import tune
        from .verbalizer import Verbalizer

        settings = self.settings
        model = MaskedModel(self.model.fetch(), compute, threads)
        weights = self.verbalize(model, sample)
        verbalizer = Verbalizer(model, weights, self.aspects, settings.template)
        if self.examples:
            tune(verbalizer, self.aspects, self.examples, self.validation, settings.frozen, settings.seed)
            weights["log_weights"] = verbalizer.log_weights.cpu().numpy()
        facts["words"] = {aspect.name: words for aspect, words in zip(self.aspects, verbalizer.words())}
        tuned = model.model if self.examples and not settings.frozen else None
        return Outcome(self._fitted(weights, facts), verbalizer, tuned)

    def _default(self, sample: Sequence[str], facts: dict[str, Any], compute: Compute, threads: int) -> Outcome:
        counted = self.passages_of(sample)
        texts = list(counted)
        models = [self.model, *self.teachers(len(texts))]
        encoders = [Encoder(model, compute, threads) for model in models]
        lesson = Lesson(self.aspects, self.examples, counted, encoders)
        weights, margins = lesson.learn(range(len(self.examples)))
        real = [aspect.name for aspect in self.aspects if not aspect.catch_all]
        facts |= {
            "effort": "full" if models[1:] else "quick",
            "teachers": [model.describe() for model in models[1:]],
            "words": dict(zip(real, telling_words(texts, margins[lesson.sample] > 0))),
            "estimated_macro_f1": self._estimate(lesson, real),
        }
        return Outcome(self._fitted(weights, facts), Student(encoders[0], weights, self.aspects))

    def passages_of(self, sample: Sequence[str]) -> dict[str, int]:
        languages = self.languages()
        readable = (text for text in map(clean, sample) if not (text_fault(text) or foreign_language(text, languages)))
        found = Counter(one for text in readable for one in passages(text))
        chosen = heapq.nsmallest(SAMPLE, found, key=lambda text: digest(f"{self.settings.seed} {text}"))
        return {text: found[text] for text in chosen}

    def _estimate(self, lesson: Lesson, real: list[str]) -> float | None:
        """Cross-validated on the examples, over the aspects that they hold."""
        count = len(self.examples)
        if count < 3 * _FOLDS:
            return None
        order = sorted(range(count), key=lambda i: (self.examples[i].labels, digest(self.examples[i].text)))
        predicted = {}
        for fold in range(_FOLDS):
            held = order[fold::_FOLDS]
            weights, margins = lesson.learn(sorted(set(order) - set(held)))
            for i in held:
                rows = lesson.example_rows[i]
                predicted[i] = np.array(real)[margins[rows].max(0) > length_penalty(len(rows), weights)].tolist()
        golds = [self.examples[i].labels for i in predicted]
        present = [name for name in real if any(name in gold for gold in golds)]
        return round(tag_metrics(golds, list(predicted.values()), present)["macro_f1"], 1) if present else None
