"""Ray Train runs, for generators and for taggers."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import ray
import ray.train
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sortal.errors import InputError, RunError
from sortal.models.compute import Compute, Resources
from sortal.models.cuda import gpus_are_logical
from sortal.storage import StoragePath

from ..console import say
from . import ray_internals
from .nodes import Cluster
from .runner import RayRunner, as_finished

_RETRIES = 3  # on a cluster, where a node may be lost
_MOST_RUNS_AT_ONCE = 16  # each keeps a few processes on the driver's node
_MOST_DEFAULT_WORKERS = 8

Loop = Callable[[int], None]  # what each worker runs, given its threads


@dataclass(frozen=True)
class Scaling:
    """The workers of one run, and what each holds."""

    workers: int
    cpus: int
    gpus: int = 0
    memory: int = 0


@dataclass(frozen=True)
class TrainRun:
    """A Ray Train run. One of the same name in the same storage goes on from its last checkpoint."""

    loop: Loop
    storage: StoragePath
    name: str
    one_machine: bool
    wait_minutes: float

    def fit(self, scaling: Scaling, retries: int = 0) -> None:
        from ray.train.torch import TorchTrainer  # with torch, which takes seconds that an experiment's driver can save

        refusal = self.storage / f"{self.name}.refused"
        refusal.remove()
        held = {"CPU": scaling.cpus, "GPU": scaling.gpus, "memory": scaling.memory}
        trainer = TorchTrainer(
            partial(_on_worker, loop=self.loop, threads=max(1, scaling.cpus), refusal=refusal),
            train_loop_config={},
            torch_config=ray_internals.quiet_torch_config(self.one_machine),
            scaling_config=ray.train.ScalingConfig(
                num_workers=scaling.workers,
                use_gpu=bool(scaling.gpus),
                resources_per_worker={name: amount for name, amount in held.items() if amount},
            ),
            run_config=ray.train.RunConfig(
                name=self.name,
                storage_path=self.storage.path,
                storage_filesystem=self.storage.fs,
                checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
                # Ray gives workers a minute to start, and by default would try that for ever.
                failure_config=ray.train.FailureConfig(retries, controller_failure_limit=math.ceil(self.wait_minutes)),
            ),
        )
        try:
            trainer.fit()
        except SystemExit:  # from Ray's own handler of Ctrl-C
            raise KeyboardInterrupt from None
        except ray.train.TrainingFailedError as error:
            raise RunError(f"training failed; run the command again to resume. {error}") from None
        if refusal.is_file():
            raise InputError(refusal.read().decode())


def default_workers(cluster: Cluster, compute: Compute) -> int:
    """Count one worker for each GPU that the cluster can have, or one on CPUs."""
    if not compute.uses_gpu:
        return 1
    capacity = cluster.capacity()
    if capacity.addable is None:
        say(f"The cluster does not say how many GPUs it can add to its {capacity.gpus}. For more, give --workers.")
    return max(1, min(capacity.gpus, _MOST_DEFAULT_WORKERS))


def check_workers(cluster: Cluster, compute: Compute, workers: int) -> None:
    capacity = cluster.capacity()
    resource, most = ("GPU", capacity.gpus) if compute.uses_gpu else ("CPU", max(1, capacity.cpus))
    if workers > most and not (compute.uses_gpu and capacity.addable is None):
        raise InputError(
            f"{workers} workers need a {resource} each, and the cluster can have at most {most}: lower --workers"
        )


def train_together(cluster: Cluster, compute: Compute, loop: Loop, storage: StoragePath, most_workers: int) -> None:
    """Run `loop` on as many workers as can be had, up to `most_workers`. After a failure, they are counted again."""
    cluster.session.capture_logs()
    run = TrainRun(loop, storage, "checkpoints", cluster.session.is_private, cluster.wait_minutes)
    for retries_left in reversed(range(1 if cluster.session.is_private else 1 + _RETRIES)):
        scaling = _scaling(cluster, compute, most_workers)
        say(f"Training with {scaling.workers} worker(s) on {compute.device}, in {compute.precision}.")
        try:
            run.fit(scaling)
            return
        except RunError:
            if not retries_left:
                raise


def train_each(
    runner: RayRunner, resources: Resources, loops: Mapping[str, Loop], storage: StoragePath, most: int | None
) -> Iterator[None]:
    """Give each loop a run of one worker, as many at once as devices and memory hold. Yields as each one ends."""
    cluster = runner.cluster
    pool, _ = runner.plan(len(loops), resources, most)
    scaling = Scaling(1, max(1, pool.cpus), int(pool.gpus), pool.memory)
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    watch = ray.remote(num_cpus=0, max_retries=0, scheduling_strategy=here)(TrainRun.fit)
    is_private = cluster.session.is_private
    runs = (TrainRun(loop, storage, name, is_private, cluster.wait_minutes) for name, loop in loops.items())
    starts = (partial(watch.remote, run, scaling, 0 if is_private else _RETRIES) for run in runs)
    at_once = pool.most if cluster.capacity().addable != () else pool.first  # one that waited would run out of time
    return (None for _ in as_finished(starts, min(at_once, _MOST_RUNS_AT_ONCE)))


def _scaling(cluster: Cluster, compute: Compute, most_workers: int) -> Scaling:
    capacity = cluster.capacity()
    if compute.uses_gpu:
        wanted = most_workers if capacity.addable is None else max(1, min(most_workers, capacity.gpus))
        return Scaling(cluster.obtain_gpus(wanted), cpus=1, gpus=1)
    workers = max(1, min(most_workers, capacity.cpus))
    largest = max(node.cpus for node in (*capacity.live, *capacity.cpu_kinds))
    return Scaling(workers, cpus=max(1, int(largest) // workers))


def _on_worker(_config: Any, loop: Loop, threads: int, refusal: StoragePath) -> None:
    for name in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(name, "32")  # oneDNN keeps a plan for each shape of batch, which adds up to gigabytes
    import torch
    from ray.train.torch import get_device

    torch.set_num_threads(threads)
    if torch.cuda.is_available() and ray.get_gpu_ids() and not gpus_are_logical():
        torch.cuda.set_device(get_device())  # a node's workers all see all of their GPUs
    try:
        loop(threads)
    except InputError as error:  # trying again would not help
        refusal.write(str(error).encode())
