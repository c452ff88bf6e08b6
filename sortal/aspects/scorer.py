"""From passages' scores to a review's labels, for either method."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..language.cleaning import clean, text_fault
from ..language.decoration import plain_letters, undecorated
from ..language.detection import foreign_language
from ..language.passages import typed_passages
from ..schemas import tags_schema
from .state import TaggerState


class Scorer(ABC):
    """A tagger with its model loaded."""

    state: TaggerState
    tuned_model: Any = None  # set if the model's weights are no longer those that the state names

    @abstractmethod
    def score(self, passages: Sequence[str]) -> np.ndarray:
        """Give numbers that rise with the evidence: (passages, classes). The first classes are the aspects."""

    @abstractmethod
    def pool(self, scores: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Judge reviews whose passages begin at `starts`: scores from 0 to 1, and presence, both (reviews, aspects)."""

    def tag(self, texts: Sequence[str]) -> pa.Table:
        """Give a row of `tags_schema` for each text. A text that cannot be scored has only its `reason`."""
        cleaned = [clean(text) for text in texts]
        reasons = [review_fault(text, self.state.languages) for text in cleaned]
        reviews = [typed_passages(text) for text, reason in zip(cleaned, reasons) if not reason]
        table = self._tag_passages(reviews) if reviews else tags_schema(self.state.aspect_names).empty_table()
        is_rejected = np.array([reason is not None for reason in reasons], bool)
        table = table.take(pa.array(np.cumsum(~is_rejected) - 1, mask=is_rejected))
        return table.set_column(table.num_columns - 1, "reason", pa.array(reasons, pa.string()))

    def _tag_passages(self, reviews: list[list[str]]) -> pa.Table:
        typed = [passage for review in reviews for passage in review]
        distinct = pa.array([undecorated(passage) for passage in typed]).dictionary_encode()
        scores = self.score(distinct.dictionary.to_pylist())[distinct.indices.to_numpy()]  # (passages, classes)
        starts = np.cumsum([0, *map(len, reviews[:-1])])
        pooled, present = self.pool(scores, starts)
        is_catch_all = np.array([aspect.catch_all for aspect in self.state.aspects])
        present[:, is_catch_all] = ~present[:, ~is_catch_all].any(1, keepdims=True)

        ranking = np.argsort(-(pooled + present), axis=1, kind="stable")  # labels first, and the best first
        review_of_label, rank_of_label = np.nonzero(np.take_along_axis(present, ranking, 1))
        labels = ranking[review_of_label, rank_of_label]
        evidence = pa.array(typed).take(_best_passages(scores, starts)[review_of_label, labels])
        offsets = pa.array(np.r_[0, np.cumsum(present.sum(1))], pa.int32())
        names = pa.array(self.state.aspect_names)
        columns = {
            "labels": pa.ListArray.from_arrays(offsets, names.take(labels)),
            "top": names.take(ranking[:, 0]),
            "scores": pa.StructArray.from_arrays(list(pooled.astype(float).round(4).T), self.state.aspect_names),
            "evidence": pa.MapArray.from_arrays(offsets, names.take(labels), evidence),
            "sentiment": pa.nulls(len(reviews), pa.map_(pa.string(), pa.string())),
            "reason": pa.nulls(len(reviews), pa.string()),
        }
        return pa.table(columns, schema=tags_schema(self.state.aspect_names))


def review_fault(text: str, languages: Sequence[str]) -> str | None:
    """Say why a model that knows these languages cannot score a cleaned review."""
    if fault := text_fault(text):
        return fault
    language = foreign_language(plain_letters(text), languages)
    return language and f"the text is in {language}, which the model does not know: give --model a multilingual one"


def _best_passages(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Find each review's first passage with the highest score: (reviews, classes)."""
    sizes = np.diff(starts, append=len(scores))
    highest = np.repeat(np.maximum.reduceat(scores, starts), sizes, axis=0)  # (passages, classes)
    rows = np.where(scores < highest, len(scores), np.arange(len(scores))[:, None])
    return np.minimum.reduceat(rows, starts)
