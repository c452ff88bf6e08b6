"""A sentence encoder's token states, from CTranslate2 in int8 or from torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import int8
from .batching import Batcher
from .compute import Compute, core_count
from .loading import load_model, load_tokenizer, padded, read_config, use_threads
from .references import ModelReference

# Turns states (sentences, tokens, width) and their mask (sentences, tokens) into one row for each sentence. They are
# NumPy arrays on CPUs and torch tensors on GPUs, and the module that suits them is the first argument.
Reduce = Callable[[Any, Any, Any], Any]


def normalised(vectors: Any) -> Any:
    """Scale each vector to a length of 1."""
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-12) ** 0.5


def mean_pooled(_: Any, states: Any, mask: Any) -> Any:
    """Give each sentence the direction of its tokens' mean: (sentences, width)."""
    return normalised((mask[:, None, :] @ states)[:, 0])


class Encoder:
    """Turns sentences into token states, and reduces them batch by batch."""

    def __init__(
        self, model: ModelReference, compute: Compute, threads: int = 0, batch_tokens: int | None = None
    ) -> None:
        folder = model.fetch()
        self.compute = compute
        self.prefix = "query: " if "e5-" in model.name.lower() else ""  # as that family was trained
        self.tokenizer = load_tokenizer(folder)
        self.tokenizer.enable_truncation(min(512, read_config(folder).get("max_position_embeddings", 512)) - 2)
        self.batcher = Batcher(batch_tokens or (65536 if compute.uses_gpu else 384))
        self.in_int8 = compute.int8 and int8.can_convert(folder)
        if self.in_int8:
            copy = int8.converted(model.revision, folder, partial(load_model, "AutoModel", folder, Compute()))
            self.batcher.workers = core_count(threads)
            self.model = int8.load("Encoder", copy, self.batcher.workers)
        else:
            use_threads(threads)
            self.model = load_model("AutoModel", folder, compute).requires_grad_(False)

    def map(self, reduce: Reduce, sentences: Sequence[str]) -> list[Any]:
        """Give each sentence's row of `reduce`."""
        encodings = self.tokenizer.encode_batch_fast([self.prefix + sentence for sentence in sentences])
        run = self._run_in_int8 if self.in_int8 else self._run_in_torch
        return self.batcher.map(partial(run, reduce), [encoding.ids for encoding in encodings])

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """Embed sentences: (sentences, width)."""
        return np.array(self.map(mean_pooled, sentences))

    def states(self, batch: list[list[int]]) -> tuple[Any, Any]:
        """Run torch on token ids. Gives the states and their mask, in fp32 and still on the device."""
        ids, mask = padded(batch, self.compute.torch_device, self.model.config.pad_token_id or 0)
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state.float(), mask.float()

    def _run_in_int8(self, reduce: Reduce, batch: list[list[int]]) -> np.ndarray:
        states = np.asarray(self.model.forward_batch(batch).last_hidden_state)
        lengths = np.array([len(ids) for ids in batch])
        return reduce(np, states, (np.arange(states.shape[1]) < lengths[:, None]).astype(np.float32))

    def _run_in_torch(self, reduce: Reduce, batch: list[list[int]]) -> np.ndarray:
        import torch

        states, mask = self.states(batch)
        if self.compute.uses_gpu:
            return reduce(torch, states, mask).cpu().numpy()
        return reduce(np, states.numpy(), mask.numpy())
