"""Ray Train runs, for generators and for taggers."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
from ray.train.torch import TorchConfig, TorchTrainer
from ray.train.torch.config import _TorchBackend

from ..compute import Compute
from ..errors import InputError, RunError
from ..storage import Place
from .cluster import capacity, possible_nodes
from .session import is_private, log_to


def _join_group(file: str, rank: int, size: int, backend: str) -> None:
    import torch.distributed

    torch.distributed.init_process_group(backend, init_method=f"file://{file}", rank=rank, world_size=size)


class _QuietBackend(_TorchBackend):
    """torch's TCP rendezvous listens on every interface. One worker needs none, and local ones meet through a file."""

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        size = len(worker_group)
        if size > 1 and not backend_config.one_machine:
            super().on_start(worker_group, backend_config)
        elif size > 1:
            file = os.path.join(tempfile.mkdtemp(dir=Path.home()), "rendezvous")  # the private Ray's own home
            backend = "nccl" if worker_group.get_resources_per_worker().get("GPU") else "gloo"
            ray.get([worker_group.execute_single_async(i, _join_group, file, i, size, backend) for i in range(size)])


@dataclass
class _QuietConfig(TorchConfig):
    one_machine: bool = False

    @property
    def backend_cls(self) -> type:
        return _QuietBackend


@dataclass(frozen=True)
class Crew:
    """The workers of one run, and what each holds."""

    compute: Compute
    workers: int = 1
    cpus: int = 1
    memory: int = 0

    def __post_init__(self) -> None:
        resource = "GPU" if self.compute.device == "cuda" else "CPU"
        if self.workers > capacity(resource):
            raise InputError(f"{self.workers} workers need a {resource} each, and the cluster can have at most "
                             f"{capacity(resource):g}: lower --workers")  # fmt: skip


def largest_node(resource: str) -> float:
    return max(node.get(resource, 0) for node in possible_nodes())


def run_training(loop: Callable[[], None], crew: Crew, storage: Place, name: str, log: Path | None) -> None:
    """Run `loop` on each worker. A run of the same name in the same storage goes on from its last checkpoint."""
    failure = storage / f"{name}.refused"

    def on_worker() -> None:
        for name in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
            os.environ.setdefault(name, "32")  # oneDNN keeps a plan for each shape of batch, which adds up to gigabytes
        import torch

        torch.set_num_threads(crew.cpus)
        try:
            loop()
        except InputError as error:  # trying again would not help
            failure.write(str(error).encode())

    if log:
        log_to(log)
    failure.remove()
    on_gpu = crew.compute.device == "cuda"
    resources = {"CPU": crew.cpus, "GPU": int(on_gpu), "memory": crew.memory}
    trainer = TorchTrainer(
        on_worker,
        torch_config=_QuietConfig(one_machine=is_private()),
        scaling_config=ray.train.ScalingConfig(
            num_workers=crew.workers, use_gpu=on_gpu, resources_per_worker={k: v for k, v in resources.items() if v}
        ),
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=storage.path,
            storage_filesystem=storage.fs,
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            failure_config=ray.train.FailureConfig(max_failures=0 if is_private() else 3),
        ),
    )
    try:
        trainer.fit()
    except SystemExit:  # from Ray's own handler of Ctrl-C
        raise KeyboardInterrupt from None
    except ray.train.TrainingFailedError as error:
        raise RunError(f"training failed; run the command again to resume. {error}") from None
    if failure.is_file():
        raise InputError(failure.read().decode())
