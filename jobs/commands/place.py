"""`sortal place`: the existing categories that each item should get, and those of its own that do not fit."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from sortal.errors import InputError
from sortal.models.references import ModelVersion
from sortal.placing.folder import read_card
from sortal.placing.items import ItemColumns
from sortal.placing.model import MOST_SUGGESTIONS, TOP
from sortal.schemas import PLACEMENTS
from sortal.tables import Reading

from ..bulk.staging import Staged, stage
from ..console import printable, say
from ..inputs.decisions import read_declined_decisions
from ..inputs.items import Items
from ..inputs.trees import TreeFiles
from ..report.placements import Findings, find_surest, placements_report
from ..runs import refresh
from ..runs.folder import OutputFolder, check_kept_columns
from ..runs.life_cycle import Job, started
from ..runs.options import BulkOptions
from ..runs.record import Run
from ..steps.membership import current_model, model_resources
from ..steps.placing import ALGORITHM, BestPlacements, placer_stage, still_standing


@dataclass(frozen=True, kw_only=True)
class Options(BulkOptions):
    items: str
    corpus: str | None = None  # without it, the items are the corpus
    parents: str | None = None
    declined: str | None = None
    top: int = TOP
    refit: bool = False
    keep: Sequence[str] = ()
    columns: ItemColumns = ItemColumns()
    reading: Reading = Reading()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 1 <= self.top <= MOST_SUGGESTIONS:
            raise InputError(f"--top is from 1 to {MOST_SUGGESTIONS}: got {self.top}")


def run(options: Options) -> Run:
    folder = OutputFolder(options, "place")
    items = Items.open(options.items, options.columns, options.reading, options.keep, is_corpus=not options.corpus)
    corpus = (
        Items.open(options.corpus, options.columns, options.reading, (), is_corpus=True) if options.corpus else items
    )
    tree = TreeFiles.open(options.corpus or options.items, options.parents, options.reading)
    check_kept_columns(items, PLACEMENTS.names)
    folder.check_input([*items.files, *corpus.files, *tree.tables], options.limit, items.unit)
    declined = read_declined_decisions(options.declined, options.reading)

    with started(folder) as job:
        staged = refresh.read_input(job, items, options.limit)
        refresh.require_fit_to_publish(job, staged, options.allow_shrink)
        entities = staged if corpus is items and not options.limit else _read_corpus(job, corpus, options)
        model = current_model(job, entities, tree, ALGORITHM, options.refit)
        card = read_card(model.folder)
        job.pin({"placer": ModelVersion(model.folder.relative_to(job.out), card.revision)}, ALGORITHM)
        placer = placer_stage(model.folder, model_resources(entities))
        standing = list if model.is_as_published else partial(still_standing, job, staged, placer, model.folder)
        computed = refresh.compute_missing(job, staged, [placer], refresh.Context(model.corpus, standing))
        counts = refresh.write_results(job, staged, computed, BestPlacements(options.top, declined))
        with job.timed("report"):
            findings = find_surest(job.generation / "results", model.folder / "duplicates", job.runner)
            record = job.record(
                replace(counts, entities=card.entities, **findings.counts),
                keep=list(options.keep),
                top=options.top,
                placer=model.folder.relative_to(job.out),
                duplicates=(model.folder / "duplicates").relative_to(job.out),
            )
            report = placements_report(record, findings, job.out, job.runner)
        job.publish(record, report)
        kept = [path for path in (record.placer, job.previous and job.previous.placer) if path]
        job.attempt.remove_older(job.out / "placers", *map(posixpath.basename, kept))

    refresh.say_counts(counts, items.unit)
    _print_surest(record, findings)
    refresh.print_where(record, folder.path)
    return record


def _read_corpus(job: Job, corpus: Items, options: Options) -> Staged:
    """Read the whole corpus, whatever `--limit` says, and check that it has not shrunk."""
    with job.timed("read"):
        staged = stage(corpus, job.runner, job.scratch / "corpus")
    staged.require_readable()
    if staged.counts.unreadable:
        say(f"Skipped corpus rows that cannot be read: {staged.counts.unreadable:,} (such as {staged.first_reject}).")
    if job.previous and not options.allow_shrink:
        before = job.previous.counts.entities or 0
        refresh.require_little_loss(before - staged.counts.input + staged.counts.unreadable, before, "entities")
    return staged


def _print_surest(record: Run, findings: Findings) -> None:
    counts = record.counts
    say(
        f"With a suggestion: {counts.placed:,}, and with a sure one: {counts.placed_surely:,}. "
        f"With a doubtful category: {counts.doubtful:,}. Possible duplicates among categories: {counts.duplicates:,}."
    )
    for rows, column, verb in (
        (findings.suggested, "suggestions", "add to"),
        (findings.doubted, "doubtful", "take out of"),
    ):
        for row in rows[:5]:
            best = row[column][0]
            print(f"{best['score']:.2f}  {printable(row['title'], 50)}: {verb} {printable(best['name'])}")
