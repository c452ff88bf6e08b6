"""A sentence encoder's token states, from CTranslate2 in int8 or from torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import int8
from ..compute import Batcher, Compute
from ..models import ModelRef, load_model, load_tokenizer, padded, use_threads
from ..storage import Place

# States (batch, token, width) and their mask (batch, token), to one row for each sentence. They are NumPy arrays on
# CPUs and torch tensors on GPUs, and the module that suits them comes first.
Reduce = Callable[[Any, Any, Any], Any]


def unit(vectors: Any) -> Any:
    return vectors / ((vectors * vectors).sum(-1)[..., None] + 1e-12) ** 0.5


def pooled(_: Any, states: Any, mask: Any) -> Any:
    return unit((mask[:, None, :] @ states)[:, 0])


class Encoder:
    def __init__(self, model: ModelRef, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> None:
        folder = model.fetch()
        self.compute = compute
        self.prefix = "query: " if "e5-" in model.name.lower() else ""  # as that family was trained
        self.tokenizer = load_tokenizer(folder)
        positions = Place.at(folder / "config.json").read_json().get("max_position_embeddings", 512)
        self.tokenizer.enable_truncation(min(512, positions) - 2)
        self.batcher = Batcher(batch_tokens or (65536 if compute.device == "cuda" else 384))
        self.model: Any = None
        if compute.int8 and int8.converts(folder):
            path = int8.converted(model.revision, folder, lambda: load_model("AutoModel", folder, Compute()))
            self.batcher.workers = int8.workers(threads)
            self.quick = int8.load("Encoder", path, self.batcher.workers)
        else:
            use_threads(threads)
            self.model = load_model("AutoModel", folder, compute).requires_grad_(False)

    def map(self, reduce: Reduce, sentences: Sequence[str]) -> list[Any]:
        encodings = self.tokenizer.encode_batch_fast([self.prefix + sentence for sentence in sentences])
        return self.batcher.map(lambda batch: self._run(reduce, batch), [encoding.ids for encoding in encodings])

    def vectors(self, sentences: Sequence[str]) -> np.ndarray:
        return np.array(self.map(pooled, sentences))

    def _run(self, reduce: Reduce, batch: list[list[int]]) -> Any:
        if self.model is None:
            states = np.asarray(self.quick.forward_batch(batch).last_hidden_state)
            lengths = np.array([len(ids) for ids in batch])
            return reduce(np, states, (np.arange(states.shape[1]) < lengths[:, None]).astype(np.float32))
        import torch

        ids, mask = padded(batch, self.compute.device, self.model.config.pad_token_id or 0)
        states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        if self.compute.device == "cpu":
            return reduce(np, states.numpy(), mask.float().numpy())
        return reduce(torch, states, mask.float()).cpu().numpy()
