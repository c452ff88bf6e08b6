"""The product's own private Ray: training that is killed and resumed, with its sockets watched."""

import contextlib
import ipaddress
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
from support import REVIEWS, SETS, example_sets, wait_for, write_jsonl
from support.autoscaler import kill_family

from sortal.naming.default.patterns import read_known_sets


def sockets_of(driver):
    found = set()
    for process in [driver, *driver.children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            for one in process.net_connections():
                found.add(one.raddr.ip if one.raddr else one.laddr.ip if one.status == "LISTEN" else "127.0.0.1")
    return found


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def as_a_user(home):
    """Give an environment in which the product must make its Ray quiet by itself, and work offline."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "GLOO_", "NCCL_"))}
    return environment | {"HOME": str(home), "RAY_OVERRIDE_RESOURCES": '{"CPU": 2}', "HF_HUB_OFFLINE": "1"}


def test_two_workers_are_killed_and_one_goes_on_and_all_stay_on_loopback(tiny_model, tmp_path):
    out, environment = tmp_path / "model", as_a_user(tmp_path)
    options = ["--base", tiny_model("t5"), "--batch-size", "1", "--epochs", "40", "--checkpoint-steps", "20"]
    command = [sys.executable, "-m", "sortal", "train", SETS, *options, "--learning-rate", "0.01", "--out", out]

    def has_recorded_a_checkpoint():
        return any("checkpoint_2" in file.read_text() for file in out.glob("work/**/checkpoint_manager_snapshot.json"))

    driver = psutil.Popen([*command, "--workers", "2"], env=environment)
    try:
        wait_for(lambda: driver.poll() is not None or has_recorded_a_checkpoint())
        family = driver.children(recursive=True)
        for process in family:
            process.suspend()  # so that the run cannot finish while it is looked at
        addresses = sockets_of(driver)
        [ray_environment] = [process.environ() for process in family if process.name() == "gcs_server"]
        assert os.path.exists(f"{ray_environment['HOME']}/ray_bootstrap_config.yaml")
    finally:
        kill_family(driver)
    assert ray_environment["NCCL_SOCKET_IFNAME"] == ray_environment["GLOO_SOCKET_IFNAME"] in ("lo", "lo0")
    assert addresses
    assert all(map(is_loopback, addresses)), addresses

    resumed = subprocess.run([*command, "--workers", "1"], env=environment, capture_output=True, text=True)
    assert "Training with 1 worker(s)" in resumed.stderr
    assert resumed.returncode == 0, resumed.stderr
    card = json.loads((out / "sortal.json").read_text())
    [entry] = card["training"]
    assert (card["input"], card["languages"], entry["workers"]) == ("digest", ["en"], 2)
    assert sorted(read_known_sets(out)["name"].to_pylist()) == sorted(example_sets())
    assert 0 < entry["resumed_at"] < 120 == entry["history"][-1]["step"]
    assert entry["history"][-1]["loss"] < entry["history"][0]["loss"]


SCHEDULER = """
import sys
from sortal.jobs.commands import tag
options = tag.Options(reviews=sys.argv[1], tagger=sys.argv[2], out=sys.argv[3])
print([tag.run(options).counts.computed for _ in range(2)])
"""


def test_a_scheduler_can_run_a_command_twice_in_one_process(tagger_folder, tmp_path):
    command = [sys.executable, "-c", SCHEDULER, REVIEWS, tagger_folder, tmp_path / "out"]
    done = subprocess.run(command, env=as_a_user(tmp_path), capture_output=True, text=True)
    assert done.stdout.endswith("[20, 0]\n"), done.stderr


STOPPED = """
import sys
from support.bulk import ON_RAY, refresh
from sortal.jobs import cli
cli.parse = lambda _: (lambda _: refresh(sys.argv[1], sys.argv[2], runner=ON_RAY), None)
sys.exit(cli.main())
"""


def test_sigterm_while_scoring_is_as_ctrl_c(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    reviews = write_jsonl(tmp_path / "in.jsonl", [{"text": f"wait {gate}"}])
    command = [sys.executable, "-c", STOPPED, reviews, tmp_path / "out"]
    driver = psutil.Popen(command, env=as_a_user(tmp_path), stderr=subprocess.PIPE, text=True)
    try:
        wait_for(lambda: driver.poll() is not None or any(gate.iterdir()))
        [ray_folder] = [child.environ()["HOME"] for child in driver.children() if child.name() == "gcs_server"]
        driver.send_signal(signal.SIGTERM)
        printed = driver.communicate(timeout=120)[1]
    finally:
        if driver.poll() is None:
            kill_family(driver)
    assert driver.returncode == 130, printed
    assert printed.splitlines()[-1].startswith("sortal: stopped. Finished work is kept")
    assert not Path(ray_folder).exists()
