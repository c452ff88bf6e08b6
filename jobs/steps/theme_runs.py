"""The two runs of `discover` that find themes: on reviews, and on a run of `tag`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import pyarrow as pa

from sortal.aspects.default.method import DefaultMethod
from sortal.aspects.examples import ReviewColumns
from sortal.aspects.method import FitRequest
from sortal.aspects.methods import tagging_method
from sortal.aspects.settings import Settings
from sortal.aspects.state import TaggerState
from sortal.errors import InputError
from sortal.models.compute import Resources
from sortal.models.references import ModelReference
from sortal.storage import StoragePath
from sortal.tables import Reading

from ..bulk.parts import rows_in
from ..bulk.staging import stage
from ..console import print_table, printable, say
from ..inputs.decisions import read_declined
from ..inputs.reviews import Reviews
from ..report.page import render
from ..runs.attempt import REPORT_FILE
from ..runs.folder import OutputFolder
from ..runs.life_cycle import Job, started
from ..runs.options import BulkModelOptions
from ..runs.record import Counts, Run
from . import themes
from .fitting import resolve_model, suited_to
from .review_samples import write_weighted_sample
from .themes import FoundThemes, PublishedTheme, ThemeSearch

_OWNER = "discover themes"
_THEMES_FILE = "themes.yaml"


@dataclass(frozen=True, kw_only=True)
class ThemeOptions(BulkModelOptions):
    """How reviews are read, and how themes are found in them."""

    model: str | None = None
    declined: str | None = None
    languages: str = Settings.languages
    latest_by: str = ""
    review_columns: ReviewColumns = ReviewColumns()
    reading: Reading = Reading()


def discover_first_aspects(options: ThemeOptions, location: str) -> Run:
    """Find a first list of aspects for the reviews at a location."""
    folder, method = OutputFolder(options, _OWNER), DefaultMethod()
    reviews = Reviews.open(location, options.review_columns, options.reading, latest_by=options.latest_by)
    folder.check_input(reviews.files, None, reviews.unit)
    declined, settings = _declined_names(options), Settings(model=options.model or "", languages=options.languages)
    model_so_far = folder.pins.models["model"].name if folder.pins else None
    request = FitRequest([], [], settings, resolve_model(folder, method.choose_model(settings, [], model_so_far)))

    with started(folder) as job:
        with job.timed("read"):
            staged = stage(reviews, job.runner, job.scratch, options.limit)
            staged.require_readable()
            write_weighted_sample(job.runner, staged, job.scratch / "sample")
        if staged.counts.unreadable:
            say(f"Skipped {staged.counts.unreadable:,} rows, such as {printable(staged.first_reject, 300)}")
        request, readable = suited_to(job, request, staged), staged.counts.input - staged.counts.unreadable
        search = ThemeSearch(job.scratch / "sample", readable, request.model, languages=method.languages(request))
        found = _find(job, search, declined)
        _require_a_list(found, readable)
        record, published = _publish(job, search, found)

    say(f"{len(published)} themes, from {found.sampled:,} different texts among {readable:,} reviews.")
    print_table(["theme", "reviews", "description"], [[one.name, one.size, one.description] for one in published])
    print("\nEdit the list, or accept themes in the report, and give it to `sortal tag` as --aspects.")
    _print_where(folder.path)
    return record


def discover_further_aspects(options: ThemeOptions, source: StoragePath, tagged: Run) -> Run:
    """Find the aspects that a run of `tag` lacks."""
    folder, declined = OutputFolder(options, _OWNER), _declined_names(options)
    model = _encoder_for(tagged, source, folder, options.model)
    search = ThemeSearch(tagged.folder_of("sample", source), tagged.counts.results, model, tagged.aspects or ())

    with started(folder) as job:
        record, published = _publish(job, search, _find(job, search, declined))

    print("".join(theme.yaml for theme in published[:5]) or "No theme stands out among what the aspects left.\n")
    _print_where(folder.path)
    return record


def _declined_names(options: ThemeOptions) -> list[str]:
    return [name for name, _ in read_declined(options.declined, options.reading)]


def _encoder_for(tagged: Run, source: StoragePath, folder: OutputFolder, asked: str | None) -> ModelReference:
    """Pin the encoder that was asked for, or else the tagger's own, or else the default one."""
    if not asked and tagging_method(tagged.settings.method or "").model_is_encoder:
        if tagged.tagger:
            return TaggerState.read(source / tagged.tagger).model
        own = tagged.models["model"]
        if "://" in own.name:
            return ModelReference.of_folder(source.reach(own.name))
        return ModelReference.resolve(own.name, own.revision)
    name = asked or DefaultMethod.default_model
    return ModelReference.resolve(name, folder.pinned_revision("model", name))


def _find(job: Job, search: ThemeSearch, declined: Sequence[str]) -> FoundThemes:
    compute = job.pin({"model": search.model.version}, themes.ALGORITHM)
    resources = Resources(memory_gib=2, gpus=int(compute.uses_gpu))
    with job.timed("themes"):
        shared = replace(search, model=job.share(search.model))
        return job.runner.call_with_model(resources, themes.themes_in_sample, shared, declined, compute)


def _require_a_list(found: FoundThemes, reviews: int) -> None:
    """Refuse reviews that the model mostly cannot read, or that have no theme. If it skipped some, say so."""
    if found.first_fault:
        skipped = f"about {round((1 - found.readable_share) * reviews):,} of {reviews:,} reviews"
        if found.readable_share < 0.5:
            raise InputError(f"{skipped} cannot be read, as where {found.first_fault}")
        say(f"Skipped {skipped}, as where {found.first_fault}.")
    if not found.themes:
        raise InputError(f"no theme recurs in these {reviews:,} reviews: give more of them, or check --text-column")


def _publish(job: Job, search: ThemeSearch, found: FoundThemes) -> tuple[Run, list[PublishedTheme]]:
    """Write the results, the report and the aspects file."""
    previous = job.run_to_compare_with()
    earlier = [PublishedTheme(**row) for row in rows_in(previous.folder_of("results", job.out))] if previous else []
    published = [PublishedTheme.of(theme, found.readable_share * search.reviews, earlier) for theme in found.themes]
    job.write_table(pa.Table.from_pylist(list(map(asdict, published)), themes.THEMES))
    count = len(published)
    record = job.record(Counts(input=count, results=count, computed=count, reviews_sampled=found.sampled))
    report = render(
        "themes",
        record,
        themes=published,
        previous=previous,
        reviews=search.reviews,
        is_first_list=not search.aspects,
        other_aspects=list(map(asdict, search.aspects or [themes.CATCH_ALL])),
    )
    job.publish(record, report)
    (job.out / _THEMES_FILE).write(themes.aspects_file(published, search.aspects).encode())
    return record, published


def _print_where(out: StoragePath) -> None:
    print(f"Themes: {out / _THEMES_FILE}\nReport: {out / REPORT_FILE}")
