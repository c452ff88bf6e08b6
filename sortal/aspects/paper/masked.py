"""A masked language model asked about one blank, with the vocabulary projected only there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ...errors import InputError
from ...models.batching import Batcher
from ...models.compute import Compute
from ...models.loading import load_model, load_tokenizer, padded, use_threads
from ..settings import MASK


class Prompt(NamedTuple):
    tokens: list[int]
    mask_place: int


class MaskedModel:
    """Predicts the word in the blank of each prompt."""

    def __init__(self, folder: Path, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> None:
        from transformers import AutoTokenizer

        use_threads(threads)
        self.folder, self.compute = folder, compute
        self.network = load_model("AutoModelForMaskedLM", folder, compute)
        self.tokenizer = load_tokenizer(folder)
        self.mask_token = AutoTokenizer.from_pretrained(folder).mask_token_id
        if self.mask_token is None:
            raise InputError(f"{folder} is not a masked language model")
        self.longest = min(512, self.network.config.max_position_embeddings - 2)
        self.batcher = Batcher(batch_tokens or (32768 if compute.uses_gpu else 1024))

    def load_full_precision(self) -> None:
        """Load the fp32 weights, to tune. From rounded ones, steps under half a bf16 unit would change nothing."""
        if self.network.dtype != torch.float32:
            self.network = load_model("AutoModelForMaskedLM", self.folder, replace(self.compute, precision="fp32"))

    def prompts(self, texts: Sequence[str], template: str) -> list[Prompt]:
        """Put the template after each text. A text that is too long is shortened, and the template never."""
        first, last = self.tokenizer.encode("").ids
        before, after = f" {template}".split(MASK)
        opening, closing = self.tokenize([before.rstrip(), after])
        room = self.longest - len(opening) - len(closing) - 3
        heads = [[first, *tokens[:room], *opening] for tokens in self.tokenize(texts)]
        return [Prompt([*head, self.mask_token, *closing, last], len(head)) for head in heads]

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]

    def logits(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        """Score every token for each prompt's blank: (prompts, vocabulary)."""
        device = self.compute.torch_device
        ids, attention = padded([prompt.tokens for prompt in prompts], device, self.network.config.pad_token_id)
        rows = torch.arange(len(prompts), device=device)
        places = torch.tensor([prompt.mask_place for prompt in prompts], device=device)

        def keep_only_the_blank(_module: Any, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[rows, places, None]  # (prompts, 1, width)

        autocast = self.compute.autocast(self.network.dtype != self.compute.dtype)  # while it is tuned, it is in fp32
        with self.network.base_model.register_forward_hook(keep_only_the_blank), autocast:
            return self.network(input_ids=ids, attention_mask=attention).logits[:, 0].float()

    @torch.inference_mode()
    def map(self, reduce: Callable[[torch.Tensor], torch.Tensor], prompts: Sequence[Prompt]) -> np.ndarray:
        """Give `reduce(logits)` for all prompts, in batches."""

        def run(batch: list[Prompt]) -> Any:
            return reduce(self.logits(batch)).cpu().numpy()

        return np.array(self.batcher.map(run, prompts, lambda prompt: len(prompt.tokens)))

    def word(self, token: int) -> str | None:
        """Give the token's word, if it starts one and is all letters."""
        word = self.tokenizer.decode([token]).strip()
        return word if word.isalpha() and self.tokenize([f" {word}"])[0] == [token] else None
