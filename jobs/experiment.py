"""`sortal experiment`: the paper's protocol over suites, shots and seeds, each fit a Ray Train run."""

from __future__ import annotations

import statistics
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pyarrow as pa

from ..aspects.decisions import decide
from ..aspects.definitions import Aspect, Example, read_aspects, read_examples
from ..aspects.fitting import Fit, sample_of
from ..aspects.metrics import tag_metrics
from ..aspects.protocol import draw
from ..aspects.settings import Settings
from ..compute import Compute
from ..errors import InputError, RunError
from ..hashing import fingerprint
from ..models import ModelRef
from ..storage import Place
from ..tables.files import format_of
from .bulk.command import describe
from .bulk.store import Attempt
from .console import Progress, print_table
from .fit import memory_gib
from .options import settings_from
from .outputs import claim, share_model
from .report.charts import f1_against_shots
from .session import ray_session
from .small_run import publish_table
from .tag import ALGORITHM

MOST_AT_ONCE = 16  # each run keeps a few processes on the driver's node


@dataclass(frozen=True)
class Suite:
    name: str
    aspects: list[Aspect]
    pool: list[Example]
    test: list[Example]

    @property
    def names(self) -> list[str]:
        return [aspect.name for aspect in self.aspects]

    def sample(self) -> list[str]:
        """Users have the texts that they tag, so the test texts serve as unlabelled ones too."""
        return sample_of(example.text for example in (*self.pool, *self.test))

    def macro_f1(self, rows: Sequence[dict[str, Any]]) -> float:
        return self.metrics(rows)["macro_f1"]

    def metrics(self, rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """Of `top` where each review has one label, as in the paper, and otherwise of `labels`."""
        catch_all = [aspect.name for aspect in self.aspects if aspect.catch_all]
        golds = [example.labels or catch_all for example in self.test]
        single = all(len(gold) == 1 for gold in golds)
        return tag_metrics(golds, [[row["top"] or ""] if single else row["labels"] or () for row in rows], self.names)


def find_suites(locations: Sequence[str]) -> list[Suite]:
    folders = []
    for location in locations:
        place = Place.at(location)
        found = [file.parent for file in place.files() if file.name == "aspects.yaml"] if place.is_folder() else []
        if not found:
            raise InputError(f"{place} is no suite: neither it nor a folder in it holds aspects.yaml")
        folders += [(folder, location) for folder in found]
    short = [folder.name for folder, _ in folders]
    suites = []
    for folder, location in folders:
        aspects, parts = read_aspects(_locate(folder / "aspects.yaml", location)), []
        for part in ("pool", "test"):
            files = [name for name in folder.names() if name.split(".")[0] == part and format_of(folder / name)]
            if len(files) != 1:
                raise InputError(f"{folder} needs one table called {part}, such as {part}.jsonl")
            parts.append(read_examples(_locate(folder / files[0], location), [one.name for one in aspects])[0])
        name = folder.name if short.count(folder.name) == 1 else f"{folder.parent.name}/{folder.name}"
        suites.append(Suite(name, aspects, *parts))
    return suites


def _locate(file: Place, location: str) -> str:
    """The file's location, with the options of the URI that led to it."""
    return f"{file}?{location.partition('?')[2]}" if file.scheme and "?" in location else str(file)


@dataclass(frozen=True)
class Cell:
    suite: Suite
    shots: int
    fit: Fit
    compute: Compute
    file: Place  # holds its result once it is finished

    def run(self, threads: int) -> None:
        started = time.time()
        outcome = self.fit.run(self.suite.sample(), self.compute, threads)
        rows = decide([example.text for example in self.suite.test], outcome.fitted, outcome.scorer).to_pylist()
        place = {"suite": self.suite.name, "shots": self.shots, "seed": self.fit.settings.seed}
        found = {**self.suite.metrics(rows), "words": {k: v[:30] for k, v in outcome.fitted.facts["words"].items()}}
        self.file.write_json({**place, **found, "started": started, "ended": time.time()})


def run(args: Namespace, kind: type[Fit] = Fit) -> list[dict[str, Any]]:
    """Gives each fit's metrics."""
    suites, settings, out = find_suites(args.suites), settings_from(Settings, args), Place.at(args.out)
    model = ModelRef.resolve(settings.model_name)
    claim(out, "experiment")
    with ray_session(args.address, out / "ray.log"):
        from .cluster import choose_compute, require_shared

        attempt, began = Attempt(out), time.monotonic()
        try:
            require_shared(attempt.marker, out)
            compute, shared = choose_compute(args.device, args.precision), share_model(model, attempt.scratch)
            models, common = describe(compute, ALGORITHM, model=model)
            cells = []
            for suite in suites:
                data = fingerprint(asdict(suite))
                for shots in dict.fromkeys(args.shots):
                    for seed in range(args.seeds if shots else 1):  # with no examples, nothing is drawn
                        examples, validation = draw(suite.pool, suite.names, shots, seed)
                        fit = kind(suite.aspects, examples, replace(settings, seed=seed), shared, validation)
                        key = fingerprint(data, shots, asdict(fit.settings), model.revision, common)
                        cells.append(Cell(suite, shots, fit, compute, out / "cells" / f"{key}.json"))
            todo = [cell for cell in cells if not cell.file.is_file()]
            _run_cells(todo, attempt.scratch, args.parallel)
            results = [cell.file.read_json() for cell in cells]
            rows = _aggregate(results)
            counts = {"input": len(cells), "results": len(cells), "rejected": 0, "computed": len(todo)}
            current = {
                "command": "experiment",
                "counts": counts | {"reused": len(cells) - len(todo)},
                "models": models,
                "settings": asdict(settings) | common,
                "seconds": {"fit": round(time.monotonic() - began, 2)},
            }
            publish_table(attempt, pa.Table.from_pylist(rows), current, charts=f1_against_shots(rows), table=rows)
        finally:
            attempt.close()
    columns = ["suite", "shots", "seeds", "macro_f1", "std"]
    means = [
        ["(mean)", shots, "", statistics.mean(row["macro_f1"] for row in rows if row["shots"] == shots), ""]
        for shots in dict.fromkeys(args.shots)
    ]
    print_table(columns, [[row[name] for name in columns] for row in rows] + means * (len(suites) > 1))
    print(f"\nResults: sortal export {out}\nReport:  {out / 'report.html'}")
    return results


def _run_cells(cells: Sequence[Cell], storage: Place, parallel: int | None) -> None:
    """As many at once as the cluster's devices and memory hold. Each run is watched by a task that holds nothing."""
    import ray

    from .cluster import GIB, plan_pool, this_node

    if not cells:
        return
    memory = max(memory_gib(cell.fit) for cell in cells) * GIB
    pool = plan_pool(len(cells), int(cells[0].compute.device == "cuda"), memory, parallel)
    train = ray.remote(num_cpus=0, max_retries=0, scheduling_strategy=this_node())(_train)
    waiting, running = list(reversed(cells)), list[Any]()
    with Progress("experiment", len(cells), "fits") as progress:
        while waiting or running:
            while waiting and len(running) < min(pool.most, MOST_AT_ONCE):
                running.append(train.remote(waiting.pop(), pool.cpus, pool.memory, storage))
            [finished], running = ray.wait(running)
            if error := ray.get(finished):
                raise error
            progress.advance(1)


def _train(cell: Cell, cpus: int, memory: int, storage: Place) -> Exception | None:
    from .trainer import Crew, run_training

    try:
        run_training(lambda: cell.run(cpus), Crew(cell.compute, 1, cpus, memory), storage, cell.file.name, None)
    except (InputError, RunError) as error:
        return error
    return None


def _aggregate(results: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[tuple[str, int], list[float]] = {}
    for result in results:
        groups.setdefault((result["suite"], result["shots"]), []).append(result["macro_f1"])
    return [
        {
            "suite": suite,
            "shots": shots,
            "seeds": len(scores),
            "macro_f1": statistics.mean(scores),
            "std": statistics.stdev(scores) if len(scores) > 1 else 0.0,
        }
        for (suite, shots), scores in groups.items()
    ]
