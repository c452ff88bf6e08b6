"""Fine-tuning a generator (the paper's eq. 2), in one process or as one of a data-parallel group."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from ..compute import Compute
from ..models import ModelRef, load_model, padded
from .examples import Examples, Pair
from .folder import ADAPTER, LORA_SCALE, Card, load_merged
from .frozen import multiply_in_int8
from .recipe import Recipe

VALIDATION_SETS = 400
CURVE_POINTS = 40  # of the training loss, for the report


class Learner:
    """A model, its optimiser, and the best weights so far. All of it fits in a checkpoint, without pickles."""

    def __init__(self, start: ModelRef, card: Card, recipe: Recipe, compute: Compute) -> None:
        torch.manual_seed(recipe.seed)
        self.start, self.card, self.recipe, self.compute = start, card, recipe, compute
        self.model = self._load()
        self.weights = {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}
        self.optimizer = torch.optim.AdamW(self.weights.values(), recipe.rate, weight_decay=0.01)
        self.parallel = self.model
        if torch.distributed.is_initialized() and torch.distributed.get_world_size() > 1:
            self.parallel = torch.nn.parallel.DistributedDataParallel(self.model)
        self.best = self._copy()
        self.history: list[dict[str, Any]] = []

    def _load(self) -> Any:
        own = self.start.fetch()
        frozen = self.compute if self.recipe.lora_rank else replace(self.compute, precision="fp32")
        attention = "eager" if self.compute.device == "cpu" else None  # fused attention has a slow backward on CPUs
        base = self.card.base_folder(own)
        if not self.recipe.lora_rank:
            return load_merged(own, self.card, frozen)
        from peft import LoraConfig, get_peft_model, set_peft_model_state_dict

        model = load_model("AutoModelForSeq2SeqLM", base, frozen, attn_implementation=attention)
        earlier = load_file(own / ADAPTER) if self.card.base else {}
        rank = min(next(iter(earlier.values())).shape) if earlier else self.recipe.lora_rank
        model = get_peft_model(model, LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules="all-linear"))
        if earlier:
            set_peft_model_state_dict(model, earlier)
        if frozen.int8 and frozen.precision == "fp32" and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
            for layer in model.modules():
                if isinstance(getattr(layer, "base_layer", None), torch.nn.Linear):
                    multiply_in_int8(layer.base_layer)
        return model

    def _copy(self) -> dict[str, torch.Tensor]:
        return {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}

    def _loss(self, model: Any, pairs: Sequence[Pair]) -> torch.Tensor:
        ids, mask = padded([source for source, _ in pairs], self.compute.device)
        labels, _ = padded([target for _, target in pairs], self.compute.device, fill=-100)
        with torch.autocast(self.compute.device, torch.bfloat16, enabled=self.compute.precision == "bf16"):
            return model(input_ids=ids, attention_mask=mask, labels=labels, use_cache=False).loss

    def train(
        self, examples: Examples, validation: Examples | None, steps_per_pass: int, rank: int
    ) -> Iterator[tuple[int, bool]]:
        """Go on from the last checkpoint, and give each step's number and whether a new one is due."""
        recipe, total = self.recipe, self.recipe.epochs * steps_per_pass
        step = self.history[-1]["step"] if self.history else 0
        held_out = sorted(validation.plain(VALIDATION_SETS), key=lambda pair: len(pair[0])) if validation else []
        self.model.train(not recipe.lora_rank)  # a small adapter needs no dropout, which costs a third of the time
        losses = []
        for epoch in range(step // steps_per_pass, recipe.epochs):
            seed = f"{recipe.seed}/{epoch}/{rank}"
            for pairs in examples.batches(recipe.batch_size, steps_per_pass, seed, step % steps_per_pass):
                step += 1
                for group in self.optimizer.param_groups:
                    group["lr"] = recipe.rate * min(step / max(1, 0.04 * total), (total - step + 1) / (0.7 * total), 1)
                loss = self._loss(self.parallel, pairs)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
                self.optimizer.step()
                self.optimizer.zero_grad()
                losses.append(loss.detach())
                if due := step % recipe.checkpoint_steps == 0 or step == total:
                    self._record(step, total, torch.stack(losses).tolist(), held_out)
                    losses.clear()
                yield step, due

    @torch.no_grad()
    def _record(self, step: int, total: int, losses: list[float], held_out: list[Pair]) -> None:
        was_training = self.model.training
        self.model.eval()
        size = self.recipe.batch_size
        batches = [held_out[i : i + size] for i in range(0, len(held_out), size)]
        validation = sum(self._loss(self.model, batch).item() * len(batch) / len(held_out) for batch in batches)
        self.model.train(was_training)
        if not held_out or all(validation < entry["validation_loss"] for entry in self.history):
            self.best = self._copy()
        span = 1 + total // CURVE_POINTS
        ends = range(len(losses), 0, -span)
        curve = [[step - len(losses) + end, round(fmean(losses[max(0, end - span) : end]), 4)] for end in ends]
        entry = {"step": step, "of": total, "loss": fmean(losses), "validation_loss": validation or None}
        self.history.append({**entry, "curve": curve[::-1]})

    def save_checkpoint(self, folder: Path) -> None:
        tensors = {f"now/{name}": weight for name, weight in self._copy().items()}
        tensors |= {f"best/{name}": weight for name, weight in self.best.items()}
        for name, weight in self.weights.items():
            tensors |= {f"{part}/{name}": value for part, value in self.optimizer.state[weight].items()}
        save_file(tensors, folder / "state.safetensors", {"history": json.dumps(self.history)})

    def load_checkpoint(self, folder: Path) -> None:
        from safetensors import safe_open

        with safe_open(folder / "state.safetensors", "pt") as file:
            self.history = json.loads(file.metadata()["history"])
            for key in file.keys():  # noqa: SIM118
                part, _, name = key.partition("/")
                value, weight = file.get_tensor(key).clone(), self.weights[name]
                if part == "now":
                    weight.data.copy_(value)
                elif part == "best":
                    self.best[name] = value
                else:
                    self.optimizer.state[weight][part] = value if part == "step" else value.to(weight.device)

    def export(self, folder: Path) -> dict[str, str] | None:
        """Write the best weights. An adapter for a hub model stays an adapter, and that model is returned."""
        for name, weight in self.weights.items():
            weight.data.copy_(self.best[name])
        hub_base = self.card.base or (None if self.start.folder else self.start.describe())
        if self.recipe.lora_rank and hub_base:
            from peft import get_peft_model_state_dict

            adapter = get_peft_model_state_dict(self.model, save_embedding_layers=False)
            save_file({name: weight.half().cpu() for name, weight in adapter.items()}, folder / ADAPTER)
            return hub_base
        model = self.model.float().merge_and_unload() if self.recipe.lora_rank else self.model
        for file in self.card.base_folder(self.start.fetch()).iterdir():  # the tokenizer's files
            if file.suffix in (".json", ".txt", ".model") and not file.name.startswith(("model.", "sortal.")):
                shutil.copyfile(file, folder / file.name)
        model.save_pretrained(folder)
        return None
