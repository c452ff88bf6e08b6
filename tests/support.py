"""What several test files share, including the small models that stand in where a test is about the path."""

import csv
import json
import os
import socket
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
MASKED_MODEL = "distilbert/distilroberta-base"
LANGUAGE_MODEL = "distilbert/distilgpt2"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return found


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def example_sets():
    sets = {}
    for row in read_csv(EXAMPLES / "sets.csv"):
        sets.setdefault(row["category"], []).append({"title": row["title"], "text": row["text"]})
    return sets


def run_of(out):
    return json.loads((out / "run.json").read_text())


def rows_of(out, part="results"):
    from sortal.jobs.bulk.store import batches, published
    from sortal.storage import Place

    place = Place.at(out)
    return [row for batch in batches(place / published(place)[part]) for row in batch.to_pylist()]


@dataclass
class Shouter:
    """A model whose results are known: it upper-cases. Some words make it misbehave."""

    suffix: str = ""
    threads: int = 0

    def __call__(self, batch):
        texts = batch["text"].to_pylist()
        if "raise" in texts:
            raise ValueError("cannot shout that")
        if "die" in texts:
            os._exit(1)
        for text in texts:
            if text.startswith("wait ") and not Path(text[5:], "go").exists():
                import ray

                Path(text[5:], f"{ray.get_runtime_context().get_node_id()} {os.getpid()}").touch()
                wait_for(Path(text[5:], "go").exists)
        return pa.table({"shout": [text.upper() + self.suffix for text in texts]})


@dataclass
class Placed:
    """Tells where it runs, and is slow until three of its kind have met in the folder that a text names."""

    threads: int = 0

    def __call__(self, batch):
        import ray

        meeting = Path(batch["text"][0].as_py()).parent
        (meeting / str(os.getpid())).touch()
        time.sleep(0.5 * (len(list(meeting.iterdir())) < 3))
        share = ray.get_runtime_context().get_assigned_resources()["GPU"]
        return pa.table({"shout": [f"{len(ray.get_gpu_ids())} {share} {os.getpid()}"] * len(batch)})


class InProcess:
    """A runner with no Ray, for properties that need hundreds of runs."""

    loads = 0

    def __init__(self, *_):
        pass

    def width(self):
        return 1

    def map(self, task, items):
        return [task(*item) for item in items]

    def compute(self, stage, units):
        from sortal.jobs.bulk.worker import Worker

        InProcess.loads += 1
        return map(Worker(stage, 1, "node", lambda: {"node"}).commit, units)


def shouting(suffix="", unit_rows=4, gpu_share=0, load=None):
    from sortal.jobs.bulk.refresh import Job
    from sortal.jobs.bulk.worker import Stage

    stage = Stage(
        "shouter", load or partial(Shouter, suffix), pa.schema([("shout", pa.string())]), unit_rows, 1, gpu_share, 0.1
    )
    return Job([stage], {}, {"suffix": suffix})


def refresh(source, out, job=None, runner=InProcess, allow_shrink=True, limit=None, before_publishing=lambda: None):
    """The bulk path alone, from a source or a file of reviews to a published run."""
    from sortal.jobs.bulk.refresh import Refresh
    from sortal.jobs.bulk.store import Attempt
    from sortal.jobs.reviews import Reviews
    from sortal.storage import Place

    source = Reviews.open(str(source)) if isinstance(source, (str, Path)) else source
    attempt = Attempt(Place.at(out))
    steps = Refresh(attempt, runner(attempt.marker, attempt.out), source, limit)
    run = steps.finish(steps.read(allow_shrink), job or shouting(), "tag")
    (attempt.generation / "report.html").write(b"")
    before_publishing()
    run = attempt.publish(run)
    attempt.close()
    return run
