"""`sortal evaluate`: a run's metrics against gold names, labels or categories."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sortal.aspects.examples import LabelledRow, ReviewColumns, read_labelled_rows
from sortal.aspects.metrics import TagMetrics, has_single_labels
from sortal.aspects.suites import gold_labels, review_metrics
from sortal.errors import InputError
from sortal.hashing import digest
from sortal.placing.items import ItemColumns
from sortal.placing.metrics import placement_metrics
from sortal.schemas import tags_schema
from sortal.storage import StoragePath
from sortal.tables import Reading

from ..bulk import shards
from ..bulk.parts import batches_in
from ..console import print_table, say
from ..inputs.corpus import SetColumns
from ..inputs.gold import read_gold_categories, read_gold_names
from ..runs.record import Run, published_run

_CONFIDENT_FIFTH = "exact@1_most_confident_fifth"
_SCORED_COLUMNS = ("labels", "top", "sentiment", "reason")


@dataclass(frozen=True, kw_only=True)
class Options:
    folder: str
    gold: str
    json: bool = False
    review_columns: ReviewColumns = ReviewColumns()
    set_columns: SetColumns = SetColumns()
    reading: Reading = Reading()


@dataclass(frozen=True)
class Coverage:
    evaluated: int
    rejected: int  # of those; they count as wrong
    not_in_run: int  # gold rows


@dataclass(frozen=True)
class Evaluation:
    coverage: Coverage
    scores: dict[str, float]  # the metrics of names or placements, or of `top` where each review has one right label
    tags: TagMetrics | None = None


class _Joined(NamedTuple):
    """A run's rows, and the gold of each."""

    rows: list[dict[str, Any]]
    golds: list[LabelledRow]
    coverage: Coverage


def run(options: Options) -> Evaluation:
    """Evaluate a run, and print its metrics."""
    out = StoragePath.at(options.folder)
    record = published_run(out)
    evaluators = {"suggest": _evaluate_names, "tag": _evaluate_tags, "place": _evaluate_placements}
    if record.command not in evaluators:
        raise InputError(f"{out} is a run of `sortal {record.command}`, and only suggest, tag and place have gold")
    evaluation = evaluators[record.command](record, out, options)
    if options.json:
        tags = asdict(evaluation.tags) if evaluation.tags else {}
        print(json.dumps(asdict(evaluation.coverage) | tags | evaluation.scores, indent=1, ensure_ascii=False))
    else:
        _print(evaluation)
    return evaluation


def _rows_with_gold(record: Run, out: StoragePath, column: str, ids: Collection[str]) -> tuple[list[Any], Coverage]:
    """Read the run's rows that have gold. A reject is a row with nothing but its id."""
    wanted = pa.array(list(ids), pa.string())

    def read(part: str) -> list[dict[str, Any]]:
        batches = batches_in(record.folder_of(part, out))
        batches = (batch for batch in batches if column in batch.column_names)
        return [row for batch in batches for row in batch.filter(pc.is_in(batch[column], wanted)).to_pylist()]

    rejects = [{column: row[column]} for row in read("rejects")]
    rows = read("results") + rejects
    if not rows:
        raise InputError(f"no `{column}` in the gold file is in the run at {out}")
    return rows, Coverage(len(rows), len(rejects), len(ids) - len({row[column] for row in rows}))


def _evaluate_names(record: Run, out: StoragePath, options: Options) -> Evaluation:
    from sortal.naming.methods import naming_method
    from sortal.naming.metrics import naming_metrics  # ROUGE is slow to import

    gold = read_gold_names(options.gold, options.set_columns, options.reading)
    rows, coverage = _rows_with_gold(record, out, "set", gold)

    def metrics_of(chosen: list[Any]) -> dict[str, float]:
        names = [[suggestion["name"] for suggestion in row.get("suggestions", ())] for row in chosen]
        return naming_metrics([gold[row["set"]] for row in chosen], names)

    scores = metrics_of(rows)
    if naming_method(record.settings.method or "").scores_are_calibrated:
        surest = sorted(rows, key=lambda row: -row["suggestions"][0]["score"] if row.get("suggestions") else 0)
        scores[_CONFIDENT_FIFTH] = metrics_of(surest[: max(1, len(rows) // 5)])["exact@1"]
    return Evaluation(coverage, scores)


def _evaluate_placements(record: Run, out: StoragePath, options: Options) -> Evaluation:
    from sortal.placing.folder import read_model  # SciPy is slow to import

    columns = ItemColumns(options.review_columns.id, options.set_columns.title, "", options.set_columns.categories)
    column, gold = read_gold_categories(options.gold, columns, options.reading)
    rows, coverage = _rows_with_gold(record, out, column, gold)
    golds, suggestions = [gold[row[column]] for row in rows], [row.get("suggestions", ()) for row in rows]
    return Evaluation(coverage, placement_metrics(golds, suggestions, read_model(out).corpus.hierarchy.held_names))


def _evaluate_tags(record: Run, out: StoragePath, options: Options) -> Evaluation:
    aspects = record.aspects or []
    gold, unlabelled = read_labelled_rows(options.gold, aspects, options.review_columns, options.reading)
    if not gold:
        raise InputError(f"{StoragePath.at(options.gold)} holds no labelled row")
    if unlabelled:
        say(f"Skipped {unlabelled:,} gold rows that are not labelled.")
    join = _join_by_id if all(row.given_id for row in gold) else _join_by_text
    rows, joined_gold, coverage = join(record, out, gold)
    examples, scores = [row.example for row in joined_gold], {}
    if has_single_labels([gold_labels(example, aspects) for example in examples]):
        scores["top_macro_f1"] = review_metrics(examples, rows, aspects, score_top=True).macro_f1
    return Evaluation(coverage, scores, review_metrics(examples, rows, aspects))


def _join_by_id(record: Run, out: StoragePath, gold: Sequence[LabelledRow]) -> _Joined:
    by_id: dict[str, LabelledRow] = {}
    for row in gold:
        earlier = by_id.setdefault(row.given_id, row).example
        has_other_labels = set(earlier.labels) != set(row.example.labels)
        if has_other_labels or earlier.sentiment != row.example.sentiment:
            what = "labels" if has_other_labels else "sentiment"
            raise InputError(
                f"{row.place}: the id {row.given_id!r} has other {what} in an earlier row. Keep one of them, or join "
                "by text with --id-column ''"
            )
    rows, coverage = _rows_with_gold(record, out, "id", by_id)
    if "sentiment" in record.keep:  # the user's own column, in a run from before there was sentiment
        rows = [row | {"sentiment": None} for row in rows]
    return _Joined(rows, [by_id[row["id"]] for row in rows], coverage)


def _join_by_text(record: Run, out: StoragePath, gold: Sequence[LabelledRow]) -> _Joined:
    """Find each gold text's tags in the run's cache, whose keys are the hashes of the texts."""
    keys = [digest(row.saved_text) for row in gold]
    cache, wanted = shards.listed(record.folder_of("results", out).parent / "cache"), pa.array(keys, pa.binary(16))
    if damaged := next((shard.file for shard in cache if not shard.is_sound()), None):
        raise InputError(f"{damaged} is damaged: run `sortal tag` again")
    columns = _cached_columns(cache)
    tables = (shards.read(cache, bucket, columns) for bucket in shards.buckets(cache))
    tags = {row["key"]: row for table in tables for row in table.filter(pc.is_in(table["key"], wanted)).to_pylist()}
    found = [(tags[key], row) for key, row in zip(keys, gold) if key in tags]
    if not found:
        raise InputError(f"some gold rows have no id, and no gold text is in the run at {out}: give --id-column")
    rejected = sum(bool(row["reason"]) for row, _ in found)
    rows: list[dict[str, Any]] = [{} if row["reason"] else row for row, _ in found]
    return _Joined(rows, [row for _, row in found], Coverage(len(found), rejected, len(gold) - len(found)))


def _cached_columns(cache: Sequence[shards.Shard]) -> pa.Schema:
    """Choose the columns to read from a cache. One from before there was sentiment lacks that column."""
    stored = cache[0].file.open_parquet().schema_arrow.names if cache else []
    scored = [field for field in tags_schema([]) if field.name in _SCORED_COLUMNS and field.name in stored]
    return pa.schema([("key", pa.binary(16)), *scored])


def _print(evaluation: Evaluation) -> None:
    coverage, scores, tags = evaluation.coverage, evaluation.scores, evaluation.tags
    print(
        f"{coverage.evaluated:,} evaluated, of which {coverage.rejected:,} were rejects and count as wrong; "
        f"{coverage.not_in_run:,} gold rows are not in the run.\n"
    )
    if "precision@1" in scores:
        print_table(["metric", "percent"], [[name.replace("_", " "), score] for name, score in scores.items()])
        return
    if tags is None:
        metrics = [name.removesuffix("@5") for name in scores if name.endswith("@5")]
        print_table(
            ["metric", "at 1", "best of 5"], [[name, scores[f"{name}@1"], scores[f"{name}@5"]] for name in metrics]
        )
        if _CONFIDENT_FIFTH in scores:
            print(f"\nExact at 1 in the most confident fifth: {scores[_CONFIDENT_FIFTH]:.1f}")
        return
    print(f"macro-F1 {tags.macro_f1:.1f}, micro-F1 {tags.micro_f1:.1f}")
    if tags.macro_f1_without_catch_all != tags.macro_f1:
        print(f"macro-F1 without the catch-all {tags.macro_f1_without_catch_all:.1f}")
    if scores:
        print(f"macro-F1 of `top` alone {scores['top_macro_f1']:.1f}")
    if tags.sentiment_accuracy is not None:
        print(f"sentiment accuracy {tags.sentiment_accuracy:.1f}, over {tags.sentiment_labels:,} right labels")
    if tags.joint_macro_f1 is not None:
        print(f"aspect and sentiment jointly: macro-F1 {tags.joint_macro_f1:.1f}, micro-F1 {tags.joint_micro_f1:.1f}")
    print()
    rows = [[name, *astuple(metrics)] for name, metrics in tags.aspects.items()]
    print_table(["aspect", "precision", "recall", "F1", "gold"], rows)
    if tags.confusions:
        print()
        print_table(["missed", "said instead", "reviews"], list(map(astuple, tags.confusions)))
