"""`sortal tag`: the aspects of each review."""

import posixpath
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from sortal.aspects.method import SAMPLE_SIZE, FitRequest
from sortal.aspects.methods import tagging_method
from sortal.aspects.settings import Settings
from sortal.aspects.state import CARD_FILE, TaggerState
from sortal.errors import InputError
from sortal.hashing import fingerprint
from sortal.models.references import ModelVersion
from sortal.schemas import tags_schema
from sortal.storage import StoragePath

from ..bulk.staging import Staged, stage
from ..console import print_table, printable, say
from ..inputs.reviews import Reviews
from ..report.periods import UNITS
from ..report.tag_summary import TagSummary, summarise_tags
from ..report.tags import tags_report
from ..runs import refresh
from ..runs.folder import OutputFolder, check_kept_columns
from ..runs.life_cycle import Job, started
from ..runs.options import BulkModelOptions, flag_of
from ..runs.record import Run
from ..runs.tag_files import TrendOptions, texts_folder, write_trend_options
from ..steps.fitting import FittingOptions, fit_tagger, read_request, suited_to
from ..steps.review_texts import write_texts
from ..steps.tagging import ALGORITHM, count_labels, scorer_stage, write_sample

_OUTGROWN_AT = 4  # a tagger that saw less than a full sample is outgrown by an input this many times as large
_CHANGES_PRINTED = 5


@dataclass(frozen=True, kw_only=True)
class Options(BulkModelOptions, FittingOptions):
    reviews: str
    aspects: str | None = None  # to fit a tagger into the output folder
    tagger: str | None = None  # or one that is fitted already
    refit: bool = False
    latest_by: str = ""
    keep: Sequence[str] = ()
    period: str | None = None  # of trends; None is chosen by the dates' span

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.aspects) == bool(self.tagger):
            raise InputError("give either --aspects or --tagger")
        if self.period not in (None, *UNITS):
            raise InputError(f"--period is one of {UNITS}: got {self.period!r}")
        changed = [name for name, value in asdict(self.settings).items() if value != getattr(Settings(), name)]
        for_fitting = [*(name for name in ("examples", "refit") if getattr(self, name)), *changed]
        if self.tagger and for_fitting:
            raise InputError(f"{flag_of(for_fitting[0])} is for fitting: give it with --aspects, not --tagger")


def run(options: Options) -> Run:
    folder = OutputFolder(options, "tag")
    reviews = Reviews.open(options.reviews, options.columns, options.reading, options.keep, options.latest_by)
    check_kept_columns(reviews, tags_schema([]).names)
    folder.check_input(reviews.files, options.limit, reviews.unit)
    model_so_far = folder.pins.models["model"].name if folder.pins else None
    request = read_request(folder, options.aspects, options, model_so_far) if options.aspects else None
    given = TaggerState.read(StoragePath.at(options.tagger)) if options.tagger else None

    with started(folder) as job:
        staged = refresh.read_input(job, reviews, options.limit)
        refresh.require_fit_to_publish(job, staged, options.allow_shrink)
        if request:
            request, location = _own_tagger(job, request, staged, options)
            # The aspects may have gained earlier names since the tagger was fitted.
            tagger, model = replace(TaggerState.read(location), aspects=list(request.aspects)), request.model
        else:
            assert given and options.tagger
            _warn_if_outgrown(given, staged)
            location, tagger, model = StoragePath.at(options.tagger), given, given.model
        models = {"model": model.version, "tagger": ModelVersion(str(location), tagger.revision())}
        compute = job.pin(models, ALGORITHM, tagger.settings.method, staged.has_news)
        _say_if_sentiment_is_lacking(job, tagger, options)
        shared = tagger if request else replace(tagger, model=job.share(tagger.model))
        scorer = scorer_stage(shared, compute, options.batch_tokens)
        counts = refresh.write_results(job, staged, refresh.compute_missing(job, staged, [scorer]))
        refresh.require_few_results_lost(job, staged, counts, options.allow_shrink)
        with job.timed("report"):
            sample = job.generation / "sample.parquet"
            write_sample(job.runner, staged, job.generation / "cache", scorer, tagger.aspects, sample)
            record = job.record(
                counts,
                keep=list(options.keep),
                tagger=location.relative_to(job.out) if request else None,
                aspects=tagger.aspects,
                words={name: words[:30] for name, words in tagger.facts.words.items()},
                label_counts=count_labels(job.runner, job.generation / "results", tagger.aspect_names),
                sample=sample.relative_to(job.out),
            )
            texts = texts_folder(record, job.out)
            write_texts(job.runner, staged, job.generation / "cache", job.scratch / "texts", texts)
            write_trend_options(TrendOptions(options.reading.date_order, options.period), record, job.out)
            summary = summarise_tags(record, job.out, job.runner.map)
            report = tags_report(record, job.previous, job.out, job.runner, summary)
        job.publish(record, report)
        if request:  # the generation before keeps its tagger too
            kept = [path for path in (record.tagger, job.previous and job.previous.tagger) if path]
            job.attempt.remove_older(job.out / "taggers", *map(posixpath.basename, kept))

    refresh.say_counts(counts, reviews.unit)
    _say_what_trends_lack(summary, is_wanted=bool(options.period) or not job.previous)
    _print_totals(summary)
    _print_changes(summary)
    refresh.print_where(record, folder.path)
    return record


def _recipe_of(request: FitRequest) -> str:
    """Hash all that a tagger is fitted from, apart from the reviews. Its folder's name ends in this."""
    aspects = [  # their earlier names decide nothing
        {key: value for key, value in asdict(aspect).items() if key != "formerly"} for aspect in request.aspects
    ]
    examples = sorted(
        (example.text, sorted(example.labels), *sorted(example.sentiment.items())) for example in request.examples
    )
    return fingerprint(aspects, examples, asdict(request.settings), request.model.revision)[:12]


def _own_tagger(job: Job, request: FitRequest, staged: Staged, options: Options) -> tuple[FitRequest, StoragePath]:
    """Find the folder's tagger, or fit one on a sample of the whole input, whatever `--limit` says.

    The request that comes back has the model that the reviews call for.
    """
    if staged.has_news and job.previous:
        request = suited_to(job, request, staged)
    if not options.refit and (ready := _ready_tagger(job, request, staged)):
        return request, ready
    whole = stage(staged.source, job.runner, job.scratch / "whole") if options.limit else staged
    request = suited_to(job, request, whole)
    compute = job.pin({"model": request.model.version}, ALGORITHM, request.settings.method)
    folder = job.out / "taggers" / f"{job.attempt.name}-{_recipe_of(request)}"
    fit_tagger(job, request, whole, compute, folder)
    return request, folder


def _ready_tagger(job: Job, request: FitRequest, staged: Staged) -> StoragePath | None:
    """Find the tagger that the folder has for this request, if it is still to be used."""
    taggers, recipe = job.out / "taggers", _recipe_of(request)
    folders = (taggers / name for name in reversed(taggers.names()) if name.endswith(recipe))
    newest = next((folder for folder in folders if (folder / CARD_FILE).is_file()), None)
    if newest is None:
        return None
    if _is_outgrown(TaggerState.read(newest), staged):
        say("The input has outgrown the sample that its tagger was fitted on.")
        return None
    return newest


def _is_outgrown(tagger: TaggerState, staged: Staged) -> bool:
    facts = tagger.facts
    has_grown = staged.counts.input > _OUTGROWN_AT * (facts.sample if facts.reviews is None else facts.reviews)
    return tagging_method(tagger.settings.method).uses_sample and facts.sample < SAMPLE_SIZE and has_grown


def _warn_if_outgrown(tagger: TaggerState, staged: Staged) -> None:
    if tagger.facts.sample and _is_outgrown(tagger, staged):
        say(
            f"Warning: this tagger was fitted on only {tagger.facts.sample:,} reviews. It would be better fitted again "
            f"on these {staged.counts.input:,}: sortal fit --reviews, or sortal tag --aspects."
        )


def _say_if_sentiment_is_lacking(job: Job, tagger: TaggerState, options: Options) -> None:
    """Say it on the first run with this tagger and this release."""
    is_first = not job.previous or job.previous.fingerprint != job.pins.hash()
    if is_first and tagging_method(tagger.settings.method).refit_brings_sentiment(tagger):
        remedy = "Fit it again, or tag with --aspects and --refit," if options.tagger else "Give --refit once"
        say(f"This tagger is from an earlier release, and has no sentiment. {remedy} to get it; labels will change.")


def _say_what_trends_lack(summary: TagSummary, is_wanted: bool) -> None:
    """Warn of dates that could not be read. If trends are wanted and no column has dates, say how to get them."""
    for warning in summary.kept.warnings:
        say(printable(warning, 500))
    if is_wanted and not summary.coding.dates and not summary.kept.warnings:
        say("For trends, give --keep with a column of dates.")


def _print_totals(summary: TagSummary) -> None:
    """Print the aspects as the report ranks them."""
    counts, has_sentiment, rows = summary.total, summary.coding.has_sentiment, []
    for total in summary.ranked(counts):
        name = f"{total.aspect.name} (catch-all)" if total.aspect.catch_all else total.aspect.name
        measures = [total.complaints, total.praise] * has_sentiment + [total.mentions]
        rows.append([name, *(cell for count in measures for cell in (count, 100 * count / counts.reviews))])
    print()
    print_table(["aspect", *["complaints", "%", "praise", "%"] * has_sentiment, "mentions", "%"], rows)


def _print_changes(summary: TagSummary) -> None:
    changes = summary.changes.called_out
    if summary.changes.tested:
        print("\nChanged beyond chance:" if changes else "\nNothing rose or fell lately beyond chance.")
    for change in changes[:_CHANGES_PRINTED]:
        print(printable(f"  {change.headline} {change.figures}", 500))
    if more := changes[_CHANGES_PRINTED:]:
        print(f"  and {len(more)} more in the report")
