"""Placing work on Ray: plain tasks for the small steps, and Ray Data for the stages that compute rows."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ray

from sortal.errors import InputError, RunError
from sortal.models.compute import Resources
from sortal.storage import StoragePath

from ..bulk.tasks import Result, Runner
from ..bulk.worker import SpoiledProcess, Stage, StageFolders, Unit, Worker
from . import ray_internals
from .nodes import Cluster, live_nodes, not_shared
from .placement import Capacity, Pool

_TASK_RETRIES = 5  # after its process or its node has died


@dataclass(frozen=True)
class SharedFolder:
    """The output folder, which every task must be able to see."""

    out: StoragePath
    marker: StoragePath  # a file in it

    def require_visible(self) -> None:
        if not self.marker.is_file():
            raise not_shared(self.out)


@dataclass(frozen=True)
class RayRunner(Runner):
    cluster: Cluster
    shared: SharedFolder
    most_actors: int | None = None
    gpu_share: float | None = None

    def width(self) -> int:
        return max(1, self.cluster.capacity().cpus)

    def map(self, task: Callable[..., Result], calls: Iterable[tuple[Any, ...]]) -> list[Result]:
        capacity = self.cluster.capacity()
        options = {"num_cpus": min(1, capacity.cpus), "label_selector": _cpu_selector(capacity)}
        remote = _run_task.options(**options)
        starts = (lambda arguments=arguments: remote.remote(self.shared, task, *arguments) for arguments in calls)
        results = dict(as_finished(starts, at_once=max(1, capacity.cpus)))
        return [results[index] for index in range(len(results))]

    def call_with_model(self, resources: Resources, task: Callable[..., Result], *arguments: Any) -> Result:
        """Run `task(*arguments, threads)` on one node, with a GPU or with all of that node's cores."""
        pool, options = self.plan(1, resources)
        with expected_failures():
            return ray.get(_run_alone.options(**options).remote(self.shared, task, *arguments, max(1, pool.cpus)))

    def compute(self, stage: Stage, folders: StageFolders, units: Sequence[Unit]) -> Iterator[int]:
        import ray.data

        self.cluster.session.capture_logs()
        resources = stage.workload.resources
        if resources.gpus and self.gpu_share:
            resources = replace(resources, gpus=self.gpu_share)
            stage = replace(stage, workload=replace(stage.workload, resources=resources))
        pool, options = self.plan(len(units), resources, self.most_actors)
        dataset, setup = self._dataset(units, pool), (stage, folders, max(1, pool.cpus), self.shared)
        if stage.holds_model:
            # The pool is the plan's only operator, so it may hold every CPU without starving a read or a write.
            least = pool.first if pool.is_fenced else 1
            actors = ray.data.ActorPoolStrategy(
                min_size=least, initial_size=pool.first, max_size=pool.most, max_tasks_in_flight_per_actor=2
            )
            done = dataset.map_batches(_UnitActor, fn_constructor_args=setup, batch_size=1, compute=actors, **options)
        else:
            options |= {"num_cpus": min(1, pool.cpus), "memory": None}
            tasks = ray.data.TaskPoolStrategy(pool.most)
            done = dataset.map_batches(lambda batch: _UnitActor(*setup)(batch), compute=tasks, **options)
        try:
            with expected_failures(), ray_internals.data_asks_within_limits(pool.is_fenced):
                for batch in done.iter_batches(batch_size=None, prefetch_batches=0):
                    yield int(sum(batch["rows"]))
        except ray.data.exceptions.ExecutionTimeoutError:
            raise RunError(
                f"no {stage.name} finished any work for {self.cluster.wait_minutes:g} minutes: check that the cluster "
                f"can get nodes with {pool.cpus} CPU and {pool.gpus:g} GPU free, and run the command again to go on"
            ) from None

    def plan(self, units: int, resources: Resources, most_actors: int | None = None) -> tuple[Pool, dict[str, Any]]:
        """Plan a pool, after waiting for a GPU if it needs one. Gives Ray's options for each of its actors too."""
        if resources.gpus:
            self.cluster.require_gpu()
        capacity = self.cluster.capacity()
        pool = capacity.pool(units, resources, most_actors)
        if self.cluster.session.is_private:  # no node will join
            pool = replace(pool, most=pool.first)
        options = {"num_cpus": pool.cpus, "num_gpus": pool.gpus, "memory": pool.memory}
        return pool, options | {"label_selector": None if pool.gpus else _cpu_selector(capacity)}

    def _dataset(self, units: Sequence[Unit], pool: Pool) -> Any:
        """Make a data set with a block for each unit."""
        dataset = ray.data.from_items([unit._asdict() for unit in units], override_num_blocks=len(units))
        context = dataset.context
        context.execution_no_progress_timeout_s = 60 * self.cluster.wait_minutes
        context.enable_progress_bars = context.print_on_execution_start = False
        context.raise_original_map_exception = True
        if pool.is_fenced:
            limits = context.execution_options.resource_limits
            context.execution_options.resource_limits = limits.copy(cpu=max(1, pool.most * pool.cpus), gpu=0)
        return dataset


def as_finished(starts: Iterable[Callable[[], Any]], at_once: int) -> Iterator[tuple[int, Any]]:
    """Start tasks, a limited number at once, and give each one's index and result as it ends.

    The autoscaler would add nodes for any that waited.
    """
    waiting, running = enumerate(starts), dict[Any, int]()
    try:
        while True:
            while len(running) < at_once and (following := next(waiting, None)):
                running[following[1]()] = following[0]
            if not running:
                return
            [finished], _ = ray.wait(list(running))
            with expected_failures():
                result = ray.get(finished)
            yield running.pop(finished), result
    finally:
        for unfinished in running:
            ray.cancel(unfinished)


@contextlib.contextmanager
def expected_failures() -> Iterator[None]:
    """Raise a task's expected failure as itself, without Ray's traceback, so that it can be stated in one line."""
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, (InputError, RunError, OSError)):
            raise error.cause from None
        raise
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.NodeDiedError, ray.exceptions.OutOfMemoryError):
        raise RunError("a task's process keeps dying: is its node short of memory?") from None


def _cpu_selector(capacity: Capacity) -> dict[str, str] | None:
    nodes = capacity.nodes_for_cpu_work()
    return {"ray.io/node-id": f"in({','.join(nodes)})"} if nodes else None


def _run(shared: SharedFolder, task: Callable[..., Result], *arguments: Any) -> Result:
    shared.require_visible()
    return task(*arguments)


_run_task = ray.remote(max_retries=_TASK_RETRIES)(_run)
_run_alone = ray.remote(max_retries=_TASK_RETRIES, max_calls=1)(_run)  # its process ends, and frees its model


class _UnitActor:
    """Commits the units that Ray Data deals out."""

    def __init__(self, stage: Stage, folders: StageFolders, threads: int, shared: SharedFolder) -> None:
        node = ray.get_runtime_context().get_node_id()
        self.worker = Worker(stage, folders, threads, node, lambda: {node.id for node in live_nodes()})
        self.shared = shared

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[int]]:
        self.shared.require_visible()
        units = [Unit(*map(int, values)) for values in zip(*(batch[name] for name in Unit._fields))]
        try:
            return {"rows": list(map(self.worker.commit, units))}
        except SpoiledProcess:
            os._exit(1)  # Ray starts another, and deals the unit again
