"""The sentences that the page quotes: as many as it has room for, spread so that each filter finds some."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.storage import StoragePath

from .coded_reviews import PERIOD, Coding
from .result_files import ResultFiles

_ROOM = 1_200_000  # bytes on the page
_BYTES_AROUND_A_QUOTE = 60
_LONGEST_QUOTE, _LONGEST_CELL = 300, 60  # characters
_CLEAR_SCORE, _CLEAR_LENGTH = 0.8, 20
_MOST_OF_A_KIND = 12  # for one aspect, sentiment and value
_LEAST_SURE = 3  # of each aspect
_COST_OF_KIND = np.array([1, 2, 6])  # complaints get room first, then praise, then the rest


class Quote(NamedTuple):
    aspect: int
    sentiment: str | None
    score: float
    text: str
    id: str
    day: str | None
    cells: list[str]  # of the columns that are shown beside it
    codes: list[int]  # by dimension


def choose_quotes(results: ResultFiles, coding: Coding, shown_columns: Sequence[str]) -> list[Quote]:
    """Choose quotes, the best first: those that clearly show their aspect, and among them the latest."""
    chosen = results.sum(partial(_quotes_in_file, coding, shown_columns), partial(_chosen_from_both, coding))
    return [
        Quote(
            row["aspect"],
            row["sentiment"],
            round(row["score"], 2),
            row["text"],
            row["id"],
            row["day"] and str(row["day"]),
            [row[f"cell {index}"] for index in range(len(shown_columns))],
            [row[f"code {index}"] for index in range(len(coding.sizes))],
        )
        for row in chosen.to_pylist()
    ]


def _quotes_in_file(coding: Coding, shown_columns: Sequence[str], file: StoragePath) -> pa.Table:
    reviews = coding.read(file, ["id", "evidence", "scores", *shown_columns])
    table, rows, aspects = reviews.table, reviews.review_of_label, reviews.aspect_of_label
    scores = np.zeros(len(rows))
    for aspect, of_aspect in enumerate(table["scores"].flatten()):
        scores[aspects == aspect] = of_aspect.to_numpy()[rows[aspects == aspect]]
    columns = {
        "aspect": aspects,
        "kind": np.where(coding.is_watched(reviews), 0, np.where(reviews.is_praise, 1, 2)),
        "sentiment": reviews.sentiment,
        "score": scores,
        "text": _shortened(coding.by_label(table["evidence"], rows, aspects).fill_null(""), _LONGEST_QUOTE),
        "id": _shortened(table["id"], _LONGEST_QUOTE).take(rows),
        "day": pa.array(reviews.days[rows], pa.date32(), from_pandas=True),
        **{
            f"cell {index}": _shortened(table[name], _LONGEST_CELL).take(rows)
            for index, name in enumerate(shown_columns)
        },
        **{f"code {index}": codes[rows] for index, codes in enumerate(reviews.codes.T)},
    }
    return _chosen(coding, pa.table(columns))


def _chosen_from_both(coding: Coding, first: pa.Table, second: pa.Table) -> pa.Table:
    return _chosen(coding, pa.concat_tables([first, second]))


def _chosen(coding: Coding, quotes: pa.Table) -> pa.Table:
    """Keep the quotes that fit the page, the best first.

    Each quote is ranked among those of its aspect and kind: of all reviews, of its period, and of each of its values.
    It costs more the lower it ranks and the less that value matters, and the cheapest are kept.
    """
    aspects, kinds, scores = (quotes[name].to_numpy() for name in ("aspect", "kind", "score"))
    codes = [quotes[f"code {index}"].to_numpy() for index in range(len(coding.sizes))]
    periods = len(coding.dates.periods.starts) if coding.dates else 1
    age = np.where(codes[PERIOD] < periods, periods - 1 - codes[PERIOD], periods)
    is_clear = (scores >= _CLEAR_SCORE) & (pc.utf8_length(quotes["text"]).to_numpy() >= _CLEAR_LENGTH)
    best_first = np.lexsort((-scores, age, ~is_clear))

    subjects = aspects.astype(np.int64) * len(_COST_OF_KIND) + kinds
    costs = np.full(len(quotes), np.inf)
    for places, weight in ((np.zeros_like(age), 0.1), *((places, 1) for places in (age, *codes[1:]))):
        ranks = _ranks(subjects * (places.max(initial=0) + 1) + places, best_first)
        cost = weight * (1 + ranks) * (1 + places) ** 0.25 * _COST_OF_KIND[kinds]
        costs = np.where(ranks < _MOST_OF_A_KIND, np.minimum(costs, cost), costs)
    costs[_ranks(aspects, np.argsort(scores, kind="stable")) < _LEAST_SURE] = 0.5

    texts = (quotes[field.name] for field in quotes.schema if pa.types.is_string(field.type))
    sizes = sum((pc.binary_length(text).fill_null(0).to_numpy() for text in texts), np.array(_BYTES_AROUND_A_QUOTE))
    cheapest_first = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
    is_kept = np.zeros(len(quotes), bool)
    is_kept[cheapest_first[np.cumsum(sizes[cheapest_first]) <= _ROOM]] = True
    return quotes.take(best_first[is_kept[best_first]])


def _ranks(groups: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Give each row's rank within its group, from 0, when the rows are taken in this order."""
    by_group = order[np.argsort(groups[order], kind="stable")]
    sorted_groups, ranks = groups[by_group], np.empty(len(groups), np.int64)
    ranks[by_group] = np.arange(len(groups)) - np.searchsorted(sorted_groups, sorted_groups)
    return ranks


def _shortened(texts: pa.Array | pa.ChunkedArray, most: int) -> pa.Array | pa.ChunkedArray:
    cut = pc.binary_join_element_wise(pc.utf8_slice_codeunits(texts, 0, most - 1), "…", "")
    return pc.if_else(pc.greater(pc.utf8_length(texts), most), cut, texts)
