"""From a command line to a command's `Options`. Only the chosen command is imported, so `--help` is instant."""

import argparse
import importlib
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple, NoReturn


class Command(NamedTuple):
    summary: str
    example: str


COMMANDS = {
    "suggest": Command("rank category names for each set", "examples/sets.csv --out runs/names"),
    "tag": Command(
        "mark each review's aspects", "examples/reviews.csv --aspects examples/aspects.yaml --out runs/tags"
    ),
    "fit": Command(
        "save a tagger", "--aspects examples/aspects.yaml --examples examples/labelled.csv --out runs/tagger"
    ),
    "train": Command("fine-tune a generator", "sets.jsonl --entities corpus.jsonl --out runs/model"),
    "ingest": Command("turn Wikipedia dumps into a corpus", "examples/wiki.xml --out runs/wiki"),
    "discover": Command("propose the categories, or aspects, that are missing", "runs/wiki --out runs/missing"),
    "place": Command(
        "file items into existing categories, and find the misfiled",
        "examples/new-products.csv --corpus examples/products.csv --out runs/placed",
    ),
    "changes": Command(
        "turn accepted decisions into a table, or files for Pywikibot", "accepted.jsonl --to changes.csv"
    ),
    "evaluate": Command(
        "measure a run against gold names, labels or categories", "runs/names --gold examples/sets.csv"
    ),
    "experiment": Command("measure few-shot tagging over seeds", "suites/ --shots 0,5 --seeds 5 --out runs/grid"),
    "export": Command("print the current results, or write them to a file", "runs/tags --to tags.xlsx"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from sortal.storage import without_secrets

        self.exit(2, f"{self.prog}: {without_secrets(message)} (see {self.prog} --help)\n")


def parse(arguments: Sequence[str]) -> tuple[Callable[[Any], object], Any]:
    """Give the chosen command's `run`, and its options. An option that is not given keeps the class's default."""
    root = _Parser(prog="sortal", description="Name sets of entities, file items and tag reviews, in bulk, on Ray.")
    parsers = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, example) in COMMANDS.items():
        parser = parsers.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  sortal {name} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        if list(arguments[:1]) == [name]:
            from . import flags

            command = importlib.import_module(f"..commands.{name}", __package__)
            getattr(flags, name)(flags.Flags(parser, command.Options))
    given = vars(root.parse_args(arguments))
    del given["command"]
    return command.run, _options(command.Options, given)


def _options(options_type: Any, given: dict[str, Any]) -> Any:
    """Build options from the given values. A name such as "recipe.epochs" sets a field of a nested record."""
    values = {name: value for name, value in given.items() if "." not in name}
    for field in fields(options_type):
        prefix = f"{field.name}."
        if nested := {name.removeprefix(prefix): value for name, value in given.items() if name.startswith(prefix)}:
            values[field.name] = replace(field.default, **nested)  # type: ignore[type-var]
    return options_type(**values)
