"""Fitting and loading the default tagger."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...hashing import digest
from ...language.cleaning import clean
from ...language.passages import passages
from ...models.compute import Compute, Resources, Workload
from ...models.encoder import Encoder
from ...models.references import ModelReference
from ..method import SAMPLE_SIZE, FitRequest, TaggingMethod
from ..metrics import tag_metrics
from ..scorer import Scorer, review_fault
from ..state import FitFacts, TaggerState
from ..words import telling_words
from .student import Student, length_penalty
from .teaching import TEACHERS, Lesson

_TEACHERS_FROM = 200  # passages; with fewer, larger encoders have too little to teach
_FOLDS = 4


class DefaultMethod(TaggingMethod):
    name = "default"
    default_model = "sentence-transformers/all-MiniLM-L6-v2"
    uses_sample = True
    model_is_encoder = True

    def fit(self, request: FitRequest, sample: Sequence[str], compute: Compute, threads: int = 0) -> Scorer:
        counted = sample_passages(request, sample)
        teachers = self.teachers(request, len(counted))
        encoders = [Encoder(model, compute, threads) for model in (request.model, *teachers)]
        lesson = Lesson(request.aspects, request.examples, counted, encoders)
        weights, margins = lesson.learn(range(len(request.examples)))
        names = [aspect.name for aspect in request.aspects if not aspect.catch_all]
        facts = FitFacts(
            examples=len(request.examples),
            sample=len(sample),
            words=dict(zip(names, telling_words(list(counted), margins[lesson.sample] > 0))),
            effort="full" if teachers else "quick",
            teachers=[teacher.version for teacher in teachers],
            estimated_macro_f1=_cross_validate(request, lesson, names),
        )
        return Student(replace(request.state(weights, facts), embedding=encoders[0].embedding), encoders[0])

    def load(self, state: TaggerState, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> Scorer:
        return Student(state, Encoder(state.model, compute, threads, batch_tokens, state.embedding))

    def workload(self, compute: Compute) -> Workload:
        return Workload(Resources(1, gpus=0.25 if compute.uses_gpu else 0), 8192, 1024)

    def teachers(self, request: FitRequest, passages: int) -> list[ModelReference]:
        """List the larger encoders that help to fit. They know only English, so a user's own encoder gets none."""
        settings = request.settings
        worth_it = passages >= _TEACHERS_FROM and not settings.model
        wanted = settings.effort == "full" or (settings.effort == "auto" and worth_it)
        return [ModelReference.resolve(name) for name in TEACHERS] if wanted else []


def sample_passages(request: FitRequest, sample: Sequence[str]) -> dict[str, int]:
    """Choose passages from the reviews that the tagger can read, and count how often each occurs."""
    languages = request.languages()
    readable = (text for text in map(clean, sample) if not review_fault(text, languages))
    counts = Counter(passage for text in readable for passage in passages(text))
    chosen = heapq.nsmallest(SAMPLE_SIZE, counts, key=lambda passage: digest(f"{request.settings.seed} {passage}"))
    return {passage: counts[passage] for passage in chosen}


def _cross_validate(request: FitRequest, lesson: Lesson, names: list[str]) -> float | None:
    """Estimate macro-F1 from the examples, over the aspects that they hold."""
    examples = request.examples
    if len(examples) < 3 * _FOLDS:
        return None
    order = sorted(range(len(examples)), key=lambda index: (examples[index].labels, digest(examples[index].text)))
    golds, predictions = [], []
    for fold in range(_FOLDS):
        held_out = order[fold::_FOLDS]
        weights, margins = lesson.learn(sorted(set(order) - set(held_out)))
        for index in held_out:
            rows = lesson.example_rows[index]
            golds.append(examples[index].labels)
            predictions.append(np.array(names)[margins[rows].max(0) > length_penalty(len(rows), weights)].tolist())
    present = [name for name in names if any(name in gold for gold in golds)]
    return round(tag_metrics(golds, predictions, present).macro_f1, 1) if present else None
