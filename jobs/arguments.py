"""The commands and their options. Imports nothing heavy, so that `--help` is instant."""

import argparse
from typing import Any, NoReturn


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def share(text: str) -> float:
    if not 0.01 <= float(text) <= 1:
        raise ValueError(text)
    return float(text)


def counts(text: str) -> list[int]:
    return [positive(part) if part.strip() != "0" else 0 for part in text.split(",")]


def between(text: str) -> range:
    low, dash, high = text.partition("-")
    if not (found := range(int(low), int(high if dash else low) + 1)):
        raise ValueError(text)
    return found


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="sortal", description="Name sets of entities and tag reviews with aspects, in bulk, on Ray.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str) -> Any:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  sortal {name} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    _suggest(command("suggest", "rank category names for each set", "examples/sets.csv --out runs/names"))
    _tag(
        command(
            "tag", "mark each review's aspects", "examples/reviews.csv --aspects examples/aspects.yaml --out runs/tags"
        )
    )
    _fit(
        command(
            "fit", "save a tagger", "--aspects examples/aspects.yaml --examples examples/labelled.csv --out runs/tagger"
        )
    )
    _train(command("train", "fine-tune a generator", "sets.jsonl --entities corpus.jsonl --out runs/model"))
    _ingest(command("ingest", "turn Wikipedia dumps into a corpus", "examples/wiki.xml --out runs/wiki"))
    _discover(
        command("discover", "propose the categories, or aspects, that are missing", "runs/wiki --out runs/missing")
    )
    _evaluate(command("evaluate", "measure a run against gold names or labels", "runs/names --gold examples/sets.csv"))
    _experiment(
        command("experiment", "measure few-shot tagging over seeds", "suites/ --shots 0,5 --seeds 5 --out runs/grid")
    )
    _export(command("export", "print the current results", "runs/tags --format csv > tags.csv"))
    return root


def _suggest(command: Any) -> None:
    _sets(command)
    command.add_argument("--split", choices=["train", "validation", "test"], help="those sets of an ingested corpus")
    command.add_argument("--language-model", metavar="MODEL", help="ranks for --method paper (default: GPT-2)")
    _naming(command)
    _keep(command)
    _bulk(command)


def _naming(command: Any) -> None:
    command.add_argument("--known", metavar="FILE", help="existing category names, one on each line, or a corpus")
    command.add_argument("--declined", metavar="FILE", help="what a report saved as declined, or a list of names")
    command.add_argument("--model", help="a folder from `sortal train`, or a hub name (default: the packaged one)")
    command.add_argument("--top", type=positive, default=5, help="names for each set, at most 10 (default: 5)")


def _ingest(command: Any) -> None:
    command.add_argument("dumps", nargs="+", metavar="DUMP", help="XML, CirrusSearch or Enterprise files")
    group = command.add_argument_group("which categories become train, validation and test sets")
    group.add_argument("--members", type=between, default=between("5-100"), metavar="A-B", help="default: 5-100")
    group.add_argument("--layers", type=between, metavar="A-B", help="steps below the root (default: any)")
    group.add_argument("--root", metavar="CATEGORY", help="default: Main topic classifications, or all with no parent")
    _bulk(command, models=False)
    command.set_defaults(gpu_share=None, precision="auto")


def _discover(command: Any) -> None:
    command.add_argument("source", metavar="CORPUS", help="a folder from ingest or a table; or a folder from tag")
    command.add_argument("--groups", type=positive, metavar="N", help="to name (default: one for 10 entities)")
    _naming(command)
    group = _reading(command)
    for name in ("title", "text", "categories"):
        group.add_argument(f"--{name}-column", metavar="COLUMN", help=f"default: {name}")
    _bulk(command)


def _tag(command: Any) -> None:
    command.add_argument("reviews", metavar="REVIEWS", help="a table with `text`, and perhaps `id`")
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument("--aspects", metavar="FILE", help="YAML; a tagger is fitted into DIR and reused")
    source.add_argument("--tagger", metavar="DIR", help="a folder from `sortal fit`")
    command.add_argument("--refit", action="store_true", help="fit again, though nothing changed")
    command.add_argument("--latest-by", default="", metavar="COLUMN", help="of rows with one id, keep the latest")
    _examples(command)
    _keep(command)
    _bulk(command)


def _fit(command: Any) -> None:
    command.add_argument("--aspects", required=True, metavar="FILE", help="YAML with a list of names and descriptions")
    command.add_argument("--reviews", metavar="REVIEWS", help="unlabelled reviews like those to be tagged")
    _examples(command)
    _on_ray(command)


def _examples(command: Any) -> None:
    command.add_argument("--examples", metavar="FILE", help="reviews with `labels`")
    _tagger_settings(command).add_argument("--seed", type=int, help="default: 0")
    _review_columns(_reading(command))


def _tagger_settings(command: Any) -> Any:
    group = command.add_argument_group("fitting")
    _method(group, default=None)
    group.add_argument("--model", help="a sentence encoder, or for --method paper a masked language model")
    group.add_argument("--languages", metavar="CODES", help="that the model knows, such as en,de or any")
    group.add_argument("--effort", choices=["auto", "quick", "full"], help="full adds two larger teachers")
    group.add_argument("--template", help="paper: follows each sentence (default: It is about the [MASK] category.)")
    group.add_argument("--top-words", type=positive, metavar="M", help="paper: the semantic filter (default: 800)")
    group.add_argument("--alpha", type=float, help="paper: the specificity filter (default: 0.8)")
    group.add_argument("--frozen", action="store_true", help="paper: learn word weights only, not the model")
    return group


def _review_columns(group: Any) -> None:
    group.add_argument("--text-column", action="append", metavar="COLUMN", help="default: text; several are joined")
    group.add_argument("--id-column", metavar="COLUMN", help="default: id, or else the file and row")
    group.add_argument("--labels-column", metavar="COLUMN", help="default: labels")


def _evaluate(command: Any) -> None:
    command.add_argument("dir", metavar="DIR", help="a run of suggest or tag")
    command.add_argument("--gold", required=True, metavar="FILE", help="sets with `category`, or reviews with `labels`")
    command.add_argument("--json", action="store_true", help="print JSON")
    group = _reading(command)
    _review_columns(group)
    for name in ("set", "category"):
        group.add_argument(f"--{name}-column", metavar="COLUMN", help=f"default: {name}")


def _experiment(command: Any) -> None:
    command.add_argument(
        "suites", nargs="+", metavar="SUITE", help="holds aspects.yaml, pool and test, or such folders"
    )
    command.add_argument("--shots", type=counts, default=[0, 5, 10, 20], help="for each class (default: 0,5,10,20)")
    command.add_argument("--seeds", type=positive, default=5, help="default: 5")
    _tagger_settings(command)
    _on_ray(command).add_argument("--parallel", type=positive, help="at most this many fits at once")


def _export(command: Any) -> None:
    command.add_argument("dir", metavar="DIR", help="a run's folder")
    command.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    command.add_argument("--rejects", action="store_true", help="print the rejects instead")


def _train(command: Any) -> None:
    _sets(command)
    command.add_argument("--validation", metavar="SETS", help="held-out sets, which choose the best checkpoint")
    command.add_argument("--category-column", metavar="COLUMN", help="the right name (default: category)")
    command.add_argument("--base", default="facebook/bart-base", help="the model to start from (default: %(default)s)")
    group = command.add_argument_group("training")
    group.add_argument("--epochs", type=int, help="passes over the sets (default: 3)")
    group.add_argument("--batch-size", type=positive, help="sets in each worker's step (default: 16)")
    group.add_argument("--learning-rate", type=float, help="default: 6e-4 for LoRA, 5e-5 for all weights")
    group.add_argument("--lora-rank", type=int, help="0 tunes all weights (default: 16)")
    group.add_argument("--input-tokens", type=positive, help="default: 224, or 512 for --method paper")
    group.add_argument("--min-members", type=positive, default=1, help="leave out smaller sets")
    group.add_argument("--checkpoint-steps", type=positive, help="steps between checkpoints (default: 400)")
    group.add_argument("--seed", type=int, help="default: 0")
    group.add_argument("--workers", type=positive, help="default: one for each GPU up to 8, or one on CPUs")
    _on_ray(command)


def _sets(command: Any) -> None:
    command.add_argument("sets", metavar="SETS", help="a row for each member, a row for each set, or a corpus")
    command.add_argument("--entities", metavar="CORPUS", help="holds the text of the titles that SETS lists")
    _method(command)
    group = _reading(command)
    for name in ("set", "title", "text", "titles", "categories"):
        group.add_argument(f"--{name}-column", metavar="COLUMN", help=f"default: {name}")


def _method(command: Any, default: str | None = "default") -> None:
    command.add_argument("--method", choices=["default", "paper"], default=default, help="ours, or the published one")


def _reading(command: Any) -> Any:
    group = command.add_argument_group("reading tables")
    group.add_argument("--encoding", default="utf-8", help="of text with no byte-order mark (default: utf-8)")
    return group


def _on_ray(command: Any, models: bool = True) -> Any:
    command.add_argument("--out", required=True, metavar="DIR", help="a folder or URI of its own")
    group = command.add_argument_group("where it runs")
    group.add_argument("--address", help="join this Ray cluster (default: the submitted job's, or a private one)")
    if models:
        group.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
        group.add_argument("--precision", choices=["auto", "fp32", "bf16", "int8"], default="auto")
    return group


def _keep(command: Any) -> None:
    command.add_argument("--keep", action="append", default=[], metavar="COLUMN", help="carry it into the results")


def _bulk(command: Any, models: bool = True) -> None:
    command.add_argument("--limit", type=positive, metavar="N", help="preview the first N")
    command.add_argument("--allow-shrink", action="store_true", help="publish though over a fifth of the rows vanish")
    group = _on_ray(command, models)
    group.add_argument("--actors", type=positive, help="at most this many for each stage (default: all that fit)")
    if models:
        group.add_argument("--gpu-share", type=share, help="of a GPU for each actor (default: 0.25 to 0.5, by model)")
        group.add_argument("--batch-tokens", type=positive, metavar="N", help="tokens in a model's batch")
