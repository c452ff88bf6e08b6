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
LEAST_STEPS, LEAST_PASSES = 30, 3
MODEL_RATE, WEIGHT_RATE = 3.5e-5, 0.02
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
    """Train in place. With validation examples, the pass that gets most of them right is kept."""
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
    network.get_input_embeddings().requires_grad_(False)
    if masked.compute.device == "cpu":
        network.set_attn_implementation("eager")  # fused attention has a slow backward on CPUs
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    groups = [{"params": weights, "lr": MODEL_RATE}, {"params": [log_weights], "lr": WEIGHT_RATE}]
    adam = torch.optim.AdamW(groups, fused=True)
    steps = math.ceil(len(prompts) / BATCH)
    passes = max(LEAST_PASSES, math.ceil(LEAST_STEPS / steps))
    total = passes * steps
    schedule = torch.optim.lr_scheduler.LambdaLR(adam, lambda step: min((step + 1) / 3, 1, 2 * (1 - step / total)))
    best: tuple[float, list[torch.Tensor]] = (-1, [])
    for done in range(1, passes + 1):
        network.train()
        order = rng.sample(range(len(prompts)), len(prompts))
        for batch in (order[i : i + BATCH] for i in range(0, len(order), BATCH)):
            logits = masked.logits([prompts[i] for i in batch])
            verbalizer.loss(logits, targets[batch]).mean().backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            adam.step()
            adam.zero_grad()
            schedule.step()
        network.eval()
        if held_prompts and 2 * done > passes:  # the early passes are never the best
            chosen = masked.map(verbalizer.shares, held_prompts).argmax(1)
            right = float(held_targets[torch.arange(len(chosen)), chosen].sum())
            if right >= best[0]:
                best = (right, [weight.detach().to(masked.compute.dtype, copy=True) for weight in weights])
                best[1].append(log_weights.detach().clone())
    for weight, value in zip([*weights, log_weights], best[1]):
        weight.data.copy_(value)
    log_weights.requires_grad_(False)
    network.to(masked.compute.dtype).set_attn_implementation("sdpa")
