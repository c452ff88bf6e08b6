"""The report on tags: each aspect's share, its change since the last run, its sentiment, kept columns and quotes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.language.cleaning import clean
from sortal.storage import StoragePath

from ..bulk.tasks import Runner
from ..runs.record import Run
from .kept_columns import label_marks, sum_kept_columns
from .page import render
from .rejects import rows_without_results

_CONTEXT = 160  # characters on each side of the evidence
_QUOTES = 3  # of each kind


@dataclass(frozen=True)
class Quote:
    before: str
    evidence: str
    after: str
    score: float
    sentiment: str | None


class Quotes(NamedTuple):
    typical: list[Quote]  # from two thirds of the way up the aspect's scores
    borderline: list[Quote]  # that only just have it


@dataclass(frozen=True)
class AspectRow:
    name: str
    count: int
    share: float
    change: float | None  # in share, since the last run
    complaints: int  # reviews that are negative or mixed about it
    praise: int
    means: list[float | None]  # of the numeric kept columns
    words: list[str]
    quotes: Quotes


def tags_report(run: Run, previous: Run | None, out: StoragePath, runner: Runner) -> str:
    counts, names = run.label_counts or {}, list(run.label_counts or {})
    columns = sum_kept_columns(run.folder_of("results", out), run.keep, names, runner)
    numeric = {name: sums for name, sums in columns.items() if sums.is_numeric}
    quotes = runner.call(_quotes_by_aspect, run.folder_of("sample", out), names)
    files = [(file,) for file in run.folder_of("results", out).files()]
    opinions = sum(runner.map(_count_opinions, files), Counter[tuple[str, str]]())
    earlier_counts = previous.label_counts or {} if previous else {}
    aspects = []
    for index, name in enumerate(names):
        share, change = counts[name] / run.counts.results, None
        if previous and name in earlier_counts:
            change = share - earlier_counts[name] / previous.counts.results
        aspects.append(
            AspectRow(
                name,
                counts[name],
                share,
                change,
                complaints=opinions[name, "negative"] + opinions[name, "mixed"],
                praise=opinions[name, "positive"],
                means=[sums.mean(index) for sums in numeric.values()],
                words=(run.words or {}).get(name, []),
                quotes=quotes[index],
            )
        )
    return render(
        "tag",
        run,
        aspects=aspects,
        has_sentiment=bool(opinions),
        numeric=list(numeric),
        groups={name: sums.shares() for name, sums in columns.items()},
        previous=previous,
        retagged=previous and previous.models["tagger"].revision != run.models["tagger"].revision,
        without_results=rows_without_results(run, out, runner),
    )


def _count_opinions(file: StoragePath) -> Counter[tuple[str, str]]:
    """Count the reviews in a file of results, by label and sentiment."""
    pair = pa.struct([pa.field("key", pa.string(), nullable=False), pa.field("value", pa.string())])
    pairs = pc.list_flatten(file.open_parquet().read(["sentiment"])["sentiment"].cast(pa.list_(pair)))
    counted = (
        pa.Table.from_struct_array(pairs).group_by(["key", "value"], use_threads=False).aggregate([([], "count_all")])
    )
    return Counter({(row["key"], row["value"]): row["count_all"] for row in counted.to_pylist()})


def _quotes_by_aspect(sample_file: StoragePath, names: Sequence[str]) -> list[Quotes]:
    sample, found = sample_file.open_parquet().read(), []
    marks = label_marks(sample["labels"], names)
    for index, name in enumerate(names):
        rows = np.flatnonzero(marks[:, index])
        rising = rows[np.argsort(pc.struct_field(sample["scores"], [index]).to_numpy()[rows])].tolist()
        typical = rising[min(2 * len(rising) // 3, max(0, len(rising) - _QUOTES)) :][:_QUOTES]
        borderline = [row for row in rising[:_QUOTES] if row not in typical]
        found.append(Quotes(*([_quote(sample, row, name) for row in chosen] for chosen in (typical, borderline))))
    return found


def _quote(sample: pa.Table, row: int, label: str) -> Quote:
    sentence = dict(sample["sentences"][row].as_py())[label]
    before, _, after = clean(sample["text"][row].as_py()).partition(sentence)
    before = before if len(before) <= _CONTEXT else "…" + before[-_CONTEXT:]
    after = after if len(after) <= _CONTEXT else after[:_CONTEXT] + "…"
    sentiment = dict(sample["sentiment"][row].as_py() or ()).get(label)
    return Quote(before, sentence, after, sample["scores"][row][label].as_py(), sentiment)
