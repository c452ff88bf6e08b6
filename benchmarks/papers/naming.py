"""The naming paper's comparison and ablations. Run it again to go on after an interruption. Needs matplotlib."""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import stdev

import torch

from sortal.jobs.commands import train
from sortal.jobs.console import print_table
from sortal.models.compute import Compute
from sortal.models.references import ModelReference
from sortal.naming.folder import CARD_FILE
from sortal.naming.generator import Generator
from sortal.naming.input_forms import CONCEPTUAL, INPUT_FORMS
from sortal.naming.methods import LANGUAGE_MODEL, METHODS
from sortal.naming.metrics import METRICS, naming_metrics
from sortal.naming.paper.prompts import PromptRanker, confidence, ensemble
from sortal.naming.training.recipe import Recipe
from sortal.taxonomy.entities import from_records, text_only

from ..data import column_rows, read_corpus
from .naming_baselines import Prompted, fixed_split
from .plots import plot
from .pointer import PointerGenerator

REDUCED = {"train_sets": 2400, "test_sets": 300, "input_tokens": 128, "epochs": 1, "lora_rank": 16}
REDUCED["bases"] = ["facebook/bart-base", "google-t5/t5-small"]
FULL = {"train_sets": None, "test_sets": None, "input_tokens": 512, "epochs": 5, "lora_rank": 0}
FULL["bases"] = ["facebook/bart-large", "facebook/bart-base", "google-t5/t5-large", "google-t5/t5-base"]
SCRATCH_PASSES = 6  # for each of a pretrained model's, which take longer
Names = list[list[str]]  # for each test set, best first


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.compute, self.entities = args, Compute.choose(), next(args.data.glob("entities.*"))
        corpus = read_corpus(self.entities)

        def read(part: str, most: int | None) -> tuple[list, list]:
            rows = list(islice(column_rows(str(args.data / f"{part}.jsonl"), ["category", "titles"]), most))
            members = [text_only(from_records(map(corpus.get, titles))) for _, titles in rows]
            return [name for name, _ in rows], members

        self.training, (self.golds, self.sets) = read("train", args.train_sets), read("test", args.test_sets)
        self.texts = list(map(CONCEPTUAL.text, self.sets))
        with (args.data / "train.jsonl").open() as file:
            (args.out / "train.jsonl").write_text("".join(islice(file, args.train_sets)))

    def kept(self, name: str, compute: Callable[[], list]) -> list:
        file = self.args.out / f"{name}.json"
        if not file.exists():
            file.write_text(json.dumps(compute()))
        return json.loads(file.read_text())

    def beams(self, base: str, form: str = "conceptual", **changes: int) -> list[list[dict]]:
        """From the base as `sortal train` tunes it, with these changes to the paper's search."""
        args, search = self.args, replace(METHODS["paper"].search, **changes)
        out = args.out / f"{Path(base).name}-{form}"
        if not (out / CARD_FILE).exists():
            options = train.Options(
                sets=str(args.out / "train.jsonl"),
                entities=str(self.entities),
                base=base,
                method="paper",
                input_form=INPUT_FORMS[form],
                input_tokens=args.input_tokens,
                recipe=Recipe(epochs=args.epochs, lora_rank=args.lora_rank),
                workers=1,
                address=args.address,
                out=str(out),
            )
            train.run(options)
        model = ModelReference.resolve(out)
        load = partial(Generator, model, METHODS["paper"].read_card(model), search, self.compute)
        return self.kept(f"{out.name}-{search.max_tokens}-{search.no_repeat}", lambda: load().candidates(self.sets))

    def ranked(self, order: Callable[[list, list], list], form: str = "conceptual") -> Names:
        """The first base's beams, by `order(confidences, perplexities)`."""
        beams = self.beams(self.args.bases[0], form)
        load = partial(PromptRanker, ModelReference.resolve(LANGUAGE_MODEL), self.compute)
        perplexities = self.kept(f"perplexities-{form}", lambda: load().perplexities(self.sets, beams))
        orders = [order(list(map(confidence, own)), scores) for own, scores in zip(beams, perplexities)]
        return [[own[i]["name"] for i in places] for own, places in zip(beams, orders)]

    def baselines(self) -> dict[str, Names]:
        @cache
        def pointer() -> PointerGenerator:
            pairs = [(CONCEPTUAL.text(members), name) for name, members in zip(*self.training)]
            torch.manual_seed(0)
            model = PointerGenerator(pairs, self.args.input_tokens).to(self.compute.device)
            model.fit(pairs, SCRATCH_PASSES * self.args.epochs)
            return model

        gpt = partial(Prompted, LANGUAGE_MODEL, self.args.input_tokens, self.compute)
        return {
            "Pointer-generator": self.kept("pointer", lambda: [pointer().names(text, False) for text in self.texts]),
            "NATS": self.kept("nats", lambda: [pointer().names(text, True) for text in self.texts]),
            "GPT-2, zero-shot": self.kept("zero-shot", lambda: list(map(gpt().names, self.texts))),
        } | {Path(base).name: names_in(self.beams(base)) for base in self.args.bases}

    def show(self, methods: dict[str, Names]) -> None:
        """The last column is the gap to the paper's method in ROUGE-1 of 5, and twice its standard error."""

        def each(names: Names) -> list[float]:
            return [naming_metrics([gold], [own])["rouge1@5"] for gold, own in zip(self.golds, names)]

        rows, paper = [], each(self.ranked(ensemble))
        for method, names in methods.items():
            scores, gaps = naming_metrics(self.golds, names), [a - b for a, b in zip(each(names), paper)]
            gap = f"{sum(gaps) / len(gaps):+.1f} ± {2 * stdev(gaps) / len(gaps) ** 0.5:.1f}"
            rows.append([method, *(f"{scores[f'{one}@1']:.1f} / {scores[f'{one}@5']:.1f}" for one in METRICS), gap])
        print_table(["at 1 / best of 5", *METRICS, "gap"], rows)


def names_in(beams: list[list[dict]]) -> Names:
    return [[one["name"] for one in own] for own in beams]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds entities, and train.jsonl and test.jsonl with titles")
    parser.add_argument("--out", type=Path, required=True, help="one for each setting")
    parser.add_argument("--full", action="store_true", help="the paper's setting, for a GPU cluster")
    parser.add_argument("--bases", nargs="+", help="models to tune; the paper's method uses the first")
    for name in ("train-sets", "test-sets", "input-tokens", "epochs", "lora-rank"):
        parser.add_argument(f"--{name}", type=int)
    parser.add_argument("--address", help="join this Ray cluster")
    parser.set_defaults(**FULL if parser.parse_args().full else REDUCED)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    study, base = Study(args), args.bases[0]
    splits = {f"{k}:{5 - k}": study.ranked(lambda _, scores, k=k: fixed_split(scores, k)) for k in (4, 3, 2, 1)}
    paper = study.ranked(ensemble)
    ablations = {
        "no conceptual text": study.ranked(ensemble, "plain"),
        "no prompt ranking": names_in(study.beams(base)),
        "no ensemble": splits["1:4"],  # the first beam stays first in all of the paper's ablations
    }
    sweeps = {
        "beams : prompt ranking": splits | {"dynamic": paper},
        "length limit": {n: names_in(study.beams(base, max_tokens=n)) for n in (4, 8, 16, 24)},
        "no-repeat size": {n or "none": names_in(study.beams(base, no_repeat=n)) for n in (1, 2, 3, 0)},
    }
    swept = {f"{panel} {place}": names for panel, own in sweeps.items() for place, names in own.items()}
    study.show(study.baselines() | {"paper": paper} | ablations | swept)
    panels = {
        panel: {
            label: {place: naming_metrics(study.golds, names)[metric] for place, names in own.items()}
            for label, metric in (("at 1", "rouge1@1"), ("best of 5", "rouge1@5"))
        }
        for panel, own in sweeps.items()
    }
    plot(args.out / "naming-settings.png", "ROUGE-1", panels)


if __name__ == "__main__":
    main()
