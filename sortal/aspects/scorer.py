"""From passages' scores to a review's labels, for either method."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..language.cleaning import clean, text_fault
from ..language.decoration import plain_letters, undecorated
from ..language.detection import foreign_language, has_foreign_script
from ..language.passages import typed_passages
from ..schemas import tags_schema
from .definitions import SENTIMENTS
from .state import TaggerState

_SCORES_AT_ONCE = 200_000  # reviews times aspects, which bounds memory where there are hundreds of aspects


class Sentiments(NamedTuple):
    classes: np.ndarray  # (reviews, aspects), places in `SENTIMENTS`
    support: np.ndarray  # (passages, aspects), how well a passage shows both the aspect and that sentiment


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

    def sentiments(self, scores: np.ndarray, starts: np.ndarray) -> Sentiments | None:
        """Judge the same reviews' sentiment, if the tagger can."""
        return None

    def tag(self, texts: Sequence[str]) -> pa.Table:
        """Give a row of `tags_schema` for each text. A text that cannot be scored has only its `reason`."""
        step = _SCORES_AT_ONCE // len(self.state.aspects)
        return pa.concat_tables(self._tag(texts[start : start + step]) for start in range(0, len(texts) or 1, step))

    def _tag(self, texts: Sequence[str]) -> pa.Table:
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
        sentiments = self.sentiments(scores, starts)
        best = _best_passages(sentiments.support if sentiments else scores, starts)
        evidence = pa.array(typed).take(best[review_of_label, labels])
        offsets = pa.array(np.r_[0, np.cumsum(present.sum(1))], pa.int32())
        names = pa.array(self.state.aspect_names)
        sentiment = pa.nulls(len(reviews), pa.map_(pa.string(), pa.string()))
        if sentiments:
            words = pa.array(SENTIMENTS).take(sentiments.classes[review_of_label, labels])
            sentiment = pa.MapArray.from_arrays(offsets, names.take(labels), words)
        columns = {
            "labels": pa.ListArray.from_arrays(offsets, names.take(labels)),
            "top": names.take(ranking[:, 0]),
            "scores": pa.StructArray.from_arrays(list(pooled.astype(float).round(4).T), self.state.aspect_names),
            "evidence": pa.MapArray.from_arrays(offsets, names.take(labels), evidence),
            "sentiment": sentiment,
            "reason": pa.nulls(len(reviews), pa.string()),
        }
        return pa.table(columns, schema=tags_schema(self.state.aspect_names))


def review_fault(text: str, languages: Sequence[str]) -> str | None:
    """Say why a model that knows these languages cannot score a cleaned review."""
    return text_fault(text) or language_fault(text, languages)


def language_fault(text: str, languages: Sequence[str]) -> str | None:
    plain = plain_letters(text)
    foreign = foreign_language(plain, languages) or ("a script" if has_foreign_script(plain, languages) else None)
    if foreign is None:
        return None
    return f"the text is in {foreign}, which the model does not know: fit with --languages or --model for it"


def _best_passages(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Find each review's first passage with the highest score: (reviews, classes)."""
    sizes = np.diff(starts, append=len(scores))
    highest = np.repeat(np.maximum.reduceat(scores, starts), sizes, axis=0)  # (passages, classes)
    rows = np.where(scores < highest, len(scores), np.arange(len(scores))[:, None])
    return np.minimum.reduceat(rows, starts)
