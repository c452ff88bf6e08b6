"""The naming paper's zero-shot baseline, and its other ways of ordering beams."""

import re
from collections.abc import Sequence

import torch

from sortal.models.compute import Compute
from sortal.models.loading import load_model, load_tokenizer
from sortal.models.references import ModelReference
from sortal.naming.paper.prompts import ensemble


def fixed_split(perplexities: Sequence[float], from_beam: int) -> list[int]:
    """Places in the beam: the first `from_beam`, then the rest by perplexity."""
    return ensemble([float(place < from_beam) for place in range(len(perplexities))], perplexities)


class Prompted:
    """An untuned language model continues the conceptual text."""

    PROMPT = '\nAll of these belong to the Wikipedia category "'

    def __init__(self, name: str, input_tokens: int, compute: Compute) -> None:
        folder = ModelReference.resolve(name).fetch()
        self.model, self.tokenizer = load_model("AutoModelForCausalLM", folder, compute), load_tokenizer(folder)
        self.input_tokens = input_tokens

    @torch.inference_mode()
    def names(self, text: str, beams: int = 10) -> list[str]:
        tokens = self.tokenizer.encode(text).ids[: self.input_tokens] + self.tokenizer.encode(self.PROMPT).ids
        ids, end = torch.tensor([tokens], device=self.model.device), self.model.config.eos_token_id
        cache = self.model.base_model(ids[:, :-1], use_cache=True).past_key_values  # read once, not for each beam
        cache.batch_repeat_interleave(beams)
        search = {"num_beams": beams, "num_return_sequences": beams, "max_new_tokens": 8, "pad_token_id": end}
        found = self.model.generate(ids, attention_mask=torch.ones_like(ids), cache=cache, **search)
        names = (
            re.split(r'["\n]', self.tokenizer.decode(one[len(tokens) :]))[0].strip(" .,") for one in found.tolist()
        )
        return list(dict.fromkeys(filter(None, names)))
