"""`sortal experiment`: the paper's protocol over suites, shots and seeds. Each fit is a Ray Train run."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pyarrow as pa

from sortal.aspects.method import FitRequest, TaggingMethod
from sortal.aspects.methods import tagging_method
from sortal.aspects.metrics import TagMetrics
from sortal.aspects.settings import Settings
from sortal.aspects.suites import Suite, find_suites
from sortal.documents import Format
from sortal.errors import InputError
from sortal.hashing import fingerprint
from sortal.models.compute import Compute
from sortal.models.references import ModelReference
from sortal.storage import StoragePath

from ..console import Progress, print_table
from ..report.charts import Point, line_chart
from ..report.page import render
from ..runs.attempt import REPORT_FILE
from ..runs.folder import OutputFolder
from ..runs.life_cycle import Job, started
from ..runs.options import ModelOptions, require_positive
from ..runs.record import Counts, Run
from ..steps.fitting import resolve_model
from ..steps.tagging import ALGORITHM


@dataclass(frozen=True, kw_only=True)
class Options(ModelOptions):
    suites: Sequence[str]
    shots: Sequence[int] = (0, 5, 10, 20)  # examples for each class
    seeds: int = 5
    parallel: int | None = None  # fits at once, at most
    settings: Settings = Settings()
    variant: TaggingMethod | None = None  # fits in place of the method that the settings name, as a baseline does

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "seeds", "parallel")
        if min(self.shots, default=-1) < 0:
            raise InputError(f"--shots takes counts from 0 up: got {self.shots}")


@dataclass(frozen=True)
class Trial(TagMetrics):
    """How one fit did on its suite's test reviews."""

    suite: str
    shots: int
    seed: int
    words: dict[str, list[str]]
    started: float  # seconds since 1970
    ended: float


TRIAL_FORMAT = Format(Trial)


@dataclass(frozen=True)
class Summary:
    """A row of the results: the trials of one suite and number of shots."""

    suite: str
    shots: int
    seeds: int
    macro_f1: float
    std: float  # of macro-F1
    macro_f1_without_catch_all: float | None
    sentiment_accuracy: float | None  # this and the next two are None where the suite or the tagger has no sentiment
    joint_macro_f1: float | None
    joint_micro_f1: float | None


_FURTHER_METRICS = {  # with their headings
    "macro_f1_without_catch_all": "without catch-all",
    "sentiment_accuracy": "sentiment accuracy",
    "joint_macro_f1": "joint macro-F1",
    "joint_micro_f1": "joint micro-F1",
}
_SUMMARIES = pa.schema(
    {"suite": pa.string(), "shots": pa.int64(), "seeds": pa.int64()}
    | dict.fromkeys(["macro_f1", "std", *_FURTHER_METRICS], pa.float64())
)


@dataclass(frozen=True)
class Cell:
    """One fit of the grid."""

    method: TaggingMethod
    suite: Suite
    shots: int
    request: FitRequest
    compute: Compute
    file: StoragePath  # holds its trial once it is finished

    def run(self, threads: int) -> None:
        began = time.time()
        scorer = self.method.fit(self.request, self.suite.sample(), self.compute, threads)
        metrics = self.suite.metrics(scorer.tag([example.text for example in self.suite.test]).to_pylist())
        words = {name: all_words[:30] for name, all_words in scorer.state.facts.words.items()}
        fit = {"suite": self.suite.name, "shots": self.shots, "seed": self.request.settings.seed}
        fields: dict[str, Any] = vars(metrics) | fit
        TRIAL_FORMAT.write(Trial(**fields, words=words, started=began, ended=time.time()), self.file)


def run(options: Options) -> Run:
    folder, suites = OutputFolder(options, "experiment"), find_suites(options.suites)
    method = options.variant or tagging_method(options.settings.method)
    choices = {suite.name: method.choose_model(options.settings, [suite.sample()]) for suite in suites}
    roles = {name: "multilingual model" if choice.reason else "model" for name, choice in choices.items()}
    by_role = {roles[name]: choice for name, choice in choices.items()}
    models = {role: resolve_model(folder, choice, role) for role, choice in by_role.items()}
    options = replace(options, settings=options.settings.without_secret())

    with started(folder) as job:
        compute = job.pin({role: model.version for role, model in models.items()}, ALGORITHM, options.settings.method)
        shared = {role: job.share(model) for role, model in models.items()}
        cells = [
            cell
            for suite in suites
            for cell in _cells_of(suite, options, method, shared[roles[suite.name]], compute, job.out / "cells")
        ]
        unfinished = [cell for cell in cells if not cell.file.is_file()]
        with job.timed("fit"):
            _run_cells(job, unfinished, options.parallel)
        summaries = _summarise([TRIAL_FORMAT.read(cell.file) for cell in cells])
        job.write_table(pa.Table.from_pylist(list(map(asdict, summaries)), _SUMMARIES))
        reused = len(cells) - len(unfinished)
        counts = Counts(input=len(cells), results=len(cells), computed=len(unfinished), reused=reused)
        trials = [cell.file.relative_to(job.out) for cell in cells]
        record = job.record(counts, tagger_settings=options.settings, trials=trials)
        job.publish(record, _report(record, summaries, options.settings))

    _print_summaries(summaries)
    print(f"\nResults: sortal export {folder.path}\nReport:  {folder.path / REPORT_FILE}")
    return record


def _cells_of(
    suite: Suite, options: Options, method: TaggingMethod, model: ModelReference, compute: Compute, folder: StoragePath
) -> Iterator[Cell]:
    """List a suite's fits. Each one's file is named by all that decides it, so a finished one is never run again."""
    contents, shared = fingerprint(asdict(suite)), {"algorithm": ALGORITHM, "compute": asdict(compute)}
    for shots in dict.fromkeys(options.shots):
        for seed in range(options.seeds if shots else 1):  # with no examples, nothing is drawn
            examples, validation = suite.draw(shots, seed)
            request = FitRequest(suite.aspects, examples, replace(options.settings, seed=seed), model, validation)
            key = fingerprint(contents, shots, asdict(request.settings), model.revision, shared)
            yield Cell(method, suite, shots, request, compute, folder / f"{key}.json")


def _run_cells(job: Job, cells: Sequence[Cell], parallel: int | None) -> None:
    if not cells:
        return
    from ..cluster.trainer import train_each

    needs = (cell.method.fitting_resources(cell.request, cell.compute) for cell in cells)
    largest, loops = max(needs, key=lambda need: need.memory_gib), {cell.file.name: cell.run for cell in cells}
    with Progress("experiment", len(loops), "fits") as progress:
        for _ in train_each(job.runner, largest, loops, job.scratch, parallel):
            progress.advance(1)


def _summarise(trials: Sequence[Trial]) -> list[Summary]:
    groups: dict[tuple[str, int], list[Trial]] = {}
    for trial in trials:
        groups.setdefault((trial.suite, trial.shots), []).append(trial)
    summaries = []
    for (suite, shots), group in groups.items():
        scores = [trial.macro_f1 for trial in group]
        std = statistics.stdev(scores) if scores[1:] else 0.0
        further = {metric: _mean(group, metric) for metric in _FURTHER_METRICS}
        summaries.append(Summary(suite, shots, len(group), statistics.mean(scores), std, **further))
    return summaries


def _mean(results: Sequence[Trial | Summary], metric: str) -> float | None:
    """Average a metric, if every result has it."""
    scores = [getattr(result, metric) for result in results]
    return None if None in scores else statistics.mean(scores)


def _measured(summaries: Sequence[Summary]) -> dict[str, str]:
    """Give the headings of the further metrics that any row has, by field."""
    return {
        metric: heading
        for metric, heading in _FURTHER_METRICS.items()
        if any(getattr(summary, metric) is not None for summary in summaries)
    }


def _report(record: Run, summaries: Sequence[Summary], settings: Settings) -> str:
    lines: dict[str, list[Point]] = {}
    for summary in summaries:
        lines.setdefault(summary.suite, []).append(Point(summary.shots, summary.macro_f1, summary.std))
    chart = line_chart("Macro-F1, with one standard deviation over seeds", "examples for each class", lines)
    further = _measured(summaries)
    return render(
        "experiment", record, charts=[chart], table=summaries, further=further, more_settings=asdict(settings)
    )


def _print_summaries(summaries: Sequence[Summary]) -> None:
    further = _measured(summaries)
    columns = ["suite", "shots", "seeds", "macro_f1", "std", *further]
    rows = [[getattr(summary, column) for column in columns] for summary in summaries]
    if len({summary.suite for summary in summaries}) > 1:
        for shots in dict.fromkeys(summary.shots for summary in summaries):
            group = [summary for summary in summaries if summary.shots == shots]
            rows.append(
                ["(mean)", shots, None, _mean(group, "macro_f1"), None, *(_mean(group, name) for name in further)]
            )
    print_table(
        [further.get(column, column) for column in columns],
        [["" if cell is None else cell for cell in row] for row in rows],
    )
