"""`sortal fit`: a saved tagger. `sortal tag --aspects` fits through the same functions."""

from __future__ import annotations

import time
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from ..actors.schemas import REVIEWS
from ..aspects.definitions import Example, ReviewColumns, read_aspects, read_examples
from ..aspects.fitting import SAMPLE, Fit, sample_of
from ..aspects.saved import CARD, Fitted
from ..aspects.settings import Settings
from ..compute import Compute
from ..errors import InputError
from ..models import ModelRef
from ..storage import Place
from .bulk import shards
from .bulk.staging import Staged, stage
from .bulk.store import now
from .bulk.worker import KEYED
from .console import printable, say
from .labelling import offer, worth_labelling
from .options import open_reviews, settings_from
from .outputs import claim, share_model
from .report import write_report
from .session import ray_session

if TYPE_CHECKING:
    from .bulk.runner import RayRunner


def run(args: Namespace) -> None:
    fit, out = read_fit(args), Place.at(args.out)
    reviews = args.reviews and open_reviews(args, args.reviews)
    marker, work, began = claim(out, "fit"), out / "work", time.monotonic()
    with ray_session(args.address, out / "ray.log"):
        from .bulk.runner import RayRunner
        from .cluster import choose_compute

        runner = RayRunner(marker, out)
        work.remove()
        staged = stage(reviews, runner, work) if reviews else None
        if staged:
            staged.require_readable()
        fit_into(work / "tagger", fit, staged, runner, choose_compute(args.device, args.precision), work)
    (out / CARD).remove()
    (out / "model").remove()
    (work / "tagger").copy_folder(out, last=CARD)
    work.remove()
    _report(out, fit, time.monotonic() - began)
    print(f"The tagger is in {out}. Use it with: sortal tag REVIEWS --tagger {out} --out DIR")


def _report(out: Place, fit: Fit, seconds: float) -> None:
    facts = (out / CARD).read_json()["facts"]
    counts = {"examples": facts["examples"], "reviews_sampled": facts["sample"]}
    run = {"command": "fit", "finished": now(), "counts": counts, "seconds": {"fit": seconds}}
    run |= {"models": {"model": fit.model.describe()}, "settings": {"method": fit.settings.method}}
    write_report(out, run, aspects=fit.aspects, facts=facts)


def read_fit(args: Namespace, revision: str | None = None) -> Fit:
    aspects, settings = read_aspects(args.aspects, args.encoding), settings_from(Settings, args)
    examples: list[Example] = []
    if args.examples:
        columns = settings_from(ReviewColumns, args, "_column")
        examples, unlabelled = read_examples(args.examples, [one.name for one in aspects], columns, args.encoding)
        if not examples:
            raise InputError(f"{args.examples} holds no labelled row")
        if unlabelled:
            say(f"Skipped {unlabelled:,} examples that are not labelled yet.")
    return Fit(aspects, examples, settings, ModelRef.resolve(settings.model_name, revision))


def fit_into(
    folder: Place, fit: Fit, staged: Staged | None, runner: RayRunner, compute: Compute, scratch: Place
) -> None:
    fit = replace(fit, model=share_model(fit.model, scratch))
    for teacher in fit.teachers(staged.counts["input"] if staged else 0):
        share_model(teacher, scratch)
    say("Fitting the tagger.")
    doubtful = runner.once(partial(_fit, folder, fit, staged, compute), compute, memory_gib(fit), scratch)
    show(Fitted.load(folder))
    if doubtful:
        say(f"To improve it, fill in the labels of {offer(doubtful, runner.out)} and give that as --examples.")


def memory_gib(fit: Fit) -> float:
    """Tuning holds the weights, and for half of them gradients, Adam's two moments and two copies."""
    return 6 if fit.settings.method == "paper" and fit.examples and not fit.settings.frozen else 2.5


def _fit(folder: Place, fit: Fit, staged: Staged | None, compute: Compute, threads: int) -> bytes | None:
    sample = _sample(staged) if staged else []
    outcome = fit.run(sample, compute, threads)
    outcome.fitted.facts["reviews"] = staged.counts["input"] if staged else 0
    outcome.save(folder)
    return worth_labelling(outcome, fit.examples, sample) if sample and fit.settings.method == "default" else None


def _sample(staged: Staged) -> list[str]:
    """Keys are hashes of texts, so the lowest slots hold a fair sample of the whole input."""
    texts: set[str] = set()
    for span in shards.buckets(staged.shards):
        rows = shards.distinct(staged.readable(span, pa.schema([*KEYED, *REVIEWS]))).sort_by("key")
        texts.update(rows["text"][:SAMPLE].to_pylist())
        if len(texts) >= SAMPLE:
            break
    return sample_of(texts)


def show(fitted: Fitted) -> None:
    facts = fitted.facts
    say(f"Fitted on {facts['examples']:,} examples and a sample of {facts['sample']:,} reviews.")
    for name, words in facts["words"].items():
        if words and (fitted.settings.method == "paper" or facts["sample"] >= 100):
            say(printable(f"  {name}: {', '.join(words[:10])}"))
    for warning in fitted.warnings():
        say(warning)
    if facts.get("estimated_macro_f1") is not None:
        say(f"Cross-validated on the examples, macro-F1 is about {facts['estimated_macro_f1']:.0f}.")
