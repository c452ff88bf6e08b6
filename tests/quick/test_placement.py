"""How work is placed on the nodes that a cluster has and can add."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal import InputError
from sortal.aspects.methods import METHODS as TAGGING_METHODS
from sortal.jobs.cluster.placement import Capacity, Node, Pool
from sortal.models.compute import Compute, Resources
from sortal.models.cuda import GpuProbe
from sortal.naming.methods import METHODS as NAMING_METHODS

GIB = 2**30
HEAD, GPU_NODE = Node(6, memory=20 * GIB, id="head", is_head=True), Node(8, 1, 22 * GIB, id="gpu")
GPU_KIND, CPU_KIND = Node(8, 1, 22 * GIB, count=15), Node(4, memory=11 * GIB, count=2)


def test_gpu_actors_share_a_card_and_its_cores_and_the_pool_grows_to_the_clusters_limit():
    pool = Capacity([HEAD, GPU_NODE], [GPU_KIND]).pool(1000, Resources(2, gpus=0.25))
    assert pool == Pool(first=4, most=64, cpus=2, gpus=0.25, memory=2 * GIB)


@pytest.mark.parametrize("addable", [[GPU_KIND], None])
def test_cpu_work_stays_on_the_live_nodes_where_more_would_be_gpu_nodes(addable):
    capacity = Capacity([HEAD], addable)
    assert capacity.pool(1000, Resources(2)) == Pool(6, 6, cpus=1, gpus=0, memory=2 * GIB, is_fenced=True)
    assert (capacity.cpus, capacity.nodes_for_cpu_work()) == (6, ["head"])


def test_cpu_work_adds_cpu_nodes_when_there_is_enough_of_it():
    capacity = Capacity([HEAD], [GPU_KIND, CPU_KIND])
    assert [capacity.pool(units, Resources(2)).most for units in (20, 80, 1000)] == [6, 10, 14]
    assert capacity.nodes_for_cpu_work() is None


def test_no_memory_is_asked_of_a_kind_that_states_none():
    assert Capacity([HEAD, GPU_NODE], [replace(GPU_KIND, memory=None)]).pool(9, Resources(2, gpus=0.25)).memory == 0


def test_a_gpu_that_cannot_come_is_refused():
    with pytest.raises(InputError, match="none can come"):
        Capacity([HEAD], [CPU_KIND]).pool(1, Resources(2, gpus=1))


NODES = st.builds(Node, st.integers(1, 32), st.integers(0, 4), st.integers(2, 64).map(lambda gib: gib * GIB))


@given(st.lists(NODES, min_size=1, max_size=4), st.integers(1, 500), st.sampled_from([0.5, 2, 6]))
def test_the_first_actors_of_cpu_work_fit_on_the_live_nodes(live, units, memory_gib):
    pool = Capacity(live, [GPU_KIND]).pool(units, Resources(memory_gib))
    room = sum(min(node.cpus // pool.cpus, node.memory // pool.memory) for node in live)
    assert 1 <= pool.first == pool.most <= min(room, units)


def test_precision_follows_what_the_card_can_do():
    assert [Compute.on_gpu("auto", GpuProbe(has_bf16=has)).precision for has in (True, False)] == ["bf16", "fp32"]


def test_only_stages_with_a_large_model_hold_a_gpu():
    gpu, cpu = Compute("cuda", "bf16"), Compute()
    assert [method.ranker_workload(gpu).resources.gpus for method in NAMING_METHODS.values()] == [0, 0.25]
    assert [method.workload(gpu).resources.gpus for method in TAGGING_METHODS.values()] == [0.25, 0.5]
    assert not any(method.workload(cpu).resources.gpus for method in TAGGING_METHODS.values())
