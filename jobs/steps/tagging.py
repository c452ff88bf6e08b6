"""Tagging reviews on the bulk path, and what a run keeps besides each review's tags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sortal.actors.scorer import ScorerActor
from sortal.aspects.definitions import Aspect
from sortal.aspects.methods import tagging_method
from sortal.aspects.state import TaggerState
from sortal.models.compute import Compute
from sortal.schemas import NAMES, TEXT, tags_schema
from sortal.storage import StoragePath

from ..bulk import shards
from ..bulk.staging import Staged
from ..bulk.tasks import Runner
from ..bulk.worker import KEYED, Stage

ALGORITHM = 2  # raised whenever the same review, tagger and settings would give other labels
_SAMPLED_REVIEWS = 10_000


def scorer_stage(tagger: TaggerState, compute: Compute, batch_tokens: int | None) -> Stage:
    workload = tagging_method(tagger.settings.method).workload(compute)
    return Stage(
        "scorer", partial(ScorerActor, tagger, compute, batch_tokens), tags_schema(tagger.aspect_names), workload
    )


def count_labels(runner: Runner, results: StoragePath, aspect_names: Sequence[str]) -> dict[str, int]:
    """Count the reviews that have each aspect."""
    counts = sum(runner.map(_count_labels, [(file,) for file in results.files()]), Counter[str]())
    return {name: counts[name] for name in aspect_names}


def write_sample(
    staged: Staged, cache: StoragePath, stage: Stage, aspects: Sequence[Aspect], file: StoragePath
) -> None:
    """Keep some reviews with their text, for the report's quotes and for `discover`.

    `evidence` lists the sentences that a real aspect caught, and `sentences` has every label's.
    """
    bucket = shards.buckets(staged.shards)[0]  # slots are hashes, so any one bucket is a fair sample
    tags = shards.read(shards.listed(cache), bucket, stage.stored)
    tags = tags.filter(tags["reason"].is_null()).slice(0, _SAMPLED_REVIEWS)
    texts = shards.look_up(tags["key"], staged.readable(bucket, pa.schema([*KEYED, *TEXT])))["text"]
    real = {aspect.name for aspect in aspects if not aspect.catch_all}
    caught = [[sentence for label, sentence in pairs if label in real] for pairs in tags["evidence"].to_pylist()]
    columns = {"text": texts, "evidence": pa.array(caught, NAMES), "sentences": tags["evidence"]}
    file.write_parquet(pa.table({**columns, "labels": tags["labels"], "scores": tags["scores"]}))


def _count_labels(file: StoragePath) -> Counter[str]:
    counted = pc.value_counts(pc.list_flatten(file.open_parquet().read(["labels"])["labels"]))
    return Counter({entry["values"]: entry["counts"] for entry in counted.to_pylist()})
