"""`sortal train`: fine-tune a generator on Ray Train."""

import math
import posixpath
from dataclasses import asdict, dataclass, replace
from functools import partial

from sortal.documents import Format
from sortal.errors import InputError
from sortal.hashing import fingerprint
from sortal.naming.folder import CARD_FILE, CARD_FORMAT, TrainingRecord
from sortal.naming.input_forms import InputForm
from sortal.naming.methods import DEFAULT_METHOD, naming_method
from sortal.naming.training.recipe import Recipe, Schedule
from sortal.storage import StoragePath
from sortal.tables import Reading

from ..bulk.staging import Staged, stage
from ..console import say
from ..inputs.corpus import SetColumns
from ..inputs.ingested import run_at
from ..inputs.sets import Sets
from ..report.charts import loss_curves
from ..report.page import render
from ..runs.folder import OutputFolder
from ..runs.life_cycle import Job, started
from ..runs.options import ModelOptions, require_positive
from ..runs.record import Counts, Run
from ..steps.training import ALGORITHM, TrainingPlan
from ..steps.training_progress import showing_progress

_SCHEDULE_FORMAT = Format(Schedule)


@dataclass(frozen=True, kw_only=True)
class Options(ModelOptions):
    sets: str
    entities: str | None = None
    validation: str | None = None
    method: str = DEFAULT_METHOD
    base: str = "facebook/bart-base"
    recipe: Recipe = Recipe()
    input_form: InputForm | None = None  # None is the method's own
    input_tokens: int | None = None  # None is the form's own
    min_members: int = 1
    workers: int | None = None
    columns: SetColumns = SetColumns()
    reading: Reading = Reading()

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "input_tokens", "min_members", "workers")


def run(options: Options) -> Run:
    folder, method, recipe = OutputFolder(options, "train"), naming_method(options.method), options.recipe
    if (folder.path / CARD_FILE).is_file():
        raise InputError(f"{folder.path} holds a trained model already: remove it, or give another --out")
    sets, validation = _open_sets(options)
    start = method.resolve_generator(options.base, folder.pinned_revision("base", options.base))
    form = options.input_form or method.input_form
    card = replace(
        method.read_card(start), input=form.name, input_tokens=options.input_tokens or form.tokens, ranker=None
    )

    with started(folder) as job:
        from ..cluster import trainer

        staged, held_out = _stage(job, sets, "sets"), _stage(job, validation, "validation") if validation else None
        compute, cluster = job.pin({"base": start.version}, ALGORITHM, method.name), job.runner.cluster
        plan = TrainingPlan(staged, held_out, options.min_members, job.share(start), card, recipe, compute, job.scratch)
        survey = job.runner.call(plan.survey)
        if not survey.sets:
            raise InputError("no sets are left to train on, after --min-members and the validation names")
        if options.workers:
            trainer.check_workers(cluster, compute, options.workers)

        # Other data or settings never resume this run. Another number of workers does.
        settings = {**asdict(recipe), "learning_rate": recipe.peak_rate, "input_tokens": card.input_tokens}
        all_runs = job.attempt.work / "training"
        checkpoints = all_runs / fingerprint(ALGORITHM, survey, start.revision, form.name, settings)
        workers = min(survey.sets, options.workers or trainer.default_workers(cluster, compute))
        schedule = _schedule(checkpoints / "schedule.json", survey.sets, workers, recipe)
        entry = TrainingRecord(posixpath.basename(start.name), survey.sets, schedule.shards, **settings)
        say(f"There are {survey.sets:,} sets to train on.")
        with job.timed("train"), showing_progress(plan.progress_file, recipe.epochs * schedule.steps_per_epoch):
            loop = partial(plan.train, schedule, entry, job.scratch / "model")
            trainer.train_together(
                cluster, compute, loop, checkpoints, min(schedule.shards, options.workers or schedule.shards)
            )

        history = CARD_FORMAT.read(job.scratch / "model" / CARD_FILE).training[-1].history
        record = job.record(Counts(sets=survey.sets), has_rows=False)
        job.attempt.require_newest()
        (job.scratch / "model").copy_folder(job.out, last=CARD_FILE)
        job.publish(record, render("train", record, charts=loss_curves(history), more_settings=settings))
        all_runs.remove()

    out = folder.path
    print(f"The model is in {out}. Use it with: sortal suggest SETS --model {out} --method {method.name} --out DIR")
    return record


def _open_sets(options: Options) -> tuple[Sets, Sets | None]:
    """Open the training and the validation sets. An ingested corpus has its own of both."""
    open_sets = partial(
        Sets.open, entities=options.entities, columns=options.columns, reading=options.reading, named=True
    )
    ingested = run_at(options.sets, "ingest")
    sets = open_sets(options.sets, split="train" if ingested else None)
    if options.validation:
        return sets, open_sets(options.validation)
    return sets, open_sets(options.sets, split="validation") if ingested and ingested.counts.validation_sets else None


def _stage(job: Job, sets: Sets, name: str) -> Staged:
    with job.timed("read"):
        staged = stage(sets, job.runner, job.scratch / name)
    staged.require_readable()
    if staged.counts.unreadable:
        say(f"Left out {staged.counts.unreadable:,} sets, as in {staged.first_reject}")
    return staged


def _schedule(file: StoragePath, sets: int, workers: int, recipe: Recipe) -> Schedule:
    """Give the schedule that the run began with. A new run gets a shard for each worker."""
    if not file.is_file():
        _SCHEDULE_FORMAT.write(Schedule(workers, math.ceil(sets / (workers * recipe.batch_size))), file)
    return _SCHEDULE_FORMAT.read(file)
