"""A sentence encoder's token states, from CTranslate2 in int8 or from torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..hashing import as_hexadecimal, fingerprint
from . import int8
from .adapter import Adapter, merge_adapter
from .batching import Batcher
from .compute import Compute, core_count
from .description import Embedding, Pooling
from .loading import load_model, load_tokenizer, padded, read_config, use_threads
from .references import ModelReference

# Turns states (sentences, tokens, width) and their mask (sentences, tokens) into one row for each sentence. They are
# NumPy arrays on CPUs and torch tensors on GPUs, and the module that suits them is the first argument.
Reduce = Callable[[Any, Any, Any], Any]


def normalised(vectors: Any) -> Any:
    """Scale each vector to a length of 1."""
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-12) ** 0.5


def pooled(pooling: Pooling, arrays: Any, states: Any, mask: Any) -> Any:
    """Give each sentence one direction, from its tokens' states: (sentences, width)."""
    if pooling == "cls":
        return normalised(states[:, 0])
    if pooling == "max":
        return normalised(arrays.amax(states - 1e9 * (1 - mask[..., None]), 1))
    if pooling == "lasttoken":
        mask = mask * (arrays.cumsum(mask, 1) == mask.sum(1)[:, None])
    return normalised((mask[:, None, :] @ states)[:, 0])


class Encoder:
    """Turns sentences into token states, and reduces them batch by batch.

    `embedding` is what a tagger stored when it was fitted. Without it, the model's own files are read.
    """

    def __init__(
        self,
        model: ModelReference,
        compute: Compute,
        threads: int = 0,
        batch_tokens: int | None = None,
        embedding: Embedding | None = None,
        adapter: Adapter | None = None,
    ) -> None:
        def load(compute: Compute) -> Any:
            return merge_adapter(load_model("AutoModel", folder, compute), adapter or {})

        folder = model.fetch()
        self.compute = compute
        self.embedding = embedding or Embedding.of(model)
        self.pool: Reduce = partial(pooled, self.embedding.pooling)
        self.tokenizer = load_tokenizer(folder)
        self.tokenizer.enable_truncation(min(512, read_config(folder).get("max_position_embeddings", 512)) - 2)
        self.batcher = Batcher(batch_tokens or (65536 if compute.uses_gpu else 384))
        self.in_int8 = compute.int8 and int8.can_convert(folder, int8.ENCODERS)
        if self.in_int8:
            revision = fingerprint(model.revision, as_hexadecimal(adapter)) if adapter else model.revision
            copy = int8.converted(revision, folder, partial(load, Compute()))
            self.batcher.workers = core_count(threads)
            self.model = int8.load("Encoder", copy, self.batcher.workers)
        else:
            use_threads(threads)
            whole = load(compute).requires_grad_(False)
            self.model = whole.encoder if hasattr(whole, "decoder") else whole

    def map(self, reduce: Reduce, sentences: Sequence[str]) -> list[Any]:
        """Give each sentence's row of `reduce`."""
        encodings = self.tokenizer.encode_batch_fast([self.embedding.prompt + sentence for sentence in sentences])
        run = self._run_in_int8 if self.in_int8 else self._run_in_torch
        return self.batcher.map(partial(run, reduce), [encoding.ids for encoding in encodings])

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        """Embed sentences: (sentences, width)."""
        return np.array(self.map(self.pool, sentences))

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
