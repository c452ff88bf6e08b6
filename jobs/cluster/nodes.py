"""Looking at the cluster, and waiting for its GPUs."""

from __future__ import annotations

import time
from functools import cached_property
from typing import Any

import ray
from ray.util.placement_group import placement_group, remove_placement_group
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sortal.documents import Json
from sortal.errors import InputError, RunError
from sortal.models.compute import AUTO, Compute
from sortal.models.cuda import GpuProbe, probe_gpu
from sortal.storage import StoragePath

from ..console import say
from . import ray_internals
from .placement import Capacity, Node
from .session import Session

_PROBE_SHARE = 0.0078125  # of a GPU: small, and unlike any other job's request
_ANSWER_SECONDS = 60  # that an autoscaler gets to begin on a request
_SECONDS_BETWEEN_NEWS = 60


def live_nodes() -> list[Node]:
    return [
        Node.of(node["Resources"], id=node["NodeID"], is_head=ray_internals.HEAD_RESOURCE in node["Resources"])
        for node in ray.nodes()
        if node["Alive"]
    ]


class _NoGpu(Exception):
    """The cluster has no usable GPU, and none is to be expected."""


class _LateGpu(_NoGpu):
    """No GPU came in time."""


class Cluster:
    """The Ray cluster that a job runs on."""

    def __init__(self, session: Session, wait_minutes: float) -> None:
        self.session, self.wait_minutes = session, wait_minutes
        self._working_gpu: GpuProbe | None = None

    def capacity(self) -> Capacity:
        live = live_nodes()
        if self._autoscaler_config:
            return Capacity.with_config(live, self._autoscaler_config)
        return Capacity(live, None if self._has_autoscaler else ())

    def require_workers(self, marker: StoragePath, out: StoragePath) -> None:
        """Check that there are nodes to work, and that each sees a file that the driver has just written."""
        if self.session.is_private:
            return
        capacity = self.capacity()
        if not (capacity.cpus or capacity.may_add_gpus):
            raise InputError("the cluster has no CPUs and cannot get any: add a worker node")
        look = ray.remote(num_cpus=0)(StoragePath.is_file)
        strategies = (NodeAffinitySchedulingStrategy(node.id, soft=True) for node in capacity.live if node.cpus)
        if not all(ray.get([look.options(scheduling_strategy=strategy).remote(marker) for strategy in strategies])):
            raise not_shared(out)

    def choose_compute(self, device: str, precision: str) -> Compute:
        """Choose GPUs if the cluster has or can get one that works, and otherwise CPUs."""
        if device == "cpu" or precision == "int8":
            return Compute.on_cpu(precision)
        if device != AUTO:
            return Compute.on_gpu(precision, self.require_gpu())
        try:
            return Compute.on_gpu(precision, self._try_gpu(is_required=False))
        except _NoGpu as reason:
            if not self.session.is_private or self.capacity().live_gpus:
                say(
                    f"This run uses CPUs, because {reason}. The folder is not pinned to them. Give --device cuda to "
                    "insist on GPUs, or --device cpu to stop looking for them."
                )
            return Compute.on_cpu(precision)

    def require_gpu(self) -> GpuProbe:
        """Wait until a GPU has run a kernel. If the cluster has none, this is what makes it start one."""
        try:
            return self._try_gpu(is_required=True)
        except _NoGpu as reason:
            failure = RunError if isinstance(reason, _LateGpu) else InputError
            raise failure(
                f"this run is to use GPUs, but {reason}. Give --device cpu to compute everything on CPUs instead"
            ) from None

    def obtain_gpus(self, wanted: int) -> int:
        """Ask for whole GPUs, and count those that are free once the autoscaler has added what it can."""
        self.require_gpu()
        requests = [placement_group([{"CPU": 1, "GPU": 1}]) for _ in range(wanted)]
        answers, wait = [request.ready() for request in requests], _Wait(f"{wanted} GPUs", self.wait_minutes)
        try:
            while (ready := len(ray.wait(answers, num_returns=wanted, timeout=1)[0])) < wanted and wait.goes_on():
                if ready and wait.seconds > _ANSWER_SECONDS and not ray_internals.autoscaler_status().is_starting_nodes:
                    break
        finally:
            for request in requests:
                remove_placement_group(request)
        if not ready:
            raise RunError(f"no GPU was free within {self.wait_minutes:g} minutes: run the command again to go on")
        return ready

    def _try_gpu(self, is_required: bool) -> GpuProbe:
        capacity = self.capacity()
        if self._working_gpu and capacity.live_gpus:
            return self._working_gpu
        if not (capacity.live_gpus or capacity.may_add_gpus):
            raise _NoGpu("the cluster has no GPU and cannot get one")
        answer = ray.remote(num_cpus=0, num_gpus=_PROBE_SHARE, max_calls=1)(probe_gpu).remote()
        try:
            self._wait_for_answer(answer, capacity.gpus > 0, is_required)
            probe: GpuProbe = ray.get(answer)
        except (_NoGpu, KeyboardInterrupt):
            ray.cancel(answer)  # or the autoscaler would go on to rent a node for it
            raise
        except ray.exceptions.RayError as error:
            probe = GpuProbe(f"its process died ({type(error).__name__})")
        if probe.fault:
            raise _NoGpu(f"torch cannot use the cluster's GPUs: {probe.fault}")
        self._working_gpu = probe
        return probe

    def _wait_for_answer(self, answer: Any, is_known_to_come: bool, is_required: bool) -> None:
        """Wait for a task that needs a GPU, for as long as the autoscaler gives reason to."""
        wait, is_expected = _Wait("a GPU", self.wait_minutes), is_known_to_come or is_required
        while not ray.wait([answer], timeout=1)[0]:
            status = ray_internals.autoscaler_status()
            is_expected = is_expected or status.is_starting_nodes or self.capacity().live_gpus > 0
            is_refused = any(abs(share - _PROBE_SHARE) < 1e-4 for share in status.refused_gpu_shares)
            if is_refused and not is_known_to_come:
                raise _NoGpu("the cluster has no GPU, and its autoscaler has no kind of node with one")
            if not is_expected and wait.seconds > _ANSWER_SECONDS:
                raise _NoGpu("the cluster has no GPU, and its autoscaler did not say whether it can add one")
            if not wait.goes_on():
                raise _LateGpu(f"no GPU answered within {self.wait_minutes:g} minutes (--wait-minutes)")

    @cached_property
    def _has_autoscaler(self) -> bool:
        return not self.session.is_private and ray_internals.autoscaler_status().is_present

    @cached_property
    def _autoscaler_config(self) -> Json | None:
        if self.session.is_private:
            return None
        read_on_head = ray.remote(num_cpus=0, resources={ray_internals.HEAD_RESOURCE: 0.001})
        return ray.get(read_on_head(ray_internals.autoscaler_config).remote())


class _Wait:
    """A wait with a limit, which says now and then that it goes on."""

    def __init__(self, for_what: str, minutes: float) -> None:
        self.for_what, self.minutes = for_what, minutes
        self.began, self.next_news = time.monotonic(), 3

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began

    def goes_on(self) -> bool:
        if self.seconds >= self.next_news:
            self.next_news += _SECONDS_BETWEEN_NEWS
            say(f"Waiting for {self.for_what}: {self.seconds / 60:.0f} of at most {self.minutes:g} minutes.")
        return self.seconds < 60 * self.minutes


def not_shared(out: StoragePath) -> InputError:
    return InputError(f"other nodes cannot see --out {out}: give a path on shared storage, or a URI")
