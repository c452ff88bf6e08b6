"""How much work fits on the nodes that a cluster has and those that it can add. This is arithmetic, with no Ray."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sortal.documents import Json
from sortal.errors import InputError
from sortal.models.compute import Resources

_MOST_THREADS = 16
_MOST_TASKS = 1024
_UNITS_WORTH_A_NEW_ACTOR = 8


@dataclass(frozen=True)
class Node:
    """A live node, or a kind of node that the autoscaler can add `count` more of."""

    cpus: float
    gpus: float = 0
    memory: float | None = None  # a kind need not state it
    count: int = 1
    id: str = ""  # of a live node
    is_head: bool = False

    @staticmethod
    def of(resources: Mapping[str, float], count: int = 1, id: str = "", is_head: bool = False) -> Node:
        return Node(resources.get("CPU", 0), resources.get("GPU", 0), resources.get("memory"), count, id, is_head)

    def room_for(self, gpus: float, memory: float, cpus: int = 1) -> int:
        """Count the actors that fit on all such nodes."""
        by_gpus = self.gpus / gpus + 1e-6 if gpus else math.inf
        return self.count * int(min(self.cpus / cpus, by_gpus, (self.memory or math.inf) / memory))


@dataclass(frozen=True)
class Pool:
    """How many actors start, how many there may be, and what each holds."""

    first: int
    most: int
    cpus: int  # 0 where the work must run on a head that offers none
    gpus: float
    memory: int  # 0 asks for none
    is_fenced: bool = False  # whether it must not ask for more, lest a GPU node be rented for it


@dataclass(frozen=True)
class Capacity:
    """A cluster at one moment."""

    live: Sequence[Node]
    addable: Sequence[Node] | None = ()  # None if there is an autoscaler, and its kinds of nodes are not known

    @staticmethod
    def with_config(live: Sequence[Node], config: Json) -> Capacity:
        """Work out what can still be added from an autoscaler's configuration."""
        addable, most_workers = [], config.get("max_workers", _MOST_TASKS)
        for name, entry in config["available_node_types"].items():
            most = entry.get("max_workers", 0 if name == config["head_node_type"] else most_workers)
            kind = Node.of(entry["resources"])
            running = sum((node.cpus, node.gpus) == (kind.cpus, kind.gpus) for node in live if not node.is_head)
            if (left := min(most, most_workers) - running) > 0:
                addable.append(Node.of(entry["resources"], left))
        return Capacity(live, addable)

    @property
    def live_gpus(self) -> int:
        return int(sum(node.gpus for node in self.live))

    @property
    def may_add_gpus(self) -> bool:
        return self.addable is None or any(kind.gpus for kind in self.addable)

    @property
    def gpus(self) -> int:
        """All the GPUs that it is known to be able to have."""
        return self.live_gpus + int(sum(kind.gpus * kind.count for kind in self.addable or ()))

    @property
    def cpu_kinds(self) -> list[Node]:
        return [kind for kind in self.addable or () if kind.cpus and not kind.gpus]

    @property
    def cpus(self) -> int:
        """All the CPUs that it can have without adding a GPU node."""
        return int(min(_MOST_TASKS, sum(node.cpus * node.count for node in (*self.live, *self.cpu_kinds))))

    def nodes_for_cpu_work(self) -> list[str] | None:
        """List the nodes that CPU work is bound to, where any waiting would rent a GPU node. None is any node."""
        heads = [node for node in self.live if node.is_head]
        if not self.cpus:
            return [node.id for node in heads]
        is_bound = self.may_add_gpus and not self.cpu_kinds and any(node.cpus for node in heads)
        return [node.id for node in self.live if node.cpus] if is_bound else None

    def pool(self, units: int, resources: Resources, most_actors: int | None = None) -> Pool:
        """Plan the actors for `units` pieces of work."""
        wanted, gpus = max(1, min(units, most_actors or units)), resources.gpus
        if not (gpus or self.cpus):
            return Pool(1, 1, cpus=0, gpus=0, memory=0, is_fenced=True)
        live = [node for node in self.live if node.room_for(gpus, 1)]
        kinds = [kind for kind in ((self.addable or ()) if gpus else self.cpu_kinds) if kind.room_for(gpus, 1)]
        if not (live or kinds):
            raise InputError(f"no node of the cluster has a CPU and {gpus:g} GPU, and none can come: give --device cpu")
        largest = max(node.memory or math.inf for node in (*live, *kinds))
        memory = int(min(resources.memory_gib * 2**30, 0.9 * largest))

        def room(nodes: Sequence[Node], cpus: int = 1) -> int:
            return sum(node.room_for(gpus, memory, cpus) for node in nodes)

        every_node, is_fenced = [*live, *kinds], not gpus and self.may_add_gpus
        first = max(1, min(wanted, room(live)))
        most = min(wanted, room(every_node)) if self.addable or is_fenced else wanted
        if is_fenced:
            first = most = max(first, min(most, units // _UNITS_WORTH_A_NEW_ACTOR))
        # Spare cores go to the actors: on a GPU they prepare text, and on CPUs they are threads.
        hosts, actors = (every_node, room(every_node)) if gpus else (live, first)
        cpus = max((cpus for cpus in range(1, _MOST_THREADS + 1) if room(hosts, cpus) >= actors), default=1)
        # The autoscaler takes a kind that states no memory to have none, and would add no node for the pool.
        may_ask_memory = (self.addable is not None or is_fenced) and all(kind.memory for kind in kinds)
        return Pool(first, most, cpus, gpus, memory if may_ask_memory else 0, is_fenced)
