"""The report's part on tags: shares, shares by kept columns, changes, and sample reviews."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...actors.schemas import NAMES, REVIEWS
from ...storage import Place
from ...text import clean
from ..bulk import shards
from ..bulk.staging import Staged
from ..bulk.worker import KEYED
from .findings import Findings

GROUPS = 40  # values of a kept column that are shown
_NUMBER = r"^[+-]?\d{1,15}(\.\d+)?$"
_CONTEXT = 160  # characters on each side of the evidence


def survey_tags(findings: Findings) -> dict[str, Any]:
    """Also notes each aspect's count, for the next report to compare with, and keeps a sample for `discover`."""
    run, previous = findings.run, findings.attempt.previous
    names, total = [aspect["name"] for aspect in run["aspects"]], run["counts"]["results"]
    common = _common_values(findings, run["keep"])
    sums = sum(findings.over(findings.results, _sums, names, common), _Sums())
    run["label_counts"] = dict(zip(names, sums["all"][1:].astype(int).tolist()))
    generation = findings.attempt.generation
    run["sample"] = (generation / "sample.parquet").relative_to(findings.attempt.out)
    [samples] = findings.tasks.map(_samples, [(findings.staged, generation, findings.cached, run["aspects"])])
    numeric = [name for name in common if sums["numbers", name][0] >= 0.9 * sums["filled", name][0] > 0]
    aspects = []
    for i, name in enumerate(names, 1):
        share, earlier = sums["all"][i] / total, previous.get("label_counts", {}).get(name)
        means = [sums["sum", c][i] / sums["numbers", c][i] if sums["numbers", c][i] else None for c in numeric]
        change = None if earlier is None else share - earlier / previous["counts"]["results"]
        own = {"name": name, "count": int(sums["all"][i]), "share": share, "change": change, "means": means}
        aspects.append({**own, **samples[name], "words": run["words"].get(name, [])})
    groups = {
        column: [
            (value, int(sums[column, value, 0][0]), sums[column, value, 0][1:] / sums[column, value, 0][0])
            for value in values
        ]
        for column, values in common.items()
    }
    retagged = bool(previous) and previous["models"]["tagger"]["revision"] != run["models"]["tagger"]["revision"]
    return {"aspects": aspects, "numeric": numeric, "groups": groups, "previous": previous, "retagged": retagged}


class _Sums(dict[Any, np.ndarray]):
    """Each entry is a sum over all reviews, then over each aspect's."""

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums({key: np.add(self.get(key, 0), other.get(key, 0)) for key in {*self, *other}})


def _grouped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Dates count by month."""
    return pc.utf8_slice_codeunits(pc.replace_substring_regex(column, r"^(\d{4}-\d\d)-\d\d([ T].*)?$", r"\1"), 0, 80)


def _common_values(findings: Findings, columns: Sequence[str]) -> dict[str, list[str]]:
    parts = findings.over(findings.results, _value_counts, columns) if columns else []
    totals = {column: sum((part[column] for part in parts), Counter[str]()) for column in columns}
    return {column: sorted(value for value, _ in counts.most_common(GROUPS)) for column, counts in totals.items()}


def _value_counts(file: Place, columns: Sequence[str]) -> dict[str, Counter[str]]:
    table, found = shards.open_parquet(file).read(list(columns)), {}
    for column in columns:
        counted = pa.Table.from_struct_array(pc.value_counts(_grouped(table[column])))
        top = counted.sort_by([("counts", "descending")]).slice(0, 10 * GROUPS).to_pydict()
        found[column] = Counter(dict(zip(top["values"], top["counts"])))
    return found


def _marks(labels: pa.ChunkedArray, names: Sequence[str]) -> np.ndarray:
    """For each review, a 1 and then whether it has each aspect."""
    lists = labels.combine_chunks()
    marks = np.zeros((len(lists), 1 + len(names)))
    marks[:, 0] = 1
    marks[pc.list_parent_indices(lists).to_numpy(), 1 + pc.index_in(lists.flatten(), pa.array(names)).to_numpy()] = 1
    return marks


def _sums(file: Place, names: Sequence[str], common: dict[str, list[str]]) -> _Sums:
    table = shards.open_parquet(file).read(["labels", *common])
    marks = _marks(table["labels"], names)
    sums = _Sums({"all": marks.sum(0)})
    for column, values in common.items():
        cells = table[column]
        is_number = pc.match_substring_regex(cells, _NUMBER)
        sums["filled", column] = pc.not_equal(cells, "").to_numpy() @ marks
        sums["numbers", column] = is_number.to_numpy() @ marks
        sums["sum", column] = pc.if_else(is_number, cells, "0").cast(pa.float64()).to_numpy() @ marks
        group = pc.index_in(_grouped(cells), pa.array(values, pa.string())).fill_null(-1).to_numpy()
        sums.update({(column, value, 0): marks[group == i].sum(0) for i, value in enumerate(values)})
    return sums


def _samples(
    staged: Staged, generation: Place, schema: pa.Schema, aspects: Sequence[dict[str, Any]]
) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """For each aspect, reviews near the middle of its scores, and those that only just have it."""
    names, real = [one["name"] for one in aspects], {one["name"] for one in aspects if not one["catch_all"]}
    span = shards.buckets(staged.shards)[0]  # slots are hashes, so any one bucket is a fair sample
    tags = shards.read(shards.listed(generation / "cache"), span, schema)
    tags = tags.filter(tags["reason"].is_null()).slice(0, 10_000)
    texts = shards.look_up(tags["key"], staged.readable(span, pa.schema([*KEYED, *REVIEWS])))["text"]
    evidence = [[sentence for name, sentence in own if name in real] for own in tags["evidence"].to_pylist()]
    shards.to_parquet(pa.table({"text": texts, "evidence": pa.array(evidence, NAMES)}), generation / "sample.parquet")
    marks, found = _marks(tags["labels"], names), {}

    def shown(row: int, name: str) -> dict[str, Any]:
        sentence = dict(tags["evidence"][row].as_py())[name]
        before, _, after = clean(texts[row].as_py()).partition(sentence)
        before, after = (
            "…" * (len(before) > _CONTEXT) + before[-_CONTEXT:],
            after[:_CONTEXT] + "…" * (len(after) > _CONTEXT),
        )
        return {"before": before, "evidence": sentence, "after": after, "score": tags["scores"][row][name].as_py()}

    for i, name in enumerate(names, 1):
        rows = np.flatnonzero(marks[:, i])
        rows = rows[np.argsort(pc.struct_field(tags["scores"], [i - 1]).to_numpy()[rows])].tolist()
        typical = rows[min(2 * len(rows) // 3, max(0, len(rows) - 3)) :][:3]
        borderline = [row for row in rows[:3] if row not in typical]
        found[name] = {"typical": [shown(r, name) for r in typical], "borderline": [shown(r, name) for r in borderline]}
    return found
