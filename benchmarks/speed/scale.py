"""The bulk path at two sizes, through the real commands, with models so small that the path is what is measured."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BartConfig, BartForConditionalGeneration, BertConfig, BertModel, PreTrainedTokenizerFast

from sortal import Suggester, Tagger
from sortal.jobs.console import print_table

WORDS = "the room was clean but our bed is hard and staff were very kind with good food near a quiet old town".split()
SET_SIZE = 100
PATH_STEPS = ("read", "plan", "publish", "report")


def tiny_models(folder: Path) -> None:
    """Random weights, one layer, and a vocabulary of two dozen words."""
    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    vocabulary = {word: i for i, word in enumerate([*special.values(), *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 16}
    sides = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    generator = BartForConditionalGeneration(BartConfig(vocab_size=len(vocabulary), d_model=16, **sides))
    generator.final_logits_bias[0, 2] = 3  # so that names end early, as real ones do
    layer = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    encoder = BertModel(BertConfig(vocab_size=len(vocabulary), hidden_size=16, **layer))
    for name, model in (("generator", generator), ("encoder", encoder)):
        model.save_pretrained(folder / name)
        PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder / name)
    Suggester.load(folder / "generator")  # converts it now, as fitting does for the encoder
    Tagger.fit(["room", "staff", "food", "town"], model=str(folder / "encoder")).save(folder / "tagger")


def write_input(file: Path, command: str, rows: int, edited: bool) -> None:
    """Distinct texts of about 100 characters. A set's members lie all over the file. An edit touches 1% of results."""
    rng = random.Random(0)
    phrases = [" ".join(rng.choices(WORDS, k=20)) for _ in range(1009)]
    with file.open("w") as out:
        for i in range(rows):
            group = i if command == "tag" else i % (rows // SET_SIZE)
            text = f"{phrases[i % 1009]} {i}{' again' * (edited and i == group and i % 100 == 0)}"
            head = f'"id": "{i}"' if command == "tag" else f'"set": "s{group}", "title": "T{i}"'
            out.write(f'{{{head}, "text": "{text}"}}\n')


def timed(arguments: list, out: Path) -> tuple[float, float, dict]:
    """Seconds, the driver's peak memory in MB, and run.json."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", "sortal", *arguments, "--out", out], stdout=subprocess.DEVNULL) as driver:
        while driver.poll() is None:
            peak = max(peak, driver.memory_info().rss)
            time.sleep(0.1)
    if driver.returncode:
        raise SystemExit("the command failed")
    return time.perf_counter() - began, peak / 1e6, json.loads((out / "run.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[200_000, 2_000_000])
    parser.add_argument("--commands", nargs="+", default=["tag", "suggest"], choices=["tag", "suggest"])
    args, table = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tiny_models(folder)
        options = {"tag": ["--tagger", folder / "tagger"], "suggest": ["--model", folder / "generator"]}
        for command in args.commands:
            for rows, edited in [*((rows, False) for rows in args.rows), (args.rows[-1], True)]:
                write_input(folder / "in.jsonl", command, rows, edited)
                seconds, memory, run = timed(
                    [command, folder / "in.jsonl", *options[command]], folder / f"{command}{rows}"
                )
                path = sum(run["seconds"][step] for step in PATH_STEPS)
                computed = "{computed:,} of {input:,}".format(**run["counts"])
                name = f"{command}, 1% changed" if edited else command
                table.append(
                    [name, f"{rows:,}", computed, seconds, round(memory), path * 1e6 / rows, round(rows / path)]
                )
                print(table[-1], run["seconds"], file=sys.stderr)
    print_table(["run", "rows", "computed", "seconds", "driver MB", "path s a million", "path rows a second"], table)


if __name__ == "__main__":
    main()
