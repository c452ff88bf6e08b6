"""Tagging, beside SetFit and the `fill-mask` and zero-shot pipelines. Needs setfit."""

import random
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import yaml
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
from transformers import pipeline

from sortal import Tagger
from sortal.aspects.default.teachers import TEACHERS
from sortal.aspects.methods import METHODS
from sortal.aspects.settings import MASK, Settings
from sortal.aspects.suites import Suite

from ..data import write_jsonl
from .timing import ROUNDS, Contest, at_best_batch, python, rates

ZERO_SHOT = """
import json, sys, yaml, transformers
names = [one["name"] for one in yaml.safe_load(open(sys.argv[2]))["aspects"]]
classify = transformers.pipeline("zero-shot-classification", "facebook/bart-large-mnli", device=sys.argv[3])
print(classify([json.loads(line)["text"] for line in open(sys.argv[1])], names, batch_size=16))
"""


def write_reviews(file: Path, texts: list[str]) -> Path:
    return write_jsonl(file, ({"text": text} for text in texts))


def contests(suite: Suite, sentences: list[str], device: str, scale: int, scratch: Path) -> Iterator[Contest]:
    """The suite has one label for each row."""
    aspects = scratch / "aspects.yaml"
    aspects.write_text(yaml.safe_dump({"aspects": [asdict(aspect) for aspect in suite.aspects]}))
    examples = [{"text": one.text, "labels": one.labels[0]} for one in suite.draw(8, 0)[0]]
    data = Dataset.from_list(examples).rename_column("labels", "label")
    size, halved = min(10_000, len(sentences)) // ROUNDS, {"dtype": "bfloat16"} if device == "cuda" else {}

    began = time.perf_counter()
    tagger = Tagger.fit(aspects, examples, suite.sample(), device=device)
    own_fit, default = time.perf_counter() - began, rates(tagger.tag, sentences, size)

    small = SetFitModel.from_pretrained(METHODS["default"].default_model, device=device, model_kwargs=halved)
    small.model_head.fit(small.encode(list(data["text"])), list(data["label"]))  # tuning would not change its speed
    predict = at_best_batch(small.predict, sentences, [32 * scale, 64 * scale, 256 * scale])
    yield "tag", "SetFit, all-MiniLM-L6-v2", default, rates(predict, sentences, size)

    began = time.perf_counter()
    large = SetFitModel.from_pretrained(TEACHERS[0], device=device)
    options = TrainingArguments(str(scratch / "setfit"), save_strategy="no", report_to="none", show_progress_bar=False)
    Trainer(large, options, train_dataset=data).train()
    peer_fit, tests = time.perf_counter() - began, [row.text for row in suite.test]
    peer = rates(at_best_batch(large.predict, sentences, [32 * scale, 128 * scale]), sentences, size)
    both = ([1e5 / (fit + 1e5 / rate) for rate in own] for fit, own in ((own_fit, default), (peer_fit, peer)))
    yield "fit, then tag 100,000", "SetFit, all-mpnet-base-v2", *both
    own_f1 = suite.metrics([asdict(tags) for tags in tagger.tag(tests)]).macro_f1
    peer_f1 = suite.metrics([{"top": str(label)} for label in large.predict(tests)]).macro_f1
    print(f"With 8 shots: macro-F1 {own_f1:.1f} in {own_fit:.0f} s, and SetFit's {peer_f1:.1f} in {peer_fit:.0f} s.")

    prompts = [f"{text} {Settings().template.replace(MASK, '<mask>')}" for text in sentences]
    fill = pipeline("fill-mask", METHODS["paper"].default_model, device=device, **halved)
    filled = rates(at_best_batch(fill, prompts, [2 * scale, 8 * scale, 16 * scale]), prompts, 48 * scale)
    yield "tag", "fill-mask, RoBERTa-large", default, filled
    paper = Tagger.fit(aspects, method="paper", device=device)
    yield "tag, paper", "fill-mask, RoBERTa-large", rates(paper.tag, sentences, 48 * scale), filled

    tag, few = ["-m", "sortal", "tag", "--device", device], write_reviews(scratch / "few.jsonl", tests[:50])
    own = [50 / python(*tag, few, "--aspects", aspects, "--out", scratch / f"few{i}") for i in range(2)]
    script = [50 / python("-c", ZERO_SHOT, few, aspects, device) for _ in range(2)]
    yield "tag, whole command, 50 reviews", "zero-shot script, bart-large-mnli", own, script

    rng = random.Random(0)  # halves of two sentences make a new one of the usual length
    pairs = ([text.split() for text in rng.sample(sentences, 2)] for _ in range(250_000 * scale))
    many = list(dict.fromkeys(" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs))
    tagger.save(scratch / "tagger")
    whole = python(
        *tag, write_reviews(scratch / "many.jsonl", many), "--tagger", scratch / "tagger", "--out", scratch / "many"
    )
    yield f"tag, whole command, {len(many):,} reviews", "Tagger.tag", [len(many) / whole], rates(tagger.tag, many, 8192)
