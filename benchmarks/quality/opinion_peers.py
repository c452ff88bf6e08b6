"""Peers at finding aspects and their sentiment in whole reviews, with no examples, beside Sortal on the same rows.

The entailment model is slow, so its chances are kept in `predictions/`. Delete a file there to compute it again.
"""

import argparse
import json
from dataclasses import replace

import torch

from sortal.aspects.definitions import Aspect
from sortal.aspects.suites import Suite, find_suites
from sortal.hashing import fingerprint
from sortal.models.compute import Compute
from sortal.models.loading import quiet_transformers

from .tag import Fitter, measures, print_measures
from .tag_peers import KEPT

ENTAILMENT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
SST_2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def real_aspects(suite: Suite) -> list[Aspect]:
    return [aspect for aspect in suite.aspects if not aspect.catch_all]


def as_row(sentiment: dict[str, str]) -> dict:
    return {"labels": list(sentiment), "sentiment": sentiment}


def every_aspect(suite: Suite) -> list[dict]:
    """Give every review every aspect, with the pool's commonest sentiment."""
    words = [word for example in suite.pool for word in example.sentiment.values()]
    commonest = max(sorted(set(words)), key=words.count)
    return [as_row({aspect.name: commonest for aspect in real_aspects(suite)}) for _ in suite.test]


def sst_2_on_evidence(rows: list[dict]) -> list[dict]:
    """Keep Sortal's labels, and take each one's sentiment from a separate model that reads its evidence."""
    classify = quiet_transformers().pipeline("text-classification", SST_2, device=Compute.choose().device)
    sentences = sorted({sentence for row in rows for _, sentence in row["evidence"] or ()}, key=len)
    verdicts = dict(zip(sentences, classify(sentences, batch_size=16, truncation=True)))
    return [as_row({name: verdicts[text]["label"].lower() for name, text in row["evidence"] or ()}) for row in rows]


def entailment_chances(suite: Suite) -> list[dict[str, list[float]]]:
    """Give each aspect's chance, and for the right ones the chances that it is praised and that it is faulted.

    A wrong label's sentiment changes no measure.
    """
    transformers, compute = quiet_transformers(), Compute.choose()
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENTAILMENT)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(ENTAILMENT, dtype=compute.dtype).to(
        compute.device
    )

    @torch.inference_mode()
    def chances(text: str, claims: list[str]) -> list[float]:
        inputs = tokenizer([text] * len(claims), claims, padding=True, truncation="only_first", return_tensors="pt")
        entailed = model(**inputs.to(compute.device)).logits.float().softmax(-1)[:, model.config.label2id["entailment"]]
        return [round(chance, 3) for chance in entailed.tolist()]

    aspects, found = real_aspects(suite), []
    for example in suite.test:
        claims = [f"This review is about {aspect.name} ({aspect.description.lower()})." for aspect in aspects]
        found.append({aspect.name: [chance] for aspect, chance in zip(aspects, chances(example.text, claims))})
        for name, of_aspect in found[-1].items():
            if name in example.labels:
                of_aspect += chances(example.text, [f"The {name} is good.", f"The {name} is bad."])
    return found


def entailment(suite: Suite) -> list[dict]:
    """Label by the threshold that is best on these very rows, which flatters the peer."""
    key = fingerprint([example.text for example in suite.test], suite.aspect_names)[:8]
    file = KEPT / f"deberta-0-{suite.name.replace('/', '-')}-{key}.json"
    if not file.exists():
        file.write_text(json.dumps(entailment_chances(suite)))
    found = json.loads(file.read_text())

    def rows_above(threshold: float) -> list[dict]:
        return [
            as_row({name: _verdict(*chances[1:]) for name, chances in row.items() if chances[0] > threshold})
            for row in found
        ]

    by_threshold = map(rows_above, (0.001, 0.002, 0.004, 0.01, 0.03, 0.1, 0.5))
    return max(by_threshold, key=lambda rows: suite.metrics(rows).macro_f1_without_catch_all)


def _verdict(praised: float = 0, faulted: float = 0) -> str:
    return "positive" if praised > faulted else "negative"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--slow-rows", type=int, default=100, help="the first of each suite, for the entailment model")
    options, results = parser.parse_args(), {}
    for suite in find_suites(options.suites):
        own = Fitter(suite.sample()).fit(suite.aspects).tag([example.text for example in suite.test]).to_pylist()
        first = replace(suite, test=suite.test[: options.slow_rows])
        for title, rows_of, rows in (
            ("Sortal", suite, own),
            ("every aspect", suite, every_aspect(suite)),
            ("SST-2 on the evidence", suite, sst_2_on_evidence(own)),
            ("Sortal, first rows", first, own[: options.slow_rows]),
            ("DeBERTa, first rows", first, entailment(first)),
        ):
            results[title, suite.name] = [measures(rows_of, rows)]
    print_measures(results)


if __name__ == "__main__":
    main()
