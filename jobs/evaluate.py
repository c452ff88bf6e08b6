"""`sortal evaluate`: a run's metrics against gold names or labels, aggregated by the driver."""

import json
from argparse import Namespace
from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..aspects.definitions import ReviewColumns, read_examples
from ..aspects.metrics import tag_metrics
from ..errors import InputError
from ..storage import Place
from ..tables import Table, as_list, as_text
from .bulk.store import batches, published
from .console import print_table
from .ingested import corpus_files
from .options import settings_from


def run(args: Namespace) -> None:
    out = Place.at(args.dir)
    current = published(out)
    if current["command"] not in ("suggest", "tag"):
        raise InputError(f"{out} is a run of `sortal {current['command']}`, and only suggest and tag have gold")
    naming = current["command"] == "suggest"
    metrics = (_names if naming else _tags)(out, current, args)
    if args.json:
        print(json.dumps(metrics, indent=1, ensure_ascii=False))
        return
    print("{evaluated:,} evaluated, of which {rejected:,} were rejects and count as wrong; "
          "{not_in_run:,} gold rows are not in the run.\n".format(**metrics))  # fmt: skip
    (_show_names if naming else _show_tags)(metrics)


def _matched(
    out: Place, current: dict[str, Any], column: str, ids: Collection[str]
) -> tuple[list[Any], dict[str, int]]:
    """The run's rows that have gold. A reject is a row with nothing but its id."""
    wanted = pa.array(list(ids), pa.string())
    found = {}
    for part in ("results", "rejects"):
        kept = (batch.filter(pc.is_in(batch[column], wanted)) for batch in batches(out / current[part]))
        found[part] = [row for batch in kept for row in batch.to_pylist()]
    rows = found["results"] + [{column: row[column]} for row in found["rejects"]]
    if not rows:
        raise InputError(f"no `{column}` in the gold file is in the run at {out}")
    missing = len(ids) - len({row[column] for row in rows})
    return rows, {"evaluated": len(rows), "rejected": len(found["rejects"]), "not_in_run": missing}


def _names(out: Place, current: dict[str, Any], args: Namespace) -> dict[str, Any]:
    from ..naming.metrics import naming_metrics

    set_column, category = args.set_column or "set", args.category_column or "category"
    gold: dict[str, str] = {}
    for file in corpus_files(args.gold):
        table, columns = Table(file, set_column, args.encoding), [set_column, category]
        if not table.has(set_column) and Table(file, "categories", args.encoding).has("categories"):
            table, columns = Table(file, "categories", args.encoding), ["categories"]
        table.require(dict(zip(columns, ("--set-column", "--category-column"))))
        for number, cells in table.rows(columns):
            if isinstance(cells, str):
                raise InputError(f"{file}, row {number}: {cells}")
            if len(cells) == 1:  # a corpus, where each category is a set
                gold.update((name, name) for name in as_list(cells[0]) or ())
            elif as_text(cells[1]):
                gold[as_text(cells[0])] = as_text(cells[1])
    rows, counts = _matched(out, current, "set", gold)
    names = [[one["name"] for one in row.get("suggestions", ())] for row in rows]
    metrics = naming_metrics([gold[row["set"]] for row in rows], names)
    if current["settings"]["method"] == "default":
        surest = sorted(range(len(rows)), key=lambda i: -rows[i]["suggestions"][0]["score"] if names[i] else 0)
        fifth = surest[: max(1, len(rows) // 5)]
        confident = naming_metrics([gold[rows[i]["set"]] for i in fifth], [names[i] for i in fifth])
        metrics["exact@1_most_confident_fifth"] = confident["exact@1"]
    return counts | metrics


def _show_names(metrics: dict[str, Any]) -> None:
    names = [name.removesuffix("@5") for name in metrics if name.endswith("@5")]
    print_table(["metric", "at 1", "best of 5"], [[name, metrics[f"{name}@1"], metrics[f"{name}@5"]] for name in names])
    if "exact@1_most_confident_fifth" in metrics:
        print(f"\nExact at 1 in the most confident fifth: {metrics['exact@1_most_confident_fifth']:.1f}")


def _tags(out: Place, current: dict[str, Any], args: Namespace) -> dict[str, Any]:
    names = [aspect["name"] for aspect in current["aspects"]]
    catch_all = tuple(aspect["name"] for aspect in current["aspects"] if aspect["catch_all"])
    examples, _ = read_examples(args.gold, names, settings_from(ReviewColumns, args, "_column"), args.encoding)
    gold = {example.id: example.labels or catch_all for example in examples}
    rows, counts = _matched(out, current, "id", gold)
    return counts | _scored([gold[row["id"]] for row in rows], rows, names)


def _scored(golds: Sequence[Collection[str]], rows: Sequence[dict[str, Any]], names: Sequence[str]) -> dict[str, Any]:
    """The metrics of `labels` and, where every review has one right label, of `top`."""
    metrics = tag_metrics(golds, [row.get("labels") or () for row in rows], names)
    if all(len(gold) == 1 for gold in golds):
        metrics["top_macro_f1"] = tag_metrics(golds, [[row.get("top") or ""] for row in rows], names)["macro_f1"]
    return metrics


def _show_tags(metrics: dict[str, Any]) -> None:
    print(f"macro-F1 {metrics['macro_f1']:.1f}, micro-F1 {metrics['micro_f1']:.1f}")
    if "top_macro_f1" in metrics:
        print(f"macro-F1 of `top` alone {metrics['top_macro_f1']:.1f}")
    print()
    rows = [[name, *own.values()] for name, own in metrics["aspects"].items()]
    print_table(["aspect", "precision", "recall", "F1", "gold"], rows)
    if metrics["confusions"]:
        print()
        print_table(["missed", "said instead", "reviews"], [list(one.values()) for one in metrics["confusions"]])
