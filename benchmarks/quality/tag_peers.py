"""The peers' macro-F1, on the rows and examples that `sortal experiment` uses with seed 0. Needs setfit.

They are slow, so their predictions are kept in `predictions/`. Delete a file there to compute it again.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from sortal.aspects.metrics import has_single_labels
from sortal.aspects.suites import Suite, find_suites
from sortal.hashing import fingerprint
from sortal.models.compute import Compute

from .tag import measures, print_measures

KEPT = Path(__file__).with_name("predictions")
COMPUTE = Compute.choose()


def zero_shot(suite: Suite) -> list[list[str]]:
    """The best name. Where rows have several labels: each name that is entailed, or else the catch-all."""
    from transformers import pipeline

    classify = pipeline(
        "zero-shot-classification", "facebook/bart-large-mnli", device=COMPUTE.device, dtype=COMPUTE.dtype
    )
    texts = sorted({row.text for row in suite.test}, key=lambda text: (len(classify.tokenizer(text).input_ids), text))
    if has_single_labels(suite.golds()):
        labels = [result["labels"][:1] for result in classify(texts, suite.aspect_names, batch_size=32)]
    else:
        catch_all = [aspect.name for aspect in suite.aspects if aspect.catch_all]
        results = classify(
            texts, [name for name in suite.aspect_names if name not in catch_all], multi_label=True, batch_size=32
        )
        labels = [[name for name, p in zip(one["labels"], one["scores"]) if p > 0.5] or catch_all for one in results]
    found = dict(zip(texts, labels))
    return [found[row.text] for row in suite.test]


def setfit(suite: Suite, shots: int, most_steps: int, encoder: str) -> list[list[str]]:
    """The best class. Where rows have several labels, also each class that passes one against the rest."""
    import torch
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    examples, single = suite.draw(shots, 0)[0], has_single_labels(suite.golds())
    wanted = np.array([[name in one.labels for name in suite.aspect_names] for one in examples], int)
    data = {"text": [one.text for one in examples], "label": (wanted.argmax(1) if single else wanted).tolist()}
    one_against_the_rest = {"multi_target_strategy": "one-vs-rest", "head_params": {"class_weight": "balanced"}}
    model = SetFitModel.from_pretrained(encoder, **({} if single else one_against_the_rest))
    forward = model.model_body[0].forward
    model.model_body[0].forward = torch.autocast(COMPUTE.device, enabled=COMPUTE.precision == "bf16")(forward)
    is_positive = wanted @ wanted.T > 0
    pairs = int(max(is_positive.sum(), (~is_positive).sum()))  # a pass of oversampled ones has this many, 16 to a step
    with tempfile.TemporaryDirectory() as scratch:
        steps = most_steps if pairs > 16 * most_steps else -1
        options = TrainingArguments(scratch, max_steps=steps, save_strategy="no", report_to="none", seed=0)
        Trainer(model, options, train_dataset=Dataset.from_dict(data)).train()
    chances = np.asarray(model.predict_proba([row.text for row in suite.test]))
    return [[suite.aspect_names[i] for i in np.argsort(-own) if own[i] == own.max() or own[i] > 0.5] for own in chances]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--shots", type=int, nargs="+", default=[0], help="0 is the zero-shot pipeline; more is SetFit")
    parser.add_argument("--setfit-steps", type=int, default=64, help="at most; a pass over all pairs may be shorter")
    parser.add_argument("--setfit-model", default="sentence-transformers/all-mpnet-base-v2")
    args = parser.parse_args()
    suites, results = find_suites(args.suites), {}
    KEPT.mkdir(exist_ok=True)
    for shots in args.shots:
        peer = f"setfit-{Path(args.setfit_model).name}" if shots else "bart-large-mnli"
        for suite in suites:
            key = fingerprint(
                [row.text for row in (*suite.pool, *suite.test)], suite.aspect_names, shots and args.setfit_steps
            )
            file = KEPT / f"{peer}-{shots}-{suite.name.replace('/', '-')}-{key[:8]}.json"
            if not file.exists():
                file.write_text(
                    json.dumps(
                        setfit(suite, shots, args.setfit_steps, args.setfit_model) if shots else zero_shot(suite)
                    )
                )
            tags = [{"top": labels[0], "labels": labels} for labels in json.loads(file.read_text())]
            results[f"{peer}, {shots} shots", suite.name] = [measures(suite, tags)]
    print_measures(results)


if __name__ == "__main__":
    main()
