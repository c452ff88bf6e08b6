"""Naming, beside the paper's method in stock `transformers` and beside CTranslate2."""

import json
from collections.abc import Iterator
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from sortal import Suggester
from sortal.models.compute import Compute
from sortal.naming.folder import load_merged
from sortal.naming.input_forms import CONCEPTUAL
from sortal.naming.methods import LANGUAGE_MODEL, Naming
from sortal.naming.paper.prompts import TEMPLATES, ensemble, representative
from sortal.taxonomy.entities import from_records

from ..data import read_corpus, read_sets
from .timing import Contest, at_best_batch, python, rates


class Stock:
    """The same weights and text preparation. `generate` takes a batch of sets, and GPT-2 a set's 50 sentences."""

    def __init__(self, device: str) -> None:
        compute = Compute(device, "bf16" if device == "cuda" else "fp32")
        naming = Naming.choose(method="paper")
        self.device = device
        self.bart = load_merged(naming.generator.fetch(), naming.card, compute)
        self.bart_tokens = AutoTokenizer.from_pretrained("facebook/bart-base")
        self.gpt = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=compute.dtype).to(device)
        self.gpt_tokens = AutoTokenizer.from_pretrained(LANGUAGE_MODEL, pad_token="<|endoftext|>")

    @torch.inference_mode()
    def __call__(self, sets: list, batch_size: int) -> list[list[str]]:
        rankings = []
        for start in range(0, len(sets), batch_size):
            batch = [from_records(members) for members in sets[start : start + batch_size]]
            texts = list(map(CONCEPTUAL.text, batch))
            inputs = self.bart_tokens(texts, padding=True, truncation=True, max_length=512, return_tensors="pt")
            beams = self.bart.generate(
                **inputs.to(self.device),
                num_beams=10,
                num_return_sequences=10,
                no_repeat_ngram_size=3,
                max_new_tokens=24,
                early_stopping=True,
                return_dict_in_generate=True,
                output_scores=True,
            )
            decoded = [
                name.strip() for name in self.bart_tokens.batch_decode(beams.sequences, skip_special_tokens=True)
            ]
            for i, members in enumerate(batch):
                names, confidences = decoded[10 * i : 10 * i + 10], beams.sequences_scores[10 * i : 10 * i + 10].exp()
                order = ensemble(confidences.tolist(), self.perplexities(representative(members), names))
                rankings.append([names[place] for place in order[:5]])
        return rankings

    def perplexities(self, entity: str, names: list[str]) -> list[float]:
        sentences = [self.gpt_tokens.bos_token + form.format(x=entity, y=name) for name in names for form in TEMPLATES]
        inputs = self.gpt_tokens(sentences, padding=True, return_tensors="pt").to(self.device)
        logits, mask = self.gpt(**inputs).logits[:, :-1].float(), inputs.attention_mask[:, 1:]
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), inputs.input_ids[:, 1:].flatten(), reduction="none"
        )
        return ((losses.view_as(mask) * mask).sum(1) / mask.sum(1)).view(len(names), -1).mean(1).exp().tolist()


def contests(listed: str, entities: str, device: str, scale: int, scratch: Path) -> Iterator[Contest]:
    sets = read_sets(listed, read_corpus(entities))
    stock = rates(at_best_batch(Stock(device), sets, [scale, 4 * scale]), sets, 4 * scale)
    paper = rates(Suggester.load(method="paper", device=device).suggest_many, sets, 4 * scale)
    default = rates(Suggester.load(device=device).suggest_many, sets, 128 * scale)
    yield "suggest", "the paper's method, stock", default, stock
    yield "suggest, paper", "the paper's method, stock", paper, stock
    if device == "cpu":
        generator = Naming.choose(method="paper", device=device).load_generator()

        def generate(texts: list[str], batch_size: int) -> None:
            generator.batcher.tokens = generator.batcher.most_tokens = 512 * batch_size
            generator.complete(texts)

        texts = [CONCEPTUAL.text(from_records(members)) for members in sets[:128]]
        yield (
            "suggest",
            "CTranslate2 int8, 512 tokens",
            default,
            rates(at_best_batch(generate, texts, [2, 4, 16]), texts, 32),
        )
    out = scratch / "names"
    whole = python("-m", "sortal", "suggest", listed, "--entities", entities, "--device", device, "--out", out)
    computed = json.loads((out / "run.json").read_text())["counts"]["computed"]
    yield f"suggest, whole command, {computed:,} sets", "the paper's method, stock", [computed / whole], stock
