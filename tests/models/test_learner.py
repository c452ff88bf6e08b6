"""Fine-tuning a generator in one process."""

import pytest
import torch
from support import SMALL_GENERATOR, example_sets

from sortal import Suggester
from sortal.models.compute import Compute
from sortal.models.loading import load_tokenizer
from sortal.models.references import ModelReference
from sortal.naming.folder import GeneratorCard
from sortal.naming.training.examples import Examples
from sortal.naming.training.frozen import multiply_in_int8
from sortal.naming.training.learner import Learner
from sortal.naming.training.recipe import Recipe, Schedule
from sortal.taxonomy.entities import NamedSet, from_records

SCHEDULE = Schedule(shards=1, steps_per_epoch=2)


def learner_and_examples(recipe):
    start, card = ModelReference.resolve(SMALL_GENERATOR), GeneratorCard("digest", 32)
    sets = [NamedSet(name, from_records(members)) for name, members in example_sets().items()]
    examples = Examples(len(sets), sets.__getitem__, set(), card, load_tokenizer(start.fetch()))
    return Learner(start, card, recipe, Compute()), examples


def test_a_resumed_run_ends_with_the_same_weights(tmp_path):
    recipe = Recipe(epochs=2, batch_size=2, checkpoint_steps=2)
    whole, examples = learner_and_examples(recipe)
    for step in whole.train({0: examples}, None, SCHEDULE):
        if step == 2:
            whole.save_checkpoint(tmp_path)
    resumed, _ = learner_and_examples(recipe)
    resumed.load_checkpoint(tmp_path)
    assert list(resumed.train({0: examples}, None, SCHEDULE)) == [3, 4]
    torch.testing.assert_close(resumed.best_weights, whole.best_weights)


def test_all_weights_and_the_best_checkpoint_is_kept(tmp_path):
    learner, examples = learner_and_examples(Recipe(epochs=1, batch_size=2, lora_rank=0, checkpoint_steps=1))
    steps = learner.train({0: examples}, examples, SCHEDULE)
    next(steps)
    for weight in learner.weights.values():
        weight.data.mul_(0.1)  # so that the second checkpoint is the worse
    next(steps)
    assert learner.export(tmp_path) is None
    learner.card.write(tmp_path)
    loss = learner.loss(examples.unvaried(2), learner.model.eval()).item()
    first, second = (entry.validation_loss for entry in learner.history)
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
