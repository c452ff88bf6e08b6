"""A masked language model asked about one blank, with the vocabulary projected only there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..compute import Batcher, Compute
from ..errors import InputError
from ..models import load_model, load_tokenizer, padded, use_threads
from .settings import MASK

Prompt = tuple[list[int], int]  # tokens, and the place of the mask


class MaskedModel:
    def __init__(self, folder: Path, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> None:
        from transformers import AutoTokenizer

        use_threads(threads)
        self.folder, self.compute = folder, compute
        self.model = load_model("AutoModelForMaskedLM", folder, compute)
        self.tokenizer = load_tokenizer(folder)
        self.mask = AutoTokenizer.from_pretrained(folder).mask_token_id
        if self.mask is None:
            raise InputError(f"{folder} is not a masked language model")
        self.longest = min(512, self.model.config.max_position_embeddings - 2)
        self.batcher = Batcher(batch_tokens or (32768 if compute.device == "cuda" else 1024))

    def unround(self) -> None:
        """Load the fp32 weights, to tune. From rounded ones, steps under half a bf16 unit would change nothing."""
        if self.model.dtype != torch.float32:
            self.model = load_model("AutoModelForMaskedLM", self.folder, replace(self.compute, precision="fp32"))

    def prompts(self, texts: Sequence[str], template: str) -> list[Prompt]:
        """Each text, then the template. A text that is too long is shortened, and the template never."""
        first, last = self.tokenizer.encode("").ids
        before, after = f" {template}".split(MASK)
        opening, closing = (self._tokens([part])[0] for part in (before.rstrip(), after))
        room = self.longest - len(opening) - len(closing) - 3
        heads = [[first, *tokens[:room], *opening] for tokens in self._tokens(texts)]
        return [([*head, self.mask, *closing, last], len(head)) for head in heads]

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        return [one.ids for one in self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]

    def logits(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        """Over the vocabulary, at each prompt's mask."""
        ids, attention = padded([tokens for tokens, _ in prompts], self.compute.device, self.model.config.pad_token_id)
        places = torch.tensor([place for _, place in prompts], device=ids.device)

        def only_the_mask(_module: Any, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[torch.arange(len(ids), device=ids.device), places, None]

        mixed = self.model.dtype != self.compute.dtype  # while it is tuned, its weights are fp32
        autocast = torch.autocast(self.compute.device, torch.bfloat16, enabled=mixed)
        with self.model.base_model.register_forward_hook(only_the_mask), autocast:
            return self.model(input_ids=ids, attention_mask=attention).logits[:, 0].float()

    @torch.inference_mode()
    def map(self, reduce: Any, prompts: Sequence[Prompt]) -> np.ndarray:
        """`reduce(logits)` for all prompts, in batches."""
        run = lambda batch: reduce(self.logits(batch)).cpu().numpy()  # noqa: E731
        return np.array(self.batcher.map(run, prompts, lambda prompt: len(prompt[0])))

    def word(self, token: int) -> str | None:
        """The token's word, if it starts one and is all letters."""
        word = self.tokenizer.decode([token]).strip()
        return word if word.isalpha() and self._tokens([f" {word}"])[0] == [token] else None
