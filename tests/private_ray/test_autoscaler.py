"""Jobs on a cluster that starts with no workers, under Ray's real autoscaler."""

import os
import subprocess
import sys

import pytest
from support import EXAMPLES, REVIEWS, read_csv, rows_of, run_of, write_jsonl
from support.autoscaler import autoscaled_cluster

from sortal.models.cuda import has_driver

GPU_KIND = {"gpu": {"CPU": 2, "GPU": 1}}


def on_cluster(cluster, code, *arguments):
    """Run Python as a driver on the cluster, and give all that it printed."""
    command, environment = (
        [sys.executable, "-c", code, *map(str, arguments)],
        os.environ | {"RAY_ADDRESS": cluster.address},
    )
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


CPU_WORK = """
import sys
from support.bulk import ON_RAY, refresh, shouting
refresh(sys.argv[1], sys.argv[2], shouting(unit_rows=1, load=lambda threads: slow), ON_RAY)
"""
SLOW_MODEL = """
import time, pyarrow
def slow(batch):
    time.sleep(0.5)  # so that the pool is busy for long enough for Ray Data to want more nodes
    return pyarrow.table({"shout": batch["text"]})
"""
CHOOSE = """
import sys
from sortal.errors import InputError, RunError
from sortal.jobs.cluster.session import connected
with connected(None) as session:
    from sortal.jobs.cluster.nodes import Cluster
    for device, minutes in zip(sys.argv[1::2], sys.argv[2::2]):
        try:
            print(device, "gives", Cluster(session, float(minutes)).choose_compute(device, "auto").device)
        except (InputError, RunError) as error:
            print(device, "gives", type(error).__name__, error)
"""


def test_the_weekly_job_rents_gpus_only_when_it_has_rows_for_them(tagger_folder, tmp_path):
    rows, out = read_csv(REVIEWS), tmp_path / "out"
    command = ["tag", write_jsonl(tmp_path / "in.jsonl", rows), "--tagger", tagger_folder, "--out", out]
    with autoscaled_cluster(GPU_KIND) as cluster:
        cluster.submit(*command)
        [node], [actor] = cluster.workers(), cluster.model_actors()
        assert (actor.node_id, actor.required_resources["GPU"]) == (node.node_id, 0.25)
        assert run_of(out)["settings"]["compute"] == {"device": "cuda", "precision": "fp32", "int8": False}

        cluster.wait_until_idle_workers_leave()
        cluster.submit(*command)
        many = write_jsonl(tmp_path / "many.jsonl", [{"text": f"review {number}"} for number in range(50)])
        on_cluster(cluster, SLOW_MODEL + CPU_WORK, many, tmp_path / "on-cpus")
        cluster.submit("place", EXAMPLES / "products.csv", "--out", tmp_path / "placed")
        assert run_of(tmp_path / "placed")["counts"]["doubtful"] == 1
        assert (run_of(out)["counts"]["reused"], len(cluster.workers())) == (20, 1)

        write_jsonl(tmp_path / "in.jsonl", [*rows, {"id": "new", "text": "The breakfast was cold."}])
        assert "Waiting for a GPU" in cluster.submit(*command)
        assert (run_of(out)["counts"]["computed"], rows_of(out)[-1]["labels"]) == (1, ["breakfast"])
        on_gpus = {actor.node_id for actor in cluster.model_actors() if actor.required_resources.get("GPU")}
        assert on_gpus == {node.node_id for node in cluster.workers()}
        assert len(on_gpus) == 2


@pytest.mark.skipif(has_driver(), reason="it needs GPUs that torch cannot use")
def test_an_autoscaler_whose_kinds_cannot_be_read_is_asked(tmp_path):
    few = write_jsonl(tmp_path / "few.jsonl", [{"text": f"review {number}"} for number in range(3)])
    with autoscaled_cluster(GPU_KIND, head_cpus=0, sidecar=True, logical_gpus=False) as cluster:
        on_cluster(cluster, SLOW_MODEL + CPU_WORK, few, tmp_path / "on-the-head")
        assert (len(rows_of(tmp_path / "on-the-head")), cluster.workers()) == (3, [])
        printed = on_cluster(cluster, CHOOSE, "cuda", 0.001, "auto", 5, "cuda", 5)
        assert len(cluster.workers()) == 1
    assert "cuda gives RunError this run is to use GPUs, but no GPU answered within 0.001 minutes" in printed
    assert "This run uses CPUs, because torch cannot use the cluster's GPUs: there is no NVIDIA driver" in printed
    assert "auto gives cpu" in printed
    assert "cuda gives InputError this run is to use GPUs, but torch cannot use" in printed


def test_an_autoscaler_with_no_gpu_kind_says_so():
    with autoscaled_cluster({"cpu": {"CPU": 2}}, sidecar=True) as cluster:
        printed = on_cluster(cluster, CHOOSE, "auto", 5, "cuda", 5)
        assert cluster.workers() == []
    assert "This run uses CPUs, because the cluster has no GPU, and its autoscaler has no kind of node" in printed
    assert "cuda gives InputError" in printed
