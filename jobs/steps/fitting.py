"""Fitting a tagger on one node, for `fit` and for `tag --aspects`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

from sortal.aspects.definitions import Example, read_aspects
from sortal.aspects.examples import ReviewColumns, read_examples
from sortal.aspects.labelling import labelling_sheet, offer_sheet
from sortal.aspects.method import FitRequest, ModelChoice, sample_of
from sortal.aspects.methods import tagging_method
from sortal.aspects.settings import Settings
from sortal.aspects.state import TaggerState
from sortal.documents import Format
from sortal.errors import InputError
from sortal.models.compute import Compute
from sortal.models.references import ModelReference
from sortal.storage import StoragePath
from sortal.tables import Reading

from ..bulk.shards import Shard
from ..bulk.staging import Staged
from ..console import printable, say
from ..runs.folder import OutputFolder
from ..runs.life_cycle import Job
from .review_samples import fitting_sample, survey
from .watching import watching

_WORDS_SHOWN_FROM = 100  # sampled reviews; the words found in fewer say little


@dataclass(frozen=True, kw_only=True)
class FittingOptions:
    """How reviews and examples are read, and how a tagger is fitted on them."""

    examples: str | None = None
    settings: Settings = Settings()
    columns: ReviewColumns = ReviewColumns()
    reading: Reading = Reading()


@dataclass(frozen=True)
class FitProgress:
    step: str
    done: int
    total: int
    unit: str


_PROGRESS_FORMAT = Format(FitProgress)


def resolve_model(folder: OutputFolder, choice: ModelChoice, role: str = "model") -> ModelReference:
    """Pin the model that a tagger is fitted on, at the revision that the folder has been using."""
    if choice.reason:
        say(choice.reason)
    return ModelReference.resolve(choice.name, folder.pinned_revision(role, choice.name) or choice.revision)


def read_request(
    folder: OutputFolder, aspects_file: str, options: FittingOptions, model_so_far: str | None = None
) -> FitRequest:
    """Read the aspects and the examples, and choose a model for those. `suited_to` then looks at the reviews."""
    aspects, examples = read_aspects(aspects_file, options.reading.encoding), list[Example]()
    if options.examples:
        examples, unlabelled = read_examples(options.examples, aspects, options.columns, options.reading)
        if not examples:
            raise InputError(f"{StoragePath.at(options.examples)} holds no labelled row")
        if unlabelled:
            say(f"Skipped {unlabelled:,} examples that are not labelled yet.")
    samples = [sample_of(example.text for example in examples)]
    choice = tagging_method(options.settings.method).choose_model(options.settings, samples, model_so_far)
    return FitRequest(aspects, examples, options.settings, resolve_model(folder, choice))


def suited_to(job: Job, request: FitRequest, reviews: Staged) -> FitRequest:
    """Give the request another model if its own cannot read many of the reviews, or of those since the last run."""
    if request.settings.model:
        return request
    cache = job.attempt.published_shards("cache")
    choice = job.runner.call(_choose_model, request.settings, reviews, cache, request.model.name)
    return replace(request, model=resolve_model(job.folder, choice)) if choice.reason else request


def fit_tagger(
    job: Job, request: FitRequest, reviews: Staged | None, compute: Compute, target: StoragePath
) -> TaggerState:
    """Fit a tagger into a new folder, say what it learnt, and offer reviews to label next."""
    method, progress_file = tagging_method(request.settings.method), job.scratch / "fit-progress.json"
    for teacher in method.teachers(request, reviews.counts.input if reviews else 0):
        job.share(teacher)
    request = replace(request, model=job.share(request.model), report=partial(_note_progress, progress_file))
    say("Fitting the tagger.")
    with job.timed("fit"), watching(progress_file, _PROGRESS_FORMAT, _show_progress):
        resources = method.fitting_resources(request, compute)
        sheet = job.runner.call_with_model(resources, _fit, request, reviews, compute, target)
    tagger = TaggerState.read(target)
    _say_what_was_learnt(tagger)
    if sheet:
        say(f"To improve it, fill in the labels of {offer_sheet(sheet, job.out)} and give that as --examples.")
    return tagger


def _choose_model(settings: Settings, reviews: Staged, cache: Sequence[Shard], so_far: str) -> ModelChoice:
    return tagging_method(settings.method).choose_model(settings, survey(reviews, cache), so_far)


def _fit(
    request: FitRequest, reviews: Staged | None, compute: Compute, target: StoragePath, threads: int
) -> bytes | None:
    """Fit and write the tagger. Returns the sheet of reviews to label, if there is one."""
    method, sample = tagging_method(request.settings.method), fitting_sample(reviews) if reviews else {}
    scorer = method.fit(request, list(sample), compute, threads)
    facts = replace(scorer.state.facts, reviews=reviews.counts.input if reviews else 0)
    replace(scorer.state, facts=facts).write(target, scorer.tuned_model)
    return labelling_sheet(scorer, request.examples, sample) if sample and method.uses_sample else None


def _note_progress(file: StoragePath, step: str, done: int, total: int, unit: str) -> None:
    _PROGRESS_FORMAT.write(FitProgress(step, done, total, unit), file)


def _show_progress(notes: Iterator[FitProgress]) -> None:
    for note, _ in groupby(notes):
        say(f"  {note.step}: {note.done:,} of {note.total:,} {note.unit}")


def _say_what_was_learnt(tagger: TaggerState) -> None:
    method, facts = tagging_method(tagger.settings.method), tagger.facts
    say(f"Fitted on {facts.examples:,} examples and a sample of {facts.sample:,} reviews.")
    for name, words in facts.words.items():
        if words and (facts.sample >= _WORDS_SHOWN_FROM or not method.uses_sample):
            say(printable(f"  {name}: {', '.join(words[:10])}"))
    for warning in method.warnings(tagger):
        say(warning)
    if facts.estimated_macro_f1 is not None:
        say(f"Cross-validated on the examples, macro-F1 is about {facts.estimated_macro_f1:.0f}.")
