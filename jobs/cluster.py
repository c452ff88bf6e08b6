"""What the cluster has or can grow to, and how model work is placed on it."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass

import ray
from ray._private.state import state
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ..compute import Compute, cuda_works
from ..errors import InputError
from ..storage import Place
from .console import say
from .session import is_private

GIB = 2**30
MOST_THREADS = 16
Resources = dict[str, float]


def live_nodes() -> list[Resources]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def this_node() -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)


def possible_nodes() -> list[Resources]:
    """The live nodes, and one of each kind that the autoscaler may add."""
    config = state.get_cluster_config()
    groups = config.node_group_configs if config else []
    return live_nodes() + [dict(group.resources) for group in groups if group.max_count != 0]


def capacity(resource: str) -> float:
    """How much of a resource the cluster can have at its largest."""
    largest = (state.get_max_resources_from_cluster_config() or {}).get(resource, 0)
    return max(largest, sum(node.get(resource, 0) for node in live_nodes()))


def choose_compute(device: str, precision: str) -> Compute:
    """GPUs when the cluster has them or can get them, and otherwise CPUs."""
    has_gpus = device != "cpu" and capacity("GPU") > 0
    if device == "cuda" and not has_gpus:
        raise InputError("the cluster has no GPU and cannot get one: add a GPU node, or give --device cpu")
    probe = ray.remote(num_cpus=0, num_gpus=0.001)(cuda_works)
    if has_gpus and any(node.get("GPU") for node in live_nodes()) and not ray.get(probe.remote()):
        if device == "cuda":
            raise InputError("torch cannot use the cluster's GPUs: install its CUDA build, or give --device cpu")
        say("torch cannot use the cluster's GPUs, so this run uses CPUs.")
        has_gpus = False
    return Compute.choose("cuda" if has_gpus else "cpu", precision)


@dataclass(frozen=True)
class Pool:
    """How many actors start, how many there may be, and what each holds."""

    first: int
    most: int
    cpus: int
    gpus: float
    memory: int


def plan_pool(units: int, gpu_share: float, memory: float, actors: int | None = None) -> Pool:
    """Actors for `units` pieces of work. With fewer actors than cores, each gets several threads."""
    nodes = [node for node in possible_nodes() if node.get("CPU", 0) >= 1 and node.get("GPU", 0) >= gpu_share]
    if not nodes:
        advice = "a CPU and a GPU, and none can come: give --device cpu" if gpu_share else "a CPU, and none can come"
        raise InputError(f"no node of the cluster has {advice}")
    memory = int(min(memory, 0.9 * max(node.get("memory") or sys.maxsize for node in nodes)))

    def fit(node: Resources) -> int:
        by_gpu = node.get("GPU", 0) / gpu_share + 1e-6 if gpu_share else math.inf
        return int(min(node.get("CPU", 0), by_gpu, node.get("memory", math.inf) / memory))

    live = [node for node in live_nodes() if fit(node)]
    most = max(1, min(units, actors or units))
    first = max(1, min(most, sum(map(fit, live)) or max(map(fit, nodes))))  # from zero workers, one node's worth
    cpus = 1
    if live and not gpu_share:
        each = math.ceil(first / len(live))
        cpus = max(1, min(MOST_THREADS, *(int(node["CPU"]) // min(each, fit(node)) for node in live)))
    return Pool(first, first if is_private() else most, cpus, gpu_share, memory)


def require_shared(marker: Place, out: Place) -> None:
    """Check that there are nodes to work, and that each sees a file that the driver has just written."""
    if is_private():
        return
    if not capacity("CPU"):
        raise InputError("the cluster has no CPUs and cannot get any: add a worker node")
    look = ray.remote(num_cpus=0)(Place.is_file)
    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    looks = [
        look.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)).remote(marker)
        for node in nodes
    ]
    if not all(ray.get(looks)):
        raise not_shared(out)


def not_shared(out: Place) -> InputError:
    return InputError(f"other nodes cannot see --out {out}: give a path on shared storage, or a URI")
