"""Each aspect's share by the values of a kept column, and its mean of a numeric one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.storage import StoragePath

from ..bulk.tasks import Runner

_SHOWN_VALUES = 40  # of each column
_NUMBER = r"^[+-]?\d{1,15}(\.\d+)?$"


class ValueShares(NamedTuple):
    value: str
    reviews: int
    shares: np.ndarray  # (aspects,)


@dataclass(frozen=True)
class ColumnSums:
    """Sums over one kept column. The last axis of each holds all reviews, and then those with each aspect."""

    values: list[str]  # the commonest
    by_value: np.ndarray  # reviews: (values, 1 + aspects)
    filled: np.ndarray  # reviews whose cell is not blank
    numeric: np.ndarray  # reviews whose cell is a number
    total: np.ndarray  # of those numbers

    def __add__(self, other: ColumnSums) -> ColumnSums:
        sums = (getattr(self, name) + getattr(other, name) for name in ("by_value", "filled", "numeric", "total"))
        return ColumnSums(self.values, *sums)

    @property
    def is_numeric(self) -> bool:
        return bool(self.numeric[0] >= 0.9 * self.filled[0] > 0)

    def mean(self, aspect: int) -> float | None:
        return self.total[1 + aspect] / self.numeric[1 + aspect] if self.numeric[1 + aspect] else None

    def shares(self) -> list[ValueShares]:
        return [ValueShares(value, int(sums[0]), sums[1:] / sums[0]) for value, sums in zip(self.values, self.by_value)]


def sum_kept_columns(
    results: StoragePath, columns: Sequence[str], aspect_names: Sequence[str], runner: Runner
) -> dict[str, ColumnSums]:
    if not columns:
        return {}
    files = results.files()
    counted = runner.map(_count_values, [(file, columns) for file in files])
    totals = {column: sum((of_file[column] for of_file in counted), Counter[str]()) for column in columns}
    common = {column: sorted(value for value, _ in totals[column].most_common(_SHOWN_VALUES)) for column in columns}
    summed = runner.map(_sum_file, [(file, aspect_names, common) for file in files])
    return {column: reduce(ColumnSums.__add__, (of_file[column] for of_file in summed)) for column in columns}


def label_marks(labels: pa.ChunkedArray, aspect_names: Sequence[str]) -> np.ndarray:
    """Mark each review's aspects with a 1: (reviews, aspects)."""
    lists = labels.combine_chunks()
    marks = np.zeros((len(lists), len(aspect_names)))
    marks[pc.list_parent_indices(lists).to_numpy(), pc.index_in(lists.flatten(), pa.array(aspect_names)).to_numpy()] = 1
    return marks


def _grouped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Give the value that each cell counts under. Dates count by month."""
    return pc.utf8_slice_codeunits(pc.replace_substring_regex(cells, r"^(\d{4}-\d\d)-\d\d([ T].*)?$", r"\1"), 0, 80)


def _count_values(file: StoragePath, columns: Sequence[str]) -> dict[str, Counter[str]]:
    table, found = file.open_parquet().read(list(columns)), {}
    for column in columns:
        counted = pa.Table.from_struct_array(pc.value_counts(_grouped(table[column])))
        top = counted.sort_by([("counts", "descending")]).slice(0, 10 * _SHOWN_VALUES).to_pydict()
        found[column] = Counter(dict(zip(top["values"], top["counts"])))
    return found


def _sum_file(file: StoragePath, aspect_names: Sequence[str], common: Mapping[str, list[str]]) -> dict[str, ColumnSums]:
    table, found = file.open_parquet().read(["labels", *common]), {}
    marks = np.c_[np.ones(len(table)), label_marks(table["labels"], aspect_names)]  # (reviews, 1 + aspects)
    for column, values in common.items():
        cells = table[column]
        is_number = pc.match_substring_regex(cells, _NUMBER)
        value_of = pc.index_in(_grouped(cells), pa.array(values, pa.string())).fill_null(-1).to_numpy()
        found[column] = ColumnSums(
            values,
            by_value=np.array([marks[value_of == index].sum(0) for index in range(len(values))]),
            filled=pc.not_equal(cells, "").to_numpy() @ marks,
            numeric=is_number.to_numpy() @ marks,
            total=pc.if_else(is_number, cells, "0").cast(pa.float64()).to_numpy() @ marks,
        )
    return found
