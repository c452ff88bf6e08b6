"""`sortal fit`: a saved tagger."""

from dataclasses import dataclass

from sortal.aspects.state import install_tagger

from ..bulk.staging import stage
from ..inputs.reviews import Reviews
from ..report.page import render
from ..runs.folder import OutputFolder
from ..runs.life_cycle import started
from ..runs.options import ModelOptions
from ..runs.record import Counts, Run
from ..steps.fitting import FittingOptions, fit_tagger, read_request, suited_to
from ..steps.tagging import ALGORITHM


@dataclass(frozen=True, kw_only=True)
class Options(ModelOptions, FittingOptions):
    aspects: str
    reviews: str | None = None


def run(options: Options) -> Run:
    folder = OutputFolder(options, "fit")
    request = read_request(folder, options.aspects, options)
    reviews = Reviews.open(options.reviews, options.columns, options.reading) if options.reviews else None

    with started(folder) as job:
        staged = stage(reviews, job.runner, job.scratch) if reviews else None
        if staged:
            staged.require_readable()
            request = suited_to(job, request, staged)
        compute = job.pin({"model": request.model.version}, ALGORITHM, request.settings.method)
        facts = fit_tagger(job, request, staged, compute, job.scratch / "tagger").facts
        record = job.record(Counts(examples=facts.examples, reviews_sampled=facts.sample), has_rows=False)
        job.attempt.require_newest()
        install_tagger(job.scratch / "tagger", job.out)
        job.publish(record, render("fit", record, aspects=request.aspects, facts=facts))

    print(f"The tagger is in {folder.path}. Use it with: sortal tag REVIEWS --tagger {folder.path} --out DIR")
    return record
