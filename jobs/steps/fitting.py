"""Fitting a tagger on one node, for `fit` and for `tag --aspects`."""

from __future__ import annotations

from dataclasses import dataclass, replace

import pyarrow as pa

from sortal.aspects.definitions import Example, read_aspects
from sortal.aspects.examples import ReviewColumns, read_examples
from sortal.aspects.labelling import labelling_sheet, offer_sheet
from sortal.aspects.method import SAMPLE_SIZE, FitRequest, sample_of
from sortal.aspects.methods import tagging_method
from sortal.aspects.settings import Settings
from sortal.aspects.state import TaggerState
from sortal.errors import InputError
from sortal.models.compute import Compute
from sortal.models.references import ModelReference
from sortal.schemas import TEXT
from sortal.storage import StoragePath
from sortal.tables import Reading

from ..bulk import shards
from ..bulk.staging import Staged
from ..bulk.worker import KEYED
from ..console import printable, say
from ..runs.folder import OutputFolder
from ..runs.life_cycle import Job

_WORDS_SHOWN_FROM = 100  # sampled reviews; the words found in fewer say little


@dataclass(frozen=True, kw_only=True)
class FittingOptions:
    """How reviews and examples are read, and how a tagger is fitted on them."""

    examples: str | None = None
    settings: Settings = Settings()
    columns: ReviewColumns = ReviewColumns()
    reading: Reading = Reading()


def resolve_model(folder: OutputFolder, settings: Settings) -> ModelReference:
    """Pin the model that a tagger is fitted on, at the revision that the folder has been using."""
    name = tagging_method(settings.method).model_name(settings)
    return ModelReference.resolve(name, folder.pinned_revision("model", name))


def read_request(folder: OutputFolder, aspects_file: str, options: FittingOptions) -> FitRequest:
    """Read the aspects and the examples."""
    aspects, examples = read_aspects(aspects_file, options.reading.encoding), list[Example]()
    if options.examples:
        names = [aspect.name for aspect in aspects]
        examples, unlabelled = read_examples(options.examples, names, options.columns, options.reading)
        if not examples:
            raise InputError(f"{StoragePath.at(options.examples)} holds no labelled row")
        if unlabelled:
            say(f"Skipped {unlabelled:,} examples that are not labelled yet.")
    return FitRequest(aspects, examples, options.settings, resolve_model(folder, options.settings))


def fit_tagger(
    job: Job, request: FitRequest, reviews: Staged | None, compute: Compute, target: StoragePath
) -> TaggerState:
    """Fit a tagger into a new folder, say what it learnt, and offer reviews to label next."""
    method = tagging_method(request.settings.method)
    for teacher in method.teachers(request, reviews.counts.input if reviews else 0):
        job.share(teacher)
    request = replace(request, model=job.share(request.model))
    say("Fitting the tagger.")
    with job.timed("fit"):
        resources = method.fitting_resources(request, compute)
        sheet = job.runner.call_with_model(resources, _fit, request, reviews, compute, target)
    tagger = TaggerState.read(target)
    _say_what_was_learnt(tagger)
    if sheet:
        say(f"To improve it, fill in the labels of {offer_sheet(sheet, job.out)} and give that as --examples.")
    return tagger


def _fit(
    request: FitRequest, reviews: Staged | None, compute: Compute, target: StoragePath, threads: int
) -> bytes | None:
    """Fit and write the tagger. Returns the sheet of reviews to label, if there is one."""
    method, sample = tagging_method(request.settings.method), _sample(reviews) if reviews else []
    scorer = method.fit(request, sample, compute, threads)
    facts = replace(scorer.state.facts, reviews=reviews.counts.input if reviews else 0)
    replace(scorer.state, facts=facts).write(target, scorer.tuned_model)
    return labelling_sheet(scorer, request.examples, sample) if sample and method.uses_sample else None


def _sample(reviews: Staged) -> list[str]:
    """Sample the whole input. Keys are hashes of texts, so the lowest slots hold a fair share."""
    texts: set[str] = set()
    for bucket in shards.buckets(reviews.shards):
        rows = shards.distinct(reviews.readable(bucket, pa.schema([*KEYED, *TEXT]))).sort_by("key")
        texts.update(rows["text"][:SAMPLE_SIZE].to_pylist())
        if len(texts) >= SAMPLE_SIZE:
            break
    return sample_of(texts)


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
