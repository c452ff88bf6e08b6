"""Runs of `tag` with made-up results, so that reports and exports can be tried at any size with no model."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from sortal.aspects.definitions import Aspect
from sortal.jobs.bulk.parts import write_part
from sortal.jobs.runs.record import Counts, Run, RunSettings, write_run
from sortal.models.references import ModelVersion
from sortal.schemas import tags_schema
from sortal.storage import StoragePath

ABSENT, COMPLAINT, PRAISE = range(3)
_TOPICS = [
    "noise",
    "staff",
    "breakfast",
    "price",
    "cleanliness",
    "location",
    "parking",
    "wifi",
    "pool",
    "air conditioning",
]


def aspects_named(count: int) -> list[Aspect]:
    """Give this many aspects, and then a catch-all."""
    names = [*_TOPICS, *(f"topic {number}" for number in range(len(_TOPICS), count))][:count]
    return [*map(Aspect, names), Aspect("general", catch_all=True)]


def draw_opinions(rng: np.random.Generator, complaint_rates: np.ndarray, praise_rate: float = 0.1) -> np.ndarray:
    """Draw each review's opinion of each aspect from chances of (reviews, aspects), and add the catch-all's."""
    draws = rng.random(complaint_rates.shape)
    opinions = np.where(draws < complaint_rates, COMPLAINT, np.where(draws > 1 - praise_rate, PRAISE, ABSENT))
    return np.c_[opinions, np.where(opinions.any(1), ABSENT, PRAISE)]


def results_table(
    aspects: Sequence[Aspect],
    opinions: np.ndarray,
    kept: Mapping[str, Sequence[str]],
    first_id: int = 0,
    has_sentiment: bool = True,
    ending: str = ".",
) -> pa.Table:
    """Make results from opinions of (reviews, aspects). Every quoted sentence has this `ending`."""
    names, (reviews, labels) = [aspect.name for aspect in aspects], np.nonzero(opinions)
    offsets = pa.array(np.r_[0, np.cumsum((opinions > 0).sum(1))], pa.int32())
    label_names, feelings = pa.array(names).take(labels), opinions[reviews, labels]
    sentences = [
        f"On stay {first_id + review} the {names[label]} was {'awful' if feeling == COMPLAINT else 'lovely'}{ending}"
        for review, label, feeling in zip(reviews.tolist(), labels.tolist(), feelings.tolist())
    ]
    sentiment = pa.MapArray.from_arrays(offsets, label_names, pa.array(["", "negative", "positive"]).take(feelings))
    schema = tags_schema(names)
    tags = {
        "labels": pa.ListArray.from_arrays(offsets, label_names),
        "top": pa.array(names).take((opinions > 0).argmax(1)),
        "scores": pa.StructArray.from_arrays(list(np.where(opinions > 0, 0.9, 0.1).T), names),
        "evidence": pa.MapArray.from_arrays(offsets, label_names, pa.array(sentences, pa.string())),
        "sentiment": sentiment if has_sentiment else pa.nulls(len(opinions), schema.field("sentiment").type),
    }
    ids = [f"r{first_id + row}" for row in range(len(opinions))]
    return pa.table({"id": ids, **tags, **{name: pa.array(cells, pa.string()) for name, cells in kept.items()}})


def publish(folder: Path, aspects: Sequence[Aspect], parts: Iterable[pa.Table]) -> Run:
    """Write tables of results as a published run, with no report."""
    out, rows, label_counts = StoragePath.at(folder), 0, dict.fromkeys((aspect.name for aspect in aspects), 0)
    for index, table in enumerate(parts):
        write_part(table, out / "generations/1/results", index)
        rows += len(table)
        for entry in table["labels"].combine_chunks().flatten().value_counts().to_pylist():
            label_counts[entry["values"]] += entry["counts"]
    write_part(pa.table({"reason": pa.array([], pa.string())}), out / "generations/1/rejects")
    run = Run(
        command="tag",
        finished="2026-01-05T09:00:00+00:00",
        generations=["1"],
        counts=Counts(input=rows, results=rows),
        seconds={},
        models={"tagger": ModelVersion("generated", "1")},
        settings=RunSettings(1),
        results="generations/1/results",
        rejects="generations/1/rejects",
        keep=table.column_names[6:],
        aspects=list(aspects),
        label_counts=label_counts,
    )
    write_run(run, out / "run.json")
    return run
