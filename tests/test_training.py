"""Training with two workers on the product's own private Ray, killed and resumed, with its sockets watched."""

import contextlib
import ipaddress
import json
import os
import subprocess
import sys

import psutil
import pytest
import torch
from support import EXAMPLES, example_sets, wait_for

from sortal import Suggester
from sortal.compute import Compute
from sortal.models import ModelRef, load_tokenizer
from sortal.naming.entities import from_records
from sortal.naming.examples import Examples
from sortal.naming.folder import Card
from sortal.naming.frozen import multiply_in_int8
from sortal.naming.patterns import read_table
from sortal.naming.recipe import Recipe
from sortal.naming.training import Learner
from sortal.storage import Place

BASE = "google-t5/t5-small"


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


def test_two_workers_resume_after_a_kill_and_stay_on_loopback(tmp_path):
    out = tmp_path / "model"
    options = ["--base", BASE, "--workers", "2", "--batch-size", "1", "--epochs", "8", "--checkpoint-steps", "4"]
    command = [sys.executable, "-m", "sortal", "train", EXAMPLES / "sets.csv", *options, "--out", out]
    # The product must make its Ray quiet by itself.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "GLOO_"))}
    ModelRef.resolve(BASE).fetch()  # and then it must work offline
    environment |= {"HOME": str(tmp_path), "RAY_OVERRIDE_RESOURCES": '{"CPU": 2}', "HF_HUB_OFFLINE": "1"}
    addresses = set()
    with psutil.Popen(command, env=environment) as driver:
        history = out / "work" / "history.json"  # a checkpoint shows here before Ray has recorded it, so wait for two
        wait_for(lambda: driver.poll() is not None or (history.exists() and json.loads(history.read_text())[1:]), 300)
        addresses |= sockets_of(driver)
        family = driver.children(recursive=True)
        homes = {process.environ()["HOME"] for process in family if process.name() == "gcs_server"}
        assert [os.path.exists(f"{home}/ray_bootstrap_config.yaml") for home in homes] == [True]
        driver.kill()
    for process in psutil.wait_procs(family, timeout=5)[1]:
        with contextlib.suppress(psutil.Error):
            process.kill()
    assert addresses
    assert all(map(is_loopback, addresses)), addresses

    subprocess.run(command, env=environment, check=True)
    card = json.loads((out / "sortal.json").read_text())
    [entry] = card["training"]
    assert (card["input"], card["base"]["name"], entry["workers"]) == ("digest", BASE, 2)
    assert card["languages"] == ["en"]
    assert sorted(read_table(out)["name"].to_pylist()) == sorted(example_sets())
    assert 0 < entry["resumed_at"] < 24 == entry["history"][-1]["step"]
    assert entry["history"][-1]["loss"] < entry["history"][0]["loss"]
    assert Suggester.load(out).suggest(example_sets()["Moons of Saturn"])


def learner_and_examples(recipe):
    start, card = ModelRef.resolve(BASE), Card("digest", 32)
    sets = [(name, from_records(members)) for name, members in example_sets().items()]
    examples = Examples(len(sets), sets.__getitem__, set(), card, load_tokenizer(start.fetch()))
    return Learner(start, card, recipe, Compute()), examples


def test_a_resumed_run_ends_with_the_same_weights(tmp_path):
    recipe = Recipe(epochs=2, batch_size=2, checkpoint_steps=2)
    whole, examples = learner_and_examples(recipe)
    for step, _ in whole.train(examples, None, 2, 0):
        if step == 2:
            whole.save_checkpoint(tmp_path)
    resumed, _ = learner_and_examples(recipe)
    resumed.load_checkpoint(tmp_path)
    assert list(resumed.train(examples, None, 2, 0)) == [(3, False), (4, True)]
    torch.testing.assert_close(resumed.best, whole.best)


def test_all_weights_and_the_best_checkpoint_is_kept(tmp_path):
    learner, examples = learner_and_examples(Recipe(epochs=1, batch_size=2, lora_rank=0, checkpoint_steps=1))
    steps = learner.train(examples, examples, 2, 0)
    next(steps)
    for weight in learner.weights.values():
        weight.data.mul_(0.1)  # so that the second checkpoint is the worse
    next(steps)
    assert learner.export(tmp_path) is None
    learner.card.write(Place.at(tmp_path))
    loss = learner._loss(learner.model.eval(), examples.plain(2)).item()
    first, second = (entry["validation_loss"] for entry in learner.history)
    assert first < second
    assert loss == pytest.approx(first, rel=0.4)
    assert Suggester.load(tmp_path, precision="fp32").suggest(example_sets()["Moons of Saturn"])


@pytest.mark.skipif(not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="it is used only on x86")
def test_a_frozen_layer_in_int8_gives_nearly_the_same_output_and_gradient():
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(96, 64).requires_grad_(False), torch.randn(2, 9, 96, requires_grad=True)
    exact = layer(x)
    multiply_in_int8(layer)
    rounded, upstream = layer(x), torch.randn_like(exact)
    gradients = [torch.autograd.grad(y, x, upstream)[0] for y in (exact, rounded)]
    for wanted, found in ((exact, rounded), gradients):
        assert 0 < (found - wanted).norm() / wanted.norm() < 0.02
