"""The aspect paper's comparison and ablations. Run it again to go on after an interruption. Needs matplotlib."""

import argparse
import json
from pathlib import Path
from statistics import mean

from sortal.aspects.paper.masked import MaskedModel
from sortal.aspects.paper.method import PaperMethod
from sortal.aspects.settings import Settings
from sortal.aspects.suites import Suite, find_suites
from sortal.jobs.cli.flags import counts
from sortal.jobs.commands import experiment
from sortal.jobs.console import print_table
from sortal.models.compute import Compute
from sortal.models.references import ModelReference
from sortal.storage import StoragePath

from .plots import plot
from .verbalizer_ablations import ablate
from .verbalizers import METHODS, NEED_EXAMPLES

REDUCED = {"model": "FacebookAI/roberta-base", "shots": [0, 5, 20], "seeds": 1}
FULL = {"model": "FacebookAI/roberta-large", "shots": [0, 5, 10, 20], "seeds": 5}


def compare(args: argparse.Namespace) -> dict[str, list[dict]]:
    """Each method's finished fits, from a `sortal experiment` of its own."""
    fits = {}
    for name, method in (METHODS | {"paper": PaperMethod}).items():
        if shots := [count for count in args.shots if count or name not in NEED_EXAMPLES]:
            options = experiment.Options(
                suites=args.suites,
                shots=shots,
                seeds=args.seeds,
                settings=Settings("paper", args.model),
                variant=method(),
                address=args.address,
                out=str(args.out / name),
            )
            fits[name] = [(StoragePath.at(options.out) / trial).read_json() for trial in experiment.run(options).trials]
    return fits


def show_comparison(fits: dict[str, list[dict]], suites: list[Suite], args: argparse.Namespace) -> None:
    catch_all = {suite.name: one.name for suite in suites for one in suite.aspects if one.catch_all}
    rows, lines = [], {"all classes": {}, "the catch-all": {}}
    for shots in args.shots:
        for name, own in fits.items():
            if own := [fit for fit in own if fit["shots"] == shots]:
                scores = [mean(fit["macro_f1"] for fit in own if fit["suite"] == suite.name) for suite in suites]
                rest = mean(fit["aspects"][catch_all[fit["suite"]]]["f1"] for fit in own)
                rows.append([shots, name, *scores, mean(scores), rest])
                for panel, score in zip(lines.values(), (mean(scores), rest)):
                    panel.setdefault(name, {})[shots] = score
    print_table(["shots", "method", *(suite.name for suite in suites), "mean", "catch-all's F1"], rows)
    plot(args.out / "aspect-methods.png", "F1", {f"shots, on {name}": own for name, own in lines.items()})
    words = [
        [fit["suite"], name, ", ".join(fit["words"][catch_all[fit["suite"]]][:8])]
        for name, own in fits.items()
        for fit in own
        if name not in ("Finetuning", "WARP") and (fit["shots"], fit["seed"]) == (own[-1]["shots"], 0)
    ]
    print_table(["suite", "method", "the catch-all's words"], sorted(words))


def show_ablations(suites: list[Suite], args: argparse.Namespace) -> None:
    panels = ablate(MaskedModel(ModelReference.resolve(args.model).fetch(), Compute.choose()), suites)
    (args.out / "ablations.json").write_text(json.dumps(panels))
    rows = [
        [panel, str(place), *(scores := [line[place] for line in lines.values()]), mean(scores)]
        for panel, lines in panels.items()
        for place in lines[suites[0].name]
    ]
    print_table(["zero-shot", "setting", *(suite.name for suite in suites), "mean"], rows)
    plot(args.out / "aspect-ablations.png", "zero-shot macro-F1", panels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", help="with one label for each row, and a catch-all")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--full", action="store_true", help="the paper's setting, for a GPU cluster")
    parser.add_argument("--only", choices=["comparison", "ablations"])
    parser.add_argument("--model")
    parser.add_argument("--shots", type=counts)
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--address", help="join this Ray cluster")
    parser.set_defaults(**FULL if parser.parse_args().full else REDUCED)
    args = parser.parse_args()
    suites = find_suites(args.suites)
    if args.only != "ablations":
        show_comparison(compare(args), suites, args)
    if args.only != "comparison":
        args.out.mkdir(parents=True, exist_ok=True)
        show_ablations(suites, args)


if __name__ == "__main__":
    main()
