"""The paper's few-shot training: word weights, and the language model with them unless it is frozen."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

import torch

from .definitions import Aspect, Example
from .passages import passages
from .verbalizer import Verbalizer, classes

BATCH = 5
LEAST_STEPS, LEAST_PASSES = 15, 3  # of one run
MOST_RUNS, ALL_STEPS = 4, 120
MODEL_RATE, WEIGHT_RATE = 6e-5, 0.02
CATCH_ALL_LIFT = 2.0  # in log-odds: a catch-all covers far more than its few examples show
FROZEN_STEPS, FROZEN_RATE = 200, 0.1
PULL = 0.1  # of the weights towards 1


def _rows(verbalizer: Verbalizer, aspects: Sequence[Aspect], examples: Sequence[Example]) -> tuple[list, torch.Tensor]:
    """Prompts and their target shares. In a review of several passages, each label goes to its likeliest one."""
    every = classes(aspects)
    texts, targets = [], []
    for example in examples:
        labels = [i for i, one in enumerate(every) if (one.name in example.labels if example.labels else one.catch_all)]
        own = passages(example.text)
        best = verbalizer.score(own).argmax(0) if len(own) > 1 else [0] * len(every)
        for place in sorted({best[label] for label in labels}):
            texts.append(own[place])
            targets.append([float(i in labels and best[i] == place) for i in range(len(every))])
    wanted = torch.tensor(targets, device=verbalizer.tokens.device).reshape(-1, len(every))
    return verbalizer.model.prompts(texts, verbalizer.template), wanted / wanted.sum(1, keepdim=True)


def tune(
    verbalizer: Verbalizer,
    aspects: Sequence[Aspect],
    examples: Sequence[Example],
    validation: Sequence[Example],
    frozen: bool,
    seed: int,
) -> None:
    """Train in place. Short runs differ much by chance, so several are averaged, each by its validation accuracy."""
    masked = verbalizer.model
    prompts, targets = _rows(verbalizer, aspects, examples)
    held_prompts, held_targets = _rows(verbalizer, aspects, validation)
    log_weights = verbalizer.log_weights.requires_grad_()
    if frozen:
        logits = torch.tensor(masked.map(lambda logits: logits, prompts), device=targets.device)
        optimizer = torch.optim.Adam([log_weights], FROZEN_RATE)
        for _ in range(FROZEN_STEPS):
            optimizer.zero_grad()
            (verbalizer.loss(logits, targets).mean() + PULL * log_weights.square().mean()).backward()
            optimizer.step()
        log_weights.requires_grad_(False)
        return

    torch.manual_seed(seed)
    rng = random.Random(seed)
    masked.unround()
    network = masked.model
    network.base_model.requires_grad_(False)
    layers = next(module for module in network.modules() if isinstance(module, torch.nn.ModuleList))
    layers[len(layers) // 2 :].requires_grad_()
    if masked.compute.device == "cpu":
        network.set_attn_implementation("eager")  # fused attention has a slow backward on CPUs
    weights = [*(weight for weight in network.parameters() if weight.requires_grad), log_weights]
    start, mean = ([weight.detach().clone() for weight in weights] for _ in range(2))
    each_pass = math.ceil(len(prompts) / BATCH)
    passes, trust = max(LEAST_PASSES, math.ceil(LEAST_STEPS / each_pass)), 0.0
    for _ in range(min(MOST_RUNS, math.ceil(ALL_STEPS / (passes * each_pass)))):
        batches = [batch for _ in range(passes) for batch in _mixed_batches(targets.argmax(1).tolist(), rng)]
        _run(verbalizer, weights, [([prompts[i] for i in batch], targets[batch]) for batch in batches])
        chosen = masked.map(verbalizer.shares, held_prompts).argmax(1) if held_prompts else []
        own = (1 + sum(float(wanted[i]) for wanted, i in zip(held_targets, chosen))) ** 4
        trust += own
        for weight, first, average in zip(weights, start, mean):
            average.lerp_(weight.data, own / trust)
            weight.data.copy_(first)
    for weight, average in zip(weights, mean):
        weight.data.copy_(average)
    log_weights.requires_grad_(False)
    log_weights += CATCH_ALL_LIFT * verbalizer.members[int(verbalizer.catch_all.argmax())]
    network.to(masked.compute.dtype).set_attn_implementation("sdpa")


def _mixed_batches(labels: Sequence[int], rng: random.Random) -> list[list[int]]:
    """One pass, with each class spread evenly over it."""
    groups = [[row for row, label in enumerate(labels) if label == one] for one in sorted(set(labels))]
    places = [
        ((i + rng.random()) / len(rows), row) for rows in groups for i, row in enumerate(rng.sample(rows, len(rows)))
    ]
    order = [row for _, row in sorted(places)]
    return [order[i : i + BATCH] for i in range(0, len(order), BATCH)]


def _run(verbalizer: Verbalizer, weights: list[torch.Tensor], batches: Sequence[tuple[list, torch.Tensor]]) -> None:
    """The last of the weights are the words'."""
    groups = [{"params": weights[:-1], "lr": MODEL_RATE}, {"params": weights[-1:], "lr": WEIGHT_RATE}]
    adam, total = torch.optim.AdamW(groups, fused=True), len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(adam, lambda step: min((step + 1) / 3, 1, 2 * (1 - step / total)))
    verbalizer.model.model.train()
    for prompts, targets in batches:
        verbalizer.loss(verbalizer.model.logits(prompts), targets).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights[:-1], 1.0)
        adam.step()
        adam.zero_grad()
        schedule.step()
    verbalizer.model.model.eval()
