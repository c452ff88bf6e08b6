"""Faults and submitted jobs, on a real Ray on loopback."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from support import EXAMPLES, rows_of, wait_for, write_jsonl
from support.autoscaler import RAY
from support.bulk import ON_RAY, refresh

from sortal import InputError
from sortal.storage import StoragePath


def reviews(folder, *special):
    texts = [*(f"review {i}" for i in range(30)), *special]
    return write_jsonl(folder / "in.jsonl", [{"id": str(i), "text": text} for i, text in enumerate(texts)])


def test_a_row_that_kills_its_actor_becomes_the_only_reject(cluster, tmp_path):
    refresh(reviews(tmp_path, "die"), tmp_path / "out", runner=ON_RAY)
    assert [row["shout"] for row in rows_of(tmp_path / "out")] == [f"REVIEW {i}" for i in range(30)]
    [reject] = rows_of(tmp_path / "out", "rejects")
    assert (reject["id"], reject["reason"]) == ("30", "crashed the shouter twice when run alone: its process died")


def test_a_cuda_fault_replaces_the_actor_and_blames_no_other_row(cluster, tmp_path):
    refresh(reviews(tmp_path, "spoil"), tmp_path / "out", runner=ON_RAY)
    assert [row["shout"] for row in rows_of(tmp_path / "out")] == [f"REVIEW {i}" for i in range(30)]
    [reject] = rows_of(tmp_path / "out", "rejects")
    assert "device-side assert" in reject["reason"]


def test_killing_an_actor_and_then_a_node_loses_nothing(cluster, tmp_path):
    gate = tmp_path / "gate"
    gate.mkdir()
    file = reviews(tmp_path, f"wait {gate}")

    def waiting():
        note = wait_for(lambda: next(gate.iterdir(), None))
        note.unlink()
        return note.name.split()

    with ThreadPoolExecutor() as threads:
        run = threads.submit(refresh, file, tmp_path / "out", runner=ON_RAY)
        try:
            os.kill(int(waiting()[1]), signal.SIGKILL)
            node_id = waiting()[0]
            cluster.remove_node(next(n for n in cluster.worker_nodes if n.node_id == node_id), allow_graceful=False)
        finally:
            (gate / "go").touch()
            wait([run])
            if len(cluster.worker_nodes) < 2:
                cluster.add_node(num_cpus=1)
        run.result()
    refresh(file, tmp_path / "clean")
    assert rows_of(tmp_path / "out") == rows_of(tmp_path / "clean")
    assert rows_of(tmp_path / "out", "rejects") == []


def test_ray_job_submit(cluster, tmp_path):
    def submit(out):
        entry = [sys.executable, "-m", "sortal", "tag", "reviews.csv", "--aspects", "aspects.yaml", "--out", out]
        command = [RAY, "job", "submit", "--address", cluster.dashboard, "--working-dir", EXAMPLES, "--", *entry]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    refused = submit("runs/tags")
    assert refused.returncode == 1
    assert "working folder, which Ray deletes" in refused.stdout
    done = submit(tmp_path / "out")
    assert done.returncode == 0, done.stdout
    assert rows_of(tmp_path / "out")[4]["labels"] == ["breakfast"]


def test_resources_that_cannot_come_give_a_message(cluster, sortal, tmp_path):
    sets = EXAMPLES / "sets.csv"
    assert "no GPU" in sortal("suggest", sets, "--device", "cuda", "--out", tmp_path / "a", status=2).err
    assert "lower --workers" in sortal("train", sets, "--workers", 9, "--out", tmp_path / "b", status=2).err


DRIVER = """
import os, sys
from support.bulk import ON_RAY, refresh
refresh(sys.argv[1], sys.argv[2], runner=ON_RAY)
"""


def test_a_killed_driver_resumes(cluster, tmp_path):
    gate, out = tmp_path / "gate", tmp_path / "out"
    gate.mkdir()
    file = reviews(tmp_path, f"wait {gate}")  # so that the run cannot finish before it is killed
    with subprocess.Popen(
        [sys.executable, "-c", DRIVER, file, out], env=os.environ | {"RAY_ADDRESS": cluster.address}
    ) as driver:
        wait_for(lambda: driver.poll() is not None or list(out.glob("work/chunks/**/*.parquet")))
        driver.kill()
    assert not (out / "run.json").exists()
    (gate / "go").touch()
    assert 0 < refresh(file, out, runner=ON_RAY).counts.reused < 31
    assert [row["shout"] for row in rows_of(out)][:30] == [f"REVIEW {i}" for i in range(30)]


def test_an_out_that_other_nodes_cannot_see_is_refused(cluster, tmp_path):
    from sortal.jobs.cluster.nodes import Cluster
    from sortal.jobs.cluster.session import Session

    (tmp_path / "marker").touch()
    with open(tmp_path / "marker") as file:
        only_here = StoragePath.at(f"/proc/self/fd/{os.dup2(file.fileno(), 900)}")  # all nodes share this disk
    assert only_here.is_file()
    with pytest.raises(InputError, match="other nodes cannot see"):
        Cluster(Session(is_private=False, log=None), 1).require_workers(only_here, only_here)
    os.close(900)
