"""Faults, submitted jobs, S3 and GPU placement, on a real Ray on loopback."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
import yaml
from support import EXAMPLES, ROOT, Placed, free_port, refresh, rows_of, run_of, shouting, wait_for, write_jsonl
from transformers import AutoTokenizer, BertConfig, BertModel

from sortal import InputError, Tagger
from sortal.models import copy_model
from sortal.storage import Place

RAY = str(Path(sys.executable).with_name("ray"))


def on_ray(*args):
    from sortal.jobs.bulk.runner import RayRunner

    return RayRunner(*args)


def reviews(folder, *special):
    texts = [*(f"review {i}" for i in range(30)), *special]
    return write_jsonl(folder / "in.jsonl", [{"id": str(i), "text": text} for i, text in enumerate(texts)])


def test_a_row_that_kills_its_actor_becomes_the_only_reject(cluster, tmp_path):
    refresh(reviews(tmp_path, "die"), tmp_path / "out", runner=on_ray)
    assert [row["shout"] for row in rows_of(tmp_path / "out")] == [f"REVIEW {i}" for i in range(30)]
    [reject] = rows_of(tmp_path / "out", "rejects")
    assert (reject["id"], reject["reason"]) == ("30", "crashed the shouter twice when run alone: its process died")


def test_killing_an_actor_and_then_a_node_loses_nothing(cluster, tmp_path):
    gate = tmp_path / "gate"
    gate.mkdir()
    file = reviews(tmp_path, f"wait {gate}")

    def waiting():
        note = wait_for(lambda: next(gate.iterdir(), None))
        note.unlink()
        return note.name.split()

    with ThreadPoolExecutor() as threads:
        run = threads.submit(refresh, file, tmp_path / "out", runner=on_ray)
        try:
            os.kill(int(waiting()[1]), signal.SIGKILL)
            node_id = waiting()[0]
            cluster.remove_node(next(n for n in cluster.worker_nodes if n.node_id == node_id), allow_graceful=False)
        finally:
            (gate / "go").touch()
        run.result()
    cluster.add_node(num_cpus=1)
    refresh(file, tmp_path / "clean")
    assert rows_of(tmp_path / "out") == rows_of(tmp_path / "clean")
    assert rows_of(tmp_path / "out", "rejects") == []


def test_a_killed_driver_resumes(cluster, sortal, tagger, tagger_folder, tmp_path):
    texts = [f"Night {i} was {('noisy', 'cheap', 'fine')[i % 3]}." for i in range(6000)]
    out, file = tmp_path / "out", write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    args = ["tag", file, "--tagger", tagger_folder, "--out", out, "--actors", "1"]
    with subprocess.Popen([sys.executable, "-m", "sortal", *args, "--address", cluster.address]) as driver:
        wait_for(lambda: driver.poll() is not None or list(out.glob("work/chunks/**/*.parquet")))
        driver.kill()
    assert not (out / "run.json").exists()
    sortal(*args)
    assert 0 < run_of(out)["counts"]["reused"] < 6000
    assert [row["labels"] for row in rows_of(out)] == [tags.labels for tags in tagger.tag(texts)]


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


def test_an_out_that_other_nodes_cannot_see_is_refused(cluster, tmp_path):
    from sortal.jobs.cluster import require_shared

    (tmp_path / "marker").touch()
    with open(tmp_path / "marker") as file:
        only_here = Place.at(f"/proc/self/fd/{os.dup2(file.fileno(), 900)}")  # all nodes share this machine's disk
    assert only_here.is_file()
    with pytest.raises(InputError, match="other nodes cannot see"):
        require_shared(only_here, only_here)
    os.close(900)


@pytest.fixture
def s3():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    server.start()
    options = f"endpoint_override=127.0.0.1:{port}&scheme=http&region=us-east-1&allow_bucket_creation=true"
    bucket = Place.at(f"s3://key:hunter2@bucket?{options}")
    bucket.fs.create_dir("bucket")
    yield lambda path: f"s3://key:hunter2@bucket/{path}?{options}"
    server.stop()


def test_everything_on_s3(cluster, sortal, s3, tmp_path):
    Place.at(s3("in/reviews.csv")).write((EXAMPLES / "reviews.csv").read_bytes())
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").save_pretrained(tmp_path)
    small = BertConfig(hidden_size=16, num_hidden_layers=1, num_attention_heads=1, intermediate_size=16)
    BertModel(small).save_pretrained(tmp_path)  # the test server is too slow for real weights
    copy_model(Place.at(tmp_path), Place.at(s3("encoder")))
    tagger = Tagger.fit(EXAMPLES / "aspects.yaml", model=s3("encoder"))
    tagger.save(s3("tagger"))
    for computed in (20, 0):
        sortal("tag", s3("in/*.csv"), "--tagger", s3("tagger"), "--out", s3("out"))
        run = (Place.at(s3("out")) / "run.json").read()
        assert json.loads(run)["counts"]["computed"] == computed
    assert b"hunter2" not in run
    fifth = json.loads(sortal("export", s3("out")).out.splitlines()[4])
    [wanted] = tagger.tag(["The eggs were cold and the coffee was weak."])
    assert fifth["scores"] == pytest.approx(wanted.scores, abs=0.02)


def test_resources_that_cannot_come_give_a_message(cluster, sortal, tmp_path):
    sets = EXAMPLES / "sets.csv"
    assert "no GPU" in sortal("suggest", sets, "--device", "cuda", "--out", tmp_path / "a", status=2).err
    assert "lower --workers" in sortal("train", sets, "--workers", 9, "--out", tmp_path / "b", status=2).err


def test_the_pool_grows_from_zero_gpu_workers_and_actors_share_a_gpu(cluster, tmp_path, monkeypatch):
    from sortal.jobs import cluster as placing

    group = SimpleNamespace(resources={"CPU": 2, "GPU": 1}, max_count=1)  # what an autoscaler would report
    autoscaler = SimpleNamespace(
        get_cluster_config=lambda: SimpleNamespace(node_group_configs=[group]),
        get_max_resources_from_cluster_config=lambda: group.resources,
    )
    monkeypatch.setattr(placing, "state", autoscaler)
    assert placing.choose_compute("auto", "auto").device == "cuda"
    (tmp_path / "meeting").mkdir()
    file = write_jsonl(tmp_path / "in.jsonl", [{"text": f"{tmp_path}/meeting/{i}"} for i in range(300)])
    with ThreadPoolExecutor() as threads:
        run = threads.submit(refresh, file, tmp_path / "out", shouting(unit_rows=1, gpu_share=0.5, load=Placed), on_ray)
        wait_for(lambda: run.done() or list(tmp_path.glob("out/work/scratch/*/shouter/todo/*.parquet")))
        node = cluster.add_node(num_cpus=3, num_gpus=2)
        try:
            run.result()
            assert placing.choose_compute("auto", "auto").device == ("cuda" if placing.cuda_works() else "cpu")
        finally:
            cluster.remove_node(node)
    devices, shares, processes = map(set, zip(*(row["shout"].split() for row in rows_of(tmp_path / "out"))))
    assert (devices, shares, len(processes)) == ({"1"}, {"0.5"}, 3)


def test_light_stages_hold_no_gpu():
    from dataclasses import replace

    from sortal.compute import Compute
    from sortal.jobs.suggest import stages
    from sortal.naming.suggester import Naming

    naming = replace(Naming.choose(), compute=Compute("cuda", "bf16"))
    assert [stage.gpu_share for stage in stages(naming)] == [0.25, 0]


def test_cluster_yaml():
    import ray.autoscaler

    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    jsonschema.validate(config, json.loads(Path(ray.autoscaler.__file__).with_name("ray-schema.json").read_text()))
    assert config["auth_mode"] == "token"
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert config["available_node_types"]["gpu"]["min_workers"] == 0
    assert "GPU" not in config["available_node_types"]["head"]["resources"]
