"""Each command's flags and their help. Defaults and checks are in the commands' `Options`."""

from __future__ import annotations

import argparse
from dataclasses import dataclass, replace
from typing import Any

from sortal.models.compute import DEVICES, PRECISIONS
from sortal.tables.reading import DATE_ORDERS, QUOTED_ROWS

from ..runs.options import flag_of


@dataclass(frozen=True)
class Flags:
    """Adds flags that fill the fields of a command's `Options`, and show those fields' defaults."""

    parser: Any
    options_type: type

    def group(self, title: str) -> Flags:
        return replace(self, parser=self.parser.add_argument_group(title))

    def positional(self, field: str, metavar: str, help: str, **more: Any) -> None:
        self.parser.add_argument(field, metavar=metavar, help=help, **more)

    def add(self, field: str, help: str = "", flag: str = "", **more: Any) -> None:
        """Add the flag for a field, such as `--batch-size` for "recipe.batch_size"."""
        default: Any = self.options_type
        for name in field.split("."):
            default = getattr(default, name, None)
        if isinstance(default, bool):
            more["action"] = "store_true"
        else:
            if "choices" not in more:
                more.setdefault("metavar", "N" if more.get("type") in (int, float) else name.upper())
            if default not in (None, "", ()):
                help = f"{help} (default: {_written(default)})" if help else f"default: {_written(default)}"
        self.parser.add_argument(flag or flag_of(name), dest=field, help=help, **more)

    def columns(self, record: str, *roles: str, **more: Any) -> None:
        for role in roles:
            self.add(f"{record}.{role}", flag=f"--{role}-column", metavar="COLUMN", **more)


class _TextColumn(argparse.Action):
    """Adds a text column for reviews, and sets that of a corpus, since `discover` reads either."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, column: Any, option: str | None = None) -> None:
        setattr(namespace, self.dest, [*getattr(namespace, self.dest, ()), column])
        setattr(namespace, "columns.text", column)


def suggest(flags: Flags) -> None:
    _sets(flags).add("id_column", "the members' ids, for saved decisions", metavar="COLUMN")
    flags.add("split", "those sets of an ingested corpus", choices=["train", "validation", "test"])
    flags.add("language_model", "ranks for --method paper", metavar="MODEL")
    _naming(flags)
    _keep(flags)
    _bulk_with_models(flags)


def tag(flags: Flags) -> None:
    from ..report.periods import UNITS

    flags.positional("reviews", "REVIEWS", "a table with `text`, and perhaps `id`")
    flags.add("aspects", "YAML; a tagger is fitted into DIR and reused", metavar="FILE")
    flags.add("tagger", "a folder from `sortal fit`, in place of --aspects", metavar="DIR")
    flags.add("refit", "fit again, though nothing changed")
    flags.add("latest_by", "of rows with one id, keep the latest", metavar="COLUMN")
    flags.add("reading.date_order", "of dates such as 01/02/2024, where none shows it", choices=DATE_ORDERS)
    flags.add("period", "of trends, which need a --keep column of dates (default: by their span)", choices=UNITS)
    _fitting(flags)
    _keep(flags)
    _bulk_with_models(flags)


def fit(flags: Flags) -> None:
    flags.add("aspects", "YAML with a list of names and descriptions", metavar="FILE", required=True)
    flags.add("reviews", "unlabelled reviews like those to be tagged")
    _fitting(flags)
    _devices(_where(flags))


def train(flags: Flags) -> None:
    from sortal.naming.methods import METHODS
    from sortal.naming.training.recipe import FULL_RATE, LORA_RATE

    _sets(flags).columns("columns", "category")
    flags.add("validation", "held-out sets, which choose the best checkpoint", metavar="SETS")
    flags.add("base", "the model to start from", metavar="MODEL")
    training = flags.group("training")
    training.add("recipe.epochs", "passes over the sets", type=int)
    training.add("recipe.batch_size", "sets in each worker's step", type=int)
    training.add("recipe.learning_rate", f"default: {LORA_RATE} for LoRA, {FULL_RATE} for all weights", type=float)
    training.add("recipe.lora_rank", "0 tunes all weights", type=int)
    tokens = ", ".join(f"{method.input_form.tokens} for {name}" for name, method in METHODS.items())
    training.add("input_tokens", f"default, by method: {tokens}", type=int)
    training.add("min_members", "leave out smaller sets", type=int)
    training.add("recipe.checkpoint_steps", "steps between checkpoints", type=int)
    training.add("recipe.seed", type=int)
    training.add("workers", "default: one for each GPU up to 8, or one on CPUs", type=int)
    _devices(_where(flags))


def ingest(flags: Flags) -> None:
    flags.positional("dumps", "DUMP", "XML, CirrusSearch or Enterprise files", nargs="+")
    sets = flags.group("which categories become train, validation and test sets")
    sets.add("members", type=span, metavar="A-B")
    sets.add("layers", "steps below the root (default: any)", type=span, metavar="A-B")
    sets.add("root", "default: Main topic classifications, or all with no parent", metavar="CATEGORY")
    _bulk(flags)


def discover(flags: Flags) -> None:
    from ..inputs.groups import ENTITIES_FOR_A_GROUP

    flags.positional("source", "CORPUS", "a folder from ingest or a table; or a folder from tag", nargs="?")
    flags.add("reviews", "in place of CORPUS: a table with `text`, to find a first list of aspects in")
    flags.add("groups", f"to name (default: one for {ENTITIES_FOR_A_GROUP} entities)", type=int)
    _naming(flags)
    reading = _reading(flags)
    reading.columns("columns", "title", "categories")
    reading.columns("review_columns", "text", help="of reviews, several are joined", action=_TextColumn)
    reading.columns("review_columns", "id", help="for saved decisions, or of reviews for --latest-by")
    reviews = flags.group("with --reviews")
    reviews.add("latest_by", "of rows with one id, keep the latest", metavar="COLUMN")
    reviews.add("reading.date_order", "of --latest-by dates such as 01/02/2024", choices=DATE_ORDERS)
    reviews.add("languages", "that the model knows, such as en,de or any", metavar="CODES")
    _bulk_with_models(flags)


def place(flags: Flags) -> None:
    flags.positional("items", "ITEMS", "a table with `title`, and perhaps `text`, `id` and `categories`")
    flags.add("corpus", "a folder from ingest, or a table with `categories` (default: ITEMS itself)")
    flags.add("parents", "a table with `category` and `parent`", metavar="FILE")
    _declined(flags)
    flags.add("top", "suggestions for each item, at most 10", type=int)
    flags.add("refit", "fit again, and place every item again")
    _reading(flags).columns("columns", "id", "title", "text", "categories")
    _keep(flags)
    _bulk(flags)


def changes(flags: Flags) -> None:
    from ..commands.changes import FORMATS

    flags.positional("decisions", "DECISIONS", "what a report saved as accepted: files, folders or globs", nargs="+")
    flags.add("to", "a file, or for pywikibot a folder, in place of standard output", metavar="PATH")
    flags.add("format", "default: the one that --to ends in, or csv", choices=FORMATS)
    _reading(flags)


def evaluate(flags: Flags) -> None:
    flags.positional("folder", "DIR", "a run of suggest, tag or place")
    gold = "sets with `category`, reviews with `labels`, or items with `categories`"
    flags.add("gold", gold, metavar="FILE", required=True)
    flags.add("json", "print JSON")
    reading = _reading(flags)
    _review_columns(reading, "review_columns")
    reading.columns("set_columns", "set", "category", "title", "categories")


def experiment(flags: Flags) -> None:
    flags.positional("suites", "SUITE", "holds aspects.yaml, pool and test, or such folders", nargs="+")
    flags.add("shots", "examples for each class", type=counts, metavar="K,K")
    flags.add("seeds", type=int)
    _tagger_settings(flags)
    where = _where(flags)
    _devices(where)
    where.add("parallel", "at most this many fits at once", type=int)


def export(flags: Flags) -> None:
    from ..commands.export import FORMATS

    flags.positional("folder", "DIR", "a run's folder")
    flags.add("format", "default: the one that --to ends in, or jsonl", choices=FORMATS)
    flags.add("to", "write this file or URI, in place of standard output", metavar="FILE")
    flags.add("rejects", "give the rejects instead")
    flags.add("filtered", "give the groups that `discover` filtered out instead")
    flags.add("duplicates", "print the categories that `place` takes for duplicates instead")


def counts(text: str) -> list[int]:
    return [int(part) for part in text.split(",")]


def span(text: str) -> range:
    """Read "3-5" as a range that holds both ends, and "3" as only that."""
    low, dash, high = text.partition("-")
    if not (numbers := range(int(low), int(high if dash else low) + 1)):
        raise ValueError(text)
    return numbers


def _written(default: object) -> str:
    if isinstance(default, range):
        return f"{default[0]}-{default[-1]}"
    return ",".join(map(str, default)) if isinstance(default, tuple) else str(default)


def _sets(flags: Flags) -> Flags:
    """Add the flags that find sets. Returns the group of those that read tables."""
    from sortal.naming.methods import METHODS

    flags.positional("sets", "SETS", "a row for each member, a row for each set, or a corpus")
    flags.add("entities", "holds the text of the titles that SETS lists", metavar="CORPUS")
    flags.add("method", "ours, or the published one", choices=list(METHODS))
    reading = _reading(flags)
    reading.columns("columns", "set", "title", "text", "titles", "categories")
    return reading


def _naming(flags: Flags) -> None:
    flags.add("known", "existing category names, one on each line, or a corpus", metavar="FILE")
    _declined(flags)
    flags.add("model", "a folder from `sortal train`, or a hub name (default: the packaged one)")
    flags.add("top", "names for each set, at most 10", type=int)


def _declined(flags: Flags) -> None:
    flags.add("declined", "what a report saved as declined, or a list of names", metavar="FILE")


def _fitting(flags: Flags) -> None:
    flags.add("examples", "reviews with `labels`, and perhaps `sentiment`", metavar="FILE")
    _tagger_settings(flags).add("settings.seed", type=int)
    _review_columns(_reading(flags), "columns")


def _tagger_settings(flags: Flags) -> Flags:
    from sortal.aspects.methods import METHODS
    from sortal.aspects.settings import EFFORTS

    fitting = flags.group("fitting")
    fitting.add("settings.method", "ours, or the published one", choices=list(METHODS))
    fitting.add("settings.model", "a sentence encoder, or for --method paper a masked language model")
    fitting.add("settings.languages", "that the model knows, such as en,de or any", metavar="CODES")
    fitting.add("settings.effort", "full adds two larger teachers", choices=EFFORTS)
    fitting.add("settings.template", "paper: follows each sentence")
    fitting.add("settings.top_words", "paper: the semantic filter", type=int, metavar="M")
    fitting.add("settings.alpha", "paper: the specificity filter", type=float)
    fitting.add("settings.frozen", "paper: learn word weights only, not the model")
    return fitting


def _review_columns(flags: Flags, record: str) -> None:
    flags.columns(record, "text", help="several are joined", action="append")
    flags.columns(record, "id", help="without it, the file and row")
    flags.columns(record, "labels")
    flags.columns(record, "sentiment", help="of the labels, such as `food: positive`; '' for none")


def _reading(flags: Flags) -> Flags:
    reading = flags.group("reading tables")
    reading.add("reading.encoding", "of text with no byte-order mark")
    reading.add("reading.header_row", "the header's row, where the rows above it look like a table", type=int)
    reading.add("reading.sheets", "read this sheet of a workbook", flag="--sheet", action="append", metavar="NAME")
    reading.add("reading.quoted_rows", "where a quoted cell seems to hold whole rows", choices=QUOTED_ROWS)
    reading.add("reading.short_rows", "a row with too few cells only leaves out empty ones at its end")
    return reading


def _keep(flags: Flags) -> None:
    flags.add("keep", "carry it into the results", action="append", metavar="COLUMN")


def _where(flags: Flags) -> Flags:
    flags.add("out", "a folder or URI of its own", metavar="DIR", required=True)
    where = flags.group("where it runs")
    where.add("address", "join this Ray cluster (default: the submitted job's, RAY_ADDRESS, or a private one)")
    where.add("wait_minutes", "for nodes, and for a pool to finish any work", type=float)
    return where


def _devices(where: Flags) -> None:
    where.add("device", choices=DEVICES)
    where.add("precision", choices=PRECISIONS)


def _bulk(flags: Flags) -> Flags:
    flags.add("limit", "preview the first N", type=int)
    flags.add("allow_shrink", "publish though over a fifth of the rows vanish")
    where = _where(flags)
    where.add("actors", "at most this many for each stage (default: all that fit)", type=int)
    return where


def _bulk_with_models(flags: Flags) -> None:
    where = _bulk(flags)
    _devices(where)
    where.add("gpu_share", "of a GPU for each actor (default: by model)", type=float)
    where.add("batch_tokens", "tokens in a model's batch", type=int)
