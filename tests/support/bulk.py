"""The bulk path with models whose results are known, for tests that are about the path."""

import contextlib
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

from sortal.jobs.bulk.tasks import Runner
from sortal.jobs.bulk.worker import Answer, Stage, Worker
from sortal.jobs.inputs.reviews import Reviews
from sortal.jobs.runs import refresh as steps
from sortal.jobs.runs.attempt import Attempt
from sortal.jobs.runs.folder import OutputFolder
from sortal.jobs.runs.life_cycle import Job, started
from sortal.jobs.runs.options import BulkOptions
from sortal.models.compute import Resources, Workload
from sortal.models.references import ModelVersion

from . import wait_for


@dataclass
class Shouter:
    """A model that upper-cases. Some words make it misbehave."""

    suffix: str = ""
    threads: int = 0
    is_spoiled: bool = False

    def __call__(self, batch):
        texts = batch["text"].to_pylist()
        self.is_spoiled |= "spoil" in texts
        if self.is_spoiled:  # as after a real one, every later call in the process fails
            raise RuntimeError("CUDA error: device-side assert triggered")
        if "raise" in texts:
            raise ValueError("cannot shout that")
        if "die" in texts:
            os._exit(1)
        for gate in (Path(text.removeprefix("wait ")) for text in texts if text.startswith("wait ")):
            if not (gate / "go").exists():
                import ray

                (gate / f"{ray.get_runtime_context().get_node_id()} {os.getpid()}").touch()
                wait_for((gate / "go").exists)
        reasons = pa.array(["it whispers" if text.startswith("whisper") else None for text in texts], pa.string())
        shouts = pa.array([text.upper() + self.suffix for text in texts], mask=reasons.is_valid())
        return pa.table({"shout": shouts, "reason": reasons})


class InProcess(Runner):
    """A runner with no Ray, for properties that need hundreds of runs."""

    loads = 0

    def width(self):
        return 1

    def map(self, task, calls):
        return [task(*arguments) for arguments in calls]

    def compute(self, stage, folders, units):
        self.loads += 1
        return map(Worker(stage, folders, 1, "node", lambda: {"node"}).commit, units)


ON_RAY = object()


def shouting(suffix="", unit_rows=4, gpus=0, load=None):
    workload = Workload(Resources(0.1, gpus), unit_rows, least_rows=1)
    output = pa.schema([("shout", pa.string())])
    return Stage("shouter", load or partial(Shouter, suffix), output, workload, answer=Answer("shout", str.strip))


@contextlib.contextmanager
def _in_process(folder, runner):
    folder.claim()
    attempt = Attempt(folder.path)
    yield Job(folder, attempt, runner)
    attempt.close()  # not after a failure, which here stands for a killed process


def refresh(source, out, stage=None, runner=None, allow_shrink=True, limit=None, before_publishing=lambda: None):
    """Run the bulk path alone, from a source or a file of reviews to a published run."""
    source = Reviews.open(str(source)) if isinstance(source, (str, Path)) else source
    folder, stage = OutputFolder(BulkOptions(out=str(out), limit=limit), "tag"), stage or shouting()
    with started(folder) if runner is ON_RAY else _in_process(folder, runner or InProcess()) as job:
        staged = steps.read_input(job, source, limit)
        steps.require_fit_to_publish(job, staged, allow_shrink)
        job.pin({"shouter": ModelVersion("shouter", repr(getattr(stage.load, "args", "")))}, algorithm=1)
        counts = steps.write_results(job, staged, steps.compute_missing(job, staged, [stage]))
        steps.require_few_results_lost(job, staged, counts, allow_shrink)
        record = job.record(counts)
        before_publishing()
        job.publish(record, "")
    return record
