"""Sets named in a second, beside the paper's method written with stock `transformers`, in one run.

Models are loaded before timing, except in the row for the whole command. No set is used twice by one contender.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from sortal import Suggester
from sortal.compute import Compute
from sortal.jobs.console import print_table
from sortal.naming.conceptual import conceptual_text
from sortal.naming.entities import from_records
from sortal.naming.folder import Card, load_merged, resolve_generator
from sortal.naming.prompts import TEMPLATES, ensemble, representative
from sortal.naming.suggester import LANGUAGE_MODEL
from sortal.storage import Place
from sortal.tables import Table


class Stock:
    """The same weights and text preparation. `generate` takes a batch of sets, and GPT-2 a set's 50 sentences."""

    def __init__(self, device: str, batch_size: int) -> None:
        compute, folder = (
            Compute(device, "bf16" if device == "cuda" else "fp32"),
            resolve_generator(None, "paper").fetch(),
        )
        self.device, self.batch_size = device, batch_size
        self.bart = load_merged(folder, Card.read(folder, "paper"), compute)
        self.bart_tokens = AutoTokenizer.from_pretrained("facebook/bart-base")
        self.gpt = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=compute.dtype).to(device)
        self.gpt_tokens = AutoTokenizer.from_pretrained(LANGUAGE_MODEL, pad_token="<|endoftext|>")

    @torch.inference_mode()
    def __call__(self, sets: list) -> list[list[str]]:
        rankings = []
        for start in range(0, len(sets), self.batch_size):
            batch = [from_records(members) for members in sets[start : start + self.batch_size]]
            texts = [conceptual_text([member["text"] for member in members]) for members in batch]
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


def column_rows(path: str, columns: list[str]):
    return (cells for _, cells in Table(Place.at(path), columns[0]).rows(columns))


def rates(name_sets, sets: list, size: int, rounds: int) -> list[float]:
    name_sets(sets[-1:])  # warms up
    found = []
    for start in range(0, size * rounds, size):
        began = time.perf_counter()
        name_sets(sets[start : start + size])
        found.append(size / (time.perf_counter() - began))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", help="a row for each set, with `titles`")
    parser.add_argument("--entities", required=True)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--size", type=int, default=6, help="sets in each round; the default method takes 8 times that")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch-size", type=int, default=2, help="of the stock method")
    parser.add_argument("--out", help="also time the whole command on all the sets, into this new folder")
    args = parser.parse_args()

    fields = ["title", "text", "categories"]
    corpus = {cells[0]: dict(zip(fields, cells)) for cells in column_rows(args.entities, fields)}
    wanted = islice(column_rows(args.sets, ["titles"]), 8 * args.size * args.rounds + 1)
    sets = [[corpus[title] for title in titles] for (titles,) in wanted]

    measured = {"paper, stock transformers": rates(Stock(args.device, args.batch_size), sets, args.size, args.rounds)}
    for method, size in (("paper", args.size), ("default", 8 * args.size)):
        suggester = Suggester.load(method=method, device=args.device)
        measured[f"{method}, Suggester"] = rates(suggester.suggest_many, sets, size, args.rounds)
    if args.out:
        began = time.perf_counter()
        command = ["suggest", args.sets, "--entities", args.entities, "--device", args.device, "--out", args.out]
        subprocess.run([sys.executable, "-m", "sortal", *command], check=True, stdout=subprocess.DEVNULL)
        computed = json.loads(Path(args.out, "run.json").read_text())["counts"]["computed"]
        measured[f"default, whole command, {computed:,} sets"] = [computed / (time.perf_counter() - began)]
    peer = statistics.harmonic_mean(measured["paper, stock transformers"])
    rows = [
        [name, f"{(rate := statistics.harmonic_mean(own)):.2f}", f"{min(own):.2f} to {max(own):.2f}", rate / peer]
        for name, own in measured.items()
    ]
    print_table(["method", "sets a second", "range over rounds", "times stock"], rows)


if __name__ == "__main__":
    main()
