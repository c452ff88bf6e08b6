"""Counts of reviews, complaints and praise by period and kept values. The page filters by adding up their cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sortal.storage import StoragePath

from .coded_reviews import PERIOD, CodedReviews, Coding
from .kept_columns import read_numbers
from .result_files import ResultFiles

# These bound the page's size, at about three bytes for a number.
_NUMBERS_FOR_COLUMNS = 750_000  # in the tables of one column each
_NUMBERS_FOR_COMBINATIONS = 250_000
_MOST_VALUES = 1_000  # of one column


class Counts(NamedTuple):
    """One cell's counts, or the sum of several. The page reads a cell's numbers in this order."""

    reviews: int
    complaining: int  # reviews with any complaint
    mentions: np.ndarray  # (aspects,), as are the next two
    complaints: np.ndarray
    praise: np.ndarray
    averaged: np.ndarray  # (averaged columns, 2, aspects): the mentions that have a number, and the sum of those

    def mean(self, column: int, aspect: int) -> float | None:
        count, total = self.averaged[column, :, aspect]
        return float(total / count) if count else None


@dataclass(frozen=True)
class CrossTable:
    """Has a cell for each combination of its dimensions' codes that any review has."""

    dimensions: tuple[int, ...]
    codes: np.ndarray  # (cells, dimensions)
    numbers: np.ndarray  # (cells, numbers), laid out as `Counts`

    def __add__(self, other: CrossTable) -> CrossTable:
        codes, cell_of_row = _distinct_rows(np.concatenate([self.codes, other.codes]))
        numbers = np.zeros((len(codes), self.numbers.shape[1]))
        np.add.at(numbers, cell_of_row, np.concatenate([self.numbers, other.numbers]))
        return CrossTable(self.dimensions, codes, numbers)


def within_size(coding: Coding, averaged: int, reviews: int) -> Coding:
    """Keep as many of each column's first values as the page has room for. Short columns leave room to long ones."""
    cells = _NUMBERS_FOR_COLUMNS // _cell_size(coding, averaged)
    room, filters = cells // coding.sizes[PERIOD], list(coding.filters)
    for done, index in enumerate(sorted(range(len(filters)), key=lambda index: len(filters[index].values))):
        most = _MOST_VALUES if reviews <= cells else min(_MOST_VALUES, max(1, room // (len(filters) - done)))
        filters[index] = replace(filters[index], values=filters[index].values[:most])
        room -= len(filters[index].values)
    return replace(coding, filters=filters)


def count_cross_tables(results: ResultFiles, coding: Coding, averaged: Sequence[str], reviews: int) -> list[CrossTable]:
    """Count one table of all dimensions if it fits the page, and else one for each column and for some pairs."""
    plan = _dimensions_to_count(coding.sizes, _cell_size(coding, len(averaged)), reviews)
    return results.sum(partial(_count_file, coding, averaged, plan), _add_tables)


def counts_by(tables: Sequence[CrossTable], dimension: int, aspects: int) -> dict[int, Counts]:
    """Give the counts of each of a dimension's codes that any review has."""
    table = next(table for table in tables if dimension in table.dimensions)
    codes = table.codes[:, table.dimensions.index(dimension)]
    return {int(code): _counts(table.numbers[codes == code].sum(0), aspects) for code in np.unique(codes)}


def total_counts(tables: Sequence[CrossTable], aspects: int) -> Counts:
    return _counts(tables[0].numbers.sum(0), aspects)


def _counts(numbers: np.ndarray, aspects: int) -> Counts:
    by_aspect = numbers[2:].reshape(-1, aspects)
    mentions, complaints, praise = by_aspect[:3].astype(int)
    return Counts(int(numbers[0]), int(numbers[1]), mentions, complaints, praise, by_aspect[3:].reshape(-1, 2, aspects))


def _cell_size(coding: Coding, averaged: int) -> int:
    return 2 + (3 + 2 * averaged) * len(coding.aspects)


def _dimensions_to_count(sizes: Sequence[int], cell_size: int, reviews: int) -> list[tuple[int, ...]]:
    def most_numbers(dimensions: tuple[int, ...]) -> int:
        return cell_size * min(reviews, math.prod(sizes[dimension] for dimension in dimensions))

    everything = tuple(range(len(sizes)))
    if len(sizes) <= 2 or most_numbers(everything) <= _NUMBERS_FOR_COLUMNS + _NUMBERS_FOR_COMBINATIONS:
        return [everything]
    plan: list[tuple[int, ...]] = [(PERIOD, column) for column in everything[1:]]
    pairs = sorted(combinations(everything[1:], 2), key=most_numbers)
    room = _NUMBERS_FOR_COMBINATIONS
    for dimensions in (*pairs, *((PERIOD, *pair) for pair in pairs)):
        if most_numbers(dimensions) <= room:
            plan.append(dimensions)
            room -= most_numbers(dimensions)
    return plan


def _count_file(
    coding: Coding, averaged: Sequence[str], plan: Sequence[tuple[int, ...]], file: StoragePath
) -> list[CrossTable]:
    reviews = coding.read(file, averaged)
    weights = [np.ones(len(reviews.review_of_label)), reviews.is_complaint, reviews.is_praise]  # each (labels,)
    for name in averaged:
        numbers = read_numbers(reviews.table[name].combine_chunks())[reviews.review_of_label]
        weights += [np.isfinite(numbers), np.nan_to_num(numbers)]
    return [_cross_table(reviews, dimensions, weights, len(coding.aspects)) for dimensions in plan]


def _cross_table(
    reviews: CodedReviews, dimensions: tuple[int, ...], weights: Sequence[np.ndarray], aspects: int
) -> CrossTable:
    codes, cell_of_review = _distinct_rows(reviews.codes[:, dimensions])
    cells, complaining = len(codes), np.zeros(len(cell_of_review), bool)
    complaining[reviews.review_of_label[reviews.is_complaint]] = True
    places = cell_of_review[reviews.review_of_label] * aspects + reviews.aspect_of_label  # (labels,)
    numbers = [
        np.bincount(cell_of_review, minlength=cells),
        np.bincount(cell_of_review[complaining], minlength=cells),
        *(np.bincount(places, weight, cells * aspects).reshape(cells, aspects) for weight in weights),
    ]
    return CrossTable(dimensions, codes, np.column_stack(numbers).astype(float))


def _distinct_rows(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the distinct rows, and each row's index among them. `np.unique` by rows is many times slower."""
    first_rows, indexes = np.zeros(0, np.int64), np.zeros(len(codes), np.int64)
    for column in codes.T:
        combined = indexes * (column.max(initial=0) + 1) + column
        _, first_rows, indexes = np.unique(combined, return_index=True, return_inverse=True)
    return codes[first_rows], indexes


def _add_tables(first: list[CrossTable], second: list[CrossTable]) -> list[CrossTable]:
    return [one + other for one, other in zip(first, second)]
