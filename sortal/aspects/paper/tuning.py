"""The paper's few-shot training: word weights, and the language model with them unless it is frozen."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import torch

from ...language.passages import passages
from ..definitions import Example
from ..method import FitRequest
from .filters import classes
from .masked import Prompt
from .verbalizer import Verbalizer

BATCH_SIZE = 5
LEAST_STEPS, LEAST_PASSES = 15, 3  # of one run
MOST_RUNS, STEPS_IN_ALL = 4, 120
MODEL_RATE, WORD_RATE = 6e-5, 0.02
CATCH_ALL_LIFT = 2.0  # in log-odds: a catch-all covers far more than its few examples show
FROZEN_STEPS, FROZEN_RATE = 200, 0.1
FROZEN_DECAY = 0.1  # pulls the word weights towards 1


class LabelledPrompts(NamedTuple):
    prompts: list[Prompt]
    targets: torch.Tensor  # (prompts, classes); each row adds up to 1

    def take(self, rows: list[int]) -> LabelledPrompts:
        return LabelledPrompts([self.prompts[row] for row in rows], self.targets[rows])


def tune(verbalizer: Verbalizer, request: FitRequest) -> None:
    """Train the verbalizer on the request's examples, in place."""
    training = _labelled_prompts(verbalizer, request.examples)
    verbalizer.log_weights.requires_grad_()
    if request.settings.frozen:
        _tune_words(verbalizer, training)
    else:
        _tune_model(verbalizer, training, request)
    verbalizer.log_weights.requires_grad_(False)


def tunable_weights(verbalizer: Verbalizer) -> list[torch.Tensor]:
    """Make the upper half of the model, its head and the word weights trainable. The words' come last."""
    verbalizer.model.load_full_precision()
    network = verbalizer.model.network
    network.base_model.requires_grad_(False)
    layers = next(module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
    layers[len(layers) // 2 :].requires_grad_()
    return [*(weight for weight in network.parameters() if weight.requires_grad), verbalizer.log_weights]


def run_steps(verbalizer: Verbalizer, weights: list[torch.Tensor], batches: Sequence[LabelledPrompts]) -> None:
    """Take one optimiser step for each batch. The rate rises for three steps, and falls over the second half."""
    groups = [{"params": weights[:-1], "lr": MODEL_RATE}, {"params": weights[-1:], "lr": WORD_RATE}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 3, 1, 2 * (1 - step / len(batches)))
    )
    verbalizer.model.network.train()
    for prompts, targets in batches:
        verbalizer.loss(verbalizer.model.logits(prompts), targets).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights[:-1], 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    verbalizer.model.network.eval()


def _labelled_prompts(verbalizer: Verbalizer, examples: Sequence[Example]) -> LabelledPrompts:
    """Turn examples into prompts. In a review of several passages, each label goes to its likeliest one."""
    every_class = classes(verbalizer.state.aspects)
    texts, targets = [], []
    for example in examples:
        is_label = [aspect.name in example.labels if example.labels else aspect.catch_all for aspect in every_class]
        split = passages(example.text)
        likeliest = verbalizer.score(split).argmax(0) if len(split) > 1 else [0] * len(every_class)
        for place in sorted({place for place, wanted in zip(likeliest, is_label) if wanted}):
            texts.append(split[place])
            targets.append([float(wanted and best == place) for best, wanted in zip(likeliest, is_label)])
    marks = torch.tensor(targets, device=verbalizer.tokens.device).reshape(-1, len(every_class))
    return LabelledPrompts(verbalizer.prompts(texts), marks / marks.sum(1, keepdim=True))


def _tune_words(verbalizer: Verbalizer, training: LabelledPrompts) -> None:
    log_weights = verbalizer.log_weights
    logits = torch.tensor(verbalizer.model.map(lambda logits: logits, training.prompts), device=log_weights.device)
    optimizer = torch.optim.Adam([log_weights], FROZEN_RATE)
    for _ in range(FROZEN_STEPS):
        optimizer.zero_grad()
        (verbalizer.loss(logits, training.targets).mean() + FROZEN_DECAY * log_weights.square().mean()).backward()
        optimizer.step()


def _tune_model(verbalizer: Verbalizer, training: LabelledPrompts, request: FitRequest) -> None:
    """Average several short runs, each weighted by its validation accuracy, since one alone varies much by chance."""
    validation = _labelled_prompts(verbalizer, request.validation)
    torch.manual_seed(request.settings.seed)
    rng = random.Random(request.settings.seed)
    weights = tunable_weights(verbalizer)
    network, compute = verbalizer.model.network, verbalizer.model.compute
    if not compute.uses_gpu:
        network.set_attn_implementation("eager")  # fused attention has a slow backward on CPUs
    starts, averages = ([weight.detach().clone() for weight in weights] for _ in range(2))
    steps_per_pass = math.ceil(len(training.prompts) / BATCH_SIZE)
    passes = max(LEAST_PASSES, math.ceil(LEAST_STEPS / steps_per_pass))
    labels, total_trust = training.targets.argmax(1).tolist(), 0.0
    runs = min(MOST_RUNS, math.ceil(STEPS_IN_ALL / (passes * steps_per_pass)))
    for run in range(runs):
        request.report("tuning the model", run, runs, "runs")
        batches = [training.take(rows) for _ in range(passes) for rows in _mixed_batches(labels, rng)]
        run_steps(verbalizer, weights, batches)
        trust = (1 + _right_answers(verbalizer, validation)) ** 4
        total_trust += trust
        for weight, start, average in zip(weights, starts, averages):
            average.lerp_(weight.data, trust / total_trust)
            weight.data.copy_(start)
    for weight, average in zip(weights, averages):
        weight.data.copy_(average)
    verbalizer.log_weights.data += CATCH_ALL_LIFT * verbalizer.members[int(verbalizer.is_catch_all.argmax())]
    network.to(compute.dtype).set_attn_implementation("sdpa")
    verbalizer.tuned_model = network


def _right_answers(verbalizer: Verbalizer, labelled: LabelledPrompts) -> float:
    answers = verbalizer.model.map(verbalizer.shares, labelled.prompts).argmax(1) if labelled.prompts else []
    return sum(float(target[answer]) for target, answer in zip(labelled.targets, answers))


def _mixed_batches(labels: Sequence[int], rng: random.Random) -> list[list[int]]:
    """Cut one pass over the rows into batches, with each class spread evenly over it."""
    moments = []
    for label in sorted(set(labels)):
        rows = [row for row, its_label in enumerate(labels) if its_label == label]
        moments += [((turn + rng.random()) / len(rows), row) for turn, row in enumerate(rng.sample(rows, len(rows)))]
    order = [row for _, row in sorted(moments)]
    return [order[start : start + BATCH_SIZE] for start in range(0, len(order), BATCH_SIZE)]
