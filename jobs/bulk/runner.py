"""Running the path's steps on Ray Data: plain tasks, and pools of model-holding actors."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import ray
import ray.data
from ray import cloudpickle
from ray.data.exceptions import ExecutionTimeoutError

from ...compute import Compute
from ...errors import InputError, RunError
from ...storage import Place
from ..cluster import GIB, capacity, not_shared, plan_pool, require_shared
from .worker import Stage, Unit, Worker

PATIENCE = 1800  # seconds with no unit finished


@dataclass(frozen=True)
class RayRunner:
    marker: Place  # a file in the output folder that every task must be able to see
    out: Place
    actors: int | None = None
    gpu_share: float | None = None

    def __post_init__(self) -> None:
        require_shared(self.marker, self.out)

    def width(self) -> int:
        """How many tasks can run at once."""
        return int(min(capacity("CPU"), 1024))

    def map(self, task: Callable[..., Any], items: Iterable[tuple[Any, ...]]) -> list[Any]:
        """`task(*item)` for each item, on the cluster. Items and results are small: rows stay in files."""
        calls = [partial(task, *item) for item in items]
        if not calls:
            return []
        done = dict(_outcomes(_dataset(calls).map_batches(partial(_run_task, self.marker, self.out))))
        return [done[index] for index in range(len(calls))]

    def once(self, task: Callable[[int], Any], compute: Compute, memory_gib: float, scratch: Place) -> Any:
        """`task(threads)` on one node, with a GPU or with all of that node's cores."""
        pool = plan_pool(1, int(compute.device == "cuda"), memory_gib * GIB)
        calls = _dataset([partial(_with_few_tries, task, pool.cpus, scratch / f"tries-{uuid.uuid4().hex}")])
        run = partial(_run_task, self.marker, self.out)
        [(_, result)] = _outcomes(calls.map_batches(run, num_cpus=pool.cpus, num_gpus=pool.gpus, memory=pool.memory))
        return result

    def compute(self, stage: Stage, units: Sequence[Unit]) -> Iterator[int]:
        """Commit each unit, and give its number of rows as it ends."""
        share = (self.gpu_share or stage.gpu_share) if stage.gpu_share else 0
        pool = plan_pool(len(units), share, stage.memory_gib * GIB, self.actors)
        dataset, setup = _dataset(units, patience=PATIENCE), (stage, pool.cpus, self.marker, self.out)
        if stage.holds_model:
            # The pool is the plan's only operator, so it may hold every CPU without starving a read or a write.
            actors = ray.data.ActorPoolStrategy(
                min_size=1, initial_size=pool.first, max_size=pool.most, max_tasks_in_flight_per_actor=2
            )
            held = {"num_cpus": pool.cpus, "num_gpus": pool.gpus, "memory": pool.memory}
            results = dataset.map_batches(_Actor, fn_constructor_args=setup, batch_size=1, compute=actors, **held)
        else:
            tasks = ray.data.TaskPoolStrategy(self.actors)
            results = dataset.map_batches(lambda batch: _Actor(*setup)(batch), compute=tasks)
        try:
            yield from (rows for _, rows in _outcomes(results))
        except ExecutionTimeoutError:
            raise RunError(
                f"no {stage.name} finished any work for {PATIENCE // 60} minutes: check that the cluster can get nodes "
                f"with {pool.cpus} CPU and {pool.gpus:g} GPU free, and run the command again to go on"
            ) from None


def _with_few_tries(task: Callable[[int], Any], threads: int, notes: Place) -> Any:
    """Ray would try for ever."""
    if (tries := len(notes.names())) == 4:
        raise RunError("the task's process died four times: is the node short of memory?")
    (notes / str(tries)).write(b"")
    return task(threads)


def _dataset(items: Sequence[Any], patience: int = -1) -> ray.data.Dataset:
    """With no `patience`, a task may be silent for as long as it likes, as the reader of one huge file is."""
    context = ray.data.DataContext.get_current()
    context.execution_no_progress_timeout_s = patience
    context.enable_progress_bars = context.print_on_execution_start = False
    rows = [{"index": index, "value": _pack(item)} for index, item in enumerate(items)]
    return ray.data.from_items(rows, override_num_blocks=len(rows))


def _pack(value: Any) -> str:
    """Between this job's own processes only, as Ray passes any task's arguments."""
    return cloudpickle.dumps(value).hex()


def _unpack(text: str) -> Any:
    return cloudpickle.loads(bytes.fromhex(text))


def _outcomes(dataset: ray.data.Dataset) -> Iterator[tuple[int, Any]]:
    for batch in dataset.iter_batches(batch_size=None, prefetch_batches=0):
        for index, packed in zip(batch["index"], batch["value"]):
            value = _unpack(packed)
            if isinstance(value, Exception):
                raise value
            yield int(index), value


def _apply(run: Callable[[Any], Any], batch: dict[str, Any], marker: Place, out: Place) -> dict[str, Any]:
    """Expected failures come back as values, so that the driver can state them in one line."""
    values = []
    for packed in batch["value"]:
        try:
            if not marker.is_file():
                raise not_shared(out)
            values.append(_pack(run(_unpack(packed))))
        except (InputError, RunError, OSError) as error:
            values.append(_pack(error))
    return {"index": batch["index"], "value": np.array(values, dtype=object)}


def _run_task(marker: Place, out: Place, batch: dict[str, Any]) -> dict[str, Any]:
    return _apply(lambda call: call(), batch, marker, out)


def _live_node_ids() -> set[str]:
    return {node["NodeID"] for node in ray.nodes() if node["Alive"]}


class _Actor:
    def __init__(self, stage: Stage, threads: int, marker: Place, out: Place) -> None:
        self.worker = Worker(stage, threads, ray.get_runtime_context().get_node_id(), _live_node_ids)
        self.marker, self.out = marker, out

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        return _apply(self.worker.commit, batch, self.marker, self.out)
