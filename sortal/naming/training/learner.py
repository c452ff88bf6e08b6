"""Fine-tuning a generator (the paper's eq. 2), in one process or as one of a data-parallel group."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from ...models.compute import Compute
from ...models.loading import load_model, padded, save_model
from ...models.references import ModelReference, ModelVersion
from ...storage import StoragePath
from ..folder import ADAPTER_FILE, LORA_SCALE, GeneratorCard, Losses, load_merged
from .examples import Examples, Pair, by_length
from .frozen import cpu_multiplies_in_int8, multiply_in_int8
from .recipe import Recipe, Schedule

_VALIDATION_SETS = 400
_CURVE_POINTS = 40  # of the training loss, for the report
_STATE_FILE = "state.safetensors"


class Learner:
    """A model, its optimiser, and the best weights so far. All of it fits in a checkpoint, without pickles."""

    def __init__(self, start: ModelReference, card: GeneratorCard, recipe: Recipe, compute: Compute) -> None:
        torch.manual_seed(recipe.seed)
        self.start, self.card, self.recipe, self.compute = start, card, recipe, compute
        self.model = self._load_with_adapter() if recipe.lora_rank else self._load_whole()
        self.weights = {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.AdamW(self.weights.values(), recipe.peak_rate, weight_decay=0.01)
        self.workers = torch.distributed.get_world_size() if torch.distributed.is_initialized() else 1
        self.parallel = self.model
        if self.workers > 1:
            self.parallel = torch.nn.parallel.DistributedDataParallel(self.model, broadcast_buffers=False)
        self.best_weights: dict[str, torch.Tensor] = {}  # none before the first checkpoint
        self.history: list[Losses] = []

    @property
    def checkpointed_step(self) -> int:
        return self.history[-1].step if self.history else 0

    def train(self, shards: Mapping[int, Examples], validation: Examples | None, schedule: Schedule) -> Iterator[int]:
        """Go on from the last checkpoint with this worker's shards, and give each step's number.

        A checkpoint is due whenever that number is `checkpointed_step`.
        """
        recipe, per_epoch = self.recipe, schedule.steps_per_epoch
        step, steps = self.checkpointed_step, recipe.epochs * per_epoch
        held_out = validation.unvaried(_VALIDATION_SETS) if validation else []
        self.model.train(not recipe.lora_rank)  # a small adapter needs no dropout, which costs a third of the time
        losses = []
        for epoch in range(step // per_epoch, recipe.epochs):
            passes = [
                examples.batches(recipe.batch_size, per_epoch, f"{recipe.seed}/{epoch}/{shard}", step % per_epoch)
                for shard, examples in shards.items()
            ]
            for batches in zip(*passes):
                step += 1
                losses.append(self.step(batches, recipe.rate_at(step, steps), schedule.shards))
                if step % recipe.checkpoint_steps == 0 or step == steps:
                    self._record(step, steps, torch.stack(losses).tolist(), held_out)
                    losses.clear()
                yield step

    def step(self, batches: Sequence[Sequence[Pair]], rate: float, shards: int) -> torch.Tensor:
        """Update the weights by the mean gradient of all shards' batches. Gives the mean loss of this worker's."""
        losses = []
        for number, pairs in enumerate(batches, 1):
            more_follow = self.workers > 1 and number < len(batches)
            with self.parallel.no_sync() if more_follow else contextlib.nullcontext():
                loss = self.loss(pairs, self.parallel)
                (loss * self.workers / shards).backward()  # torch averages over workers
            losses.append(loss.detach())
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return torch.stack(losses).mean()

    def loss(self, pairs: Sequence[Pair], model: Any) -> torch.Tensor:
        ids, mask = padded([pair.input_tokens for pair in pairs], self.compute.torch_device)
        labels, _ = padded([pair.name_tokens for pair in pairs], self.compute.torch_device, fill=-100)
        with self.compute.autocast():
            return model(input_ids=ids, attention_mask=mask, labels=labels, use_cache=False).loss

    def save_checkpoint(self, folder: Path) -> None:
        tensors = {f"now/{name}": weight for name, weight in self._copy_weights().items()}
        tensors |= {f"best/{name}": weight for name, weight in self.best_weights.items()}
        for name, weight in self.weights.items():
            tensors |= {f"{part}/{name}": value.cpu() for part, value in self.optimizer.state[weight].items()}
        save_file(tensors, folder / _STATE_FILE, {"history": msgspec.json.encode(self.history).decode()})

    def load_checkpoint(self, folder: Path) -> None:
        with safe_open(folder / _STATE_FILE, "pt") as file:
            self.history = msgspec.json.decode(file.metadata()["history"], type=list[Losses])
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                value, weight = file.get_tensor(key).clone(), self.weights[name]
                if part == "now":
                    weight.data.copy_(value)
                elif part == "best":
                    self.best_weights[name] = value
                else:
                    self.optimizer.state[weight][part] = value if part == "step" else value.to(weight.device)

    def export(self, folder: Path) -> ModelVersion | None:
        """Write the best weights. An adapter for a hub model stays an adapter, and that model is returned."""
        for name, best in self.best_weights.items():
            self.weights[name].data.copy_(best)
        hub_base = self.card.base or (None if self.start.folder else self.start.version)
        if self.recipe.lora_rank and hub_base:
            from peft import get_peft_model_state_dict

            adapter = get_peft_model_state_dict(self.model, save_embedding_layers=False)
            save_file({name: weight.half().cpu() for name, weight in adapter.items()}, folder / ADAPTER_FILE)
            return hub_base
        model = self.model.float().merge_and_unload() if self.recipe.lora_rank else self.model
        save_model(model, self.card.base_folder(self.start.fetch()), folder)
        return None

    def _load_whole(self) -> Any:
        return load_merged(self.start.fetch(), self.card, replace(self.compute, precision="fp32"))

    def _load_with_adapter(self) -> Any:
        """Load the frozen base with the start's adapter, or with a new one."""
        from peft import LoraConfig, get_peft_model, set_peft_model_state_dict

        folder, compute = self.start.fetch(), self.compute
        StoragePath.at(folder).require_unchanged(self.card.checksums)
        attention = None if compute.uses_gpu else "eager"  # fused attention has a slow backward on CPUs
        model = load_model(
            "AutoModelForSeq2SeqLM", self.card.base_folder(folder), compute, attn_implementation=attention
        )
        adapter = load_file(folder / ADAPTER_FILE) if self.card.base else {}
        rank = min(next(iter(adapter.values())).shape) if adapter else self.recipe.lora_rank
        model = get_peft_model(model, LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules="all-linear"))
        if adapter:
            set_peft_model_state_dict(model, adapter)
        if compute.int8 and compute.precision == "fp32" and cpu_multiplies_in_int8():
            for layer in model.modules():
                if isinstance(getattr(layer, "base_layer", None), torch.nn.Linear):
                    multiply_in_int8(layer.base_layer)
        return model

    def _copy_weights(self) -> dict[str, torch.Tensor]:
        return {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}

    def _record(self, step: int, steps: int, losses: list[float], held_out: list[Pair]) -> None:
        """Note the losses since the last checkpoint, and keep the weights if they are the best so far."""
        validation_loss = self._validation_loss(held_out) if held_out else None
        earlier = [entry.validation_loss for entry in self.history if entry.validation_loss is not None]
        if validation_loss is None or all(validation_loss < loss for loss in earlier):
            self.best_weights = self._copy_weights()
        span, first_step = 1 + steps // _CURVE_POINTS, step - len(losses)
        ends = reversed(range(len(losses), 0, -span))
        curve = [(first_step + end, round(fmean(losses[max(0, end - span) : end]), 4)) for end in ends]
        self.history.append(Losses(step, steps, fmean(losses), validation_loss, curve))

    @torch.no_grad()
    def _validation_loss(self, pairs: list[Pair]) -> float:
        was_training = self.model.training
        self.model.eval()
        batches = by_length(pairs, self.recipe.batch_size)
        total = sum(self.loss(batch, self.model).item() * len(batch) for batch in batches)
        self.model.train(was_training)
        return total / len(pairs)
