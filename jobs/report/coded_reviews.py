"""One file of tag results as arrays of integers, which are quick to count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.aspects.definitions import Aspect
from sortal.storage import StoragePath

from .date_columns import read_days
from .kept_columns import DateColumn, FilterColumn

PERIOD = 0  # the first dimension; the filter columns follow it


@dataclass(frozen=True)
class CodedReviews:
    """A file's reviews, and their labels, of which a review has any number."""

    table: pa.Table
    days: np.ndarray  # (reviews,), NaT where there is none
    codes: np.ndarray  # (reviews, dimensions)
    review_of_label: np.ndarray  # (labels,)
    aspect_of_label: np.ndarray  # (labels,)
    sentiment: pa.Array  # (labels,), null where the tagger has none
    is_complaint: np.ndarray  # (labels,)
    is_praise: np.ndarray  # (labels,)


@dataclass(frozen=True)
class Coding:
    """The dimensions that reviews are counted by, and the aspects that are counted."""

    aspects: Sequence[Aspect]
    has_sentiment: bool
    dates: DateColumn | None
    filters: Sequence[FilterColumn]

    @property
    def sizes(self) -> list[int]:
        """The number of codes in each dimension."""
        periods = self.dates.periods.undated + 1 if self.dates else 1
        return [periods, *(len(column.values) + 1 for column in self.filters)]

    def read(self, file: StoragePath, also: Sequence[str] = ()) -> CodedReviews:
        """Read a file of results. Its table has the columns in `also` too."""
        needed = ["labels", *(column.name for column in (self.dates, *self.filters) if column), *also]
        table = file.open_parquet().read(list(dict.fromkeys(needed + ["sentiment"] * self.has_sentiment)))
        days, periods = np.full(len(table), "NaT", "datetime64[D]"), np.zeros(len(table), np.int64)
        if self.dates:
            days = read_days(self.dates.name, table[self.dates.name].combine_chunks(), self.dates.order)
            periods = self.dates.periods.codes(days)
        values = [column.codes(table[column.name].combine_chunks()) for column in self.filters]
        reviews, aspects = self._reviews_and_aspects(table["labels"].combine_chunks())
        sentiment = pa.nulls(len(reviews), pa.string())
        if self.has_sentiment:
            sentiment = self.by_label(table["sentiment"], reviews, aspects)
        return CodedReviews(
            table,
            days,
            np.column_stack([periods, *values]),
            reviews,
            aspects,
            sentiment,
            is_complaint=_is_among(sentiment, "negative", "mixed"),
            is_praise=_is_among(sentiment, "positive"),
        )

    def is_watched(self, reviews: CodedReviews) -> np.ndarray:
        """Mark the labels that rankings and trends are about: complaints, or with no sentiment every mention."""
        return reviews.is_complaint | (not self.has_sentiment)

    def by_label(self, maps: pa.ChunkedArray, reviews: np.ndarray, aspects: np.ndarray) -> pa.Array:
        """Look up each label in its review's map, such as that of `evidence`."""
        entry = pa.struct([pa.field("key", pa.string(), nullable=False), pa.field("value", pa.string())])
        entries = maps.combine_chunks().cast(pa.list_(entry))
        keys, values = entries.flatten().flatten()
        stored = pc.list_parent_indices(entries).to_numpy() * len(self.aspects) + self._aspect_codes(keys)
        return values.take(pc.index_in(pa.array(reviews * len(self.aspects) + aspects), pa.array(stored)))

    def _reviews_and_aspects(self, labels: pa.ListArray) -> tuple[np.ndarray, np.ndarray]:
        return pc.list_parent_indices(labels).to_numpy(), self._aspect_codes(labels.flatten())

    def _aspect_codes(self, names: pa.Array) -> np.ndarray:
        return pc.index_in(names, pa.array([aspect.name for aspect in self.aspects])).to_numpy()


def has_sentiment(files: Sequence[StoragePath]) -> bool:
    """Tell whether the tagger gave sentiment. One tagger gave all results, so the first review shows it."""
    for parquet in (file.open_parquet() for file in files):
        schema = parquet.schema_arrow
        if "sentiment" not in schema.names or not pa.types.is_map(schema.field("sentiment").type):
            return False
        if parquet.metadata.num_rows:
            return next(parquet.iter_batches(1, columns=["sentiment"]))["sentiment"].null_count == 0
    return False


def _is_among(words: pa.Array, *wanted: str) -> np.ndarray:
    return pc.is_in(words, pa.array(wanted)).to_numpy(zero_copy_only=False)
