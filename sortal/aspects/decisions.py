"""From passages' scores to a review's labels, for either method."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa

from ..compute import Compute
from ..language import foreign_language
from ..text import MAX_TEXT, clean
from .passages import passages
from .saved import Fitted


class Scorer(Protocol):
    def score(self, passages: Sequence[str]) -> np.ndarray:
        """For each passage and aspect, a number that rises with the evidence."""

    def pool(self, scores: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each review, whose passages begin at `starts`: scores from 0 to 1, and which aspects are present."""


def load_scorer(fitted: Fitted, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> Scorer:
    if fitted.settings.method == "paper":
        from .masked import MaskedModel
        from .verbalizer import Verbalizer

        model = MaskedModel(fitted.model.fetch(), compute, threads, batch_tokens)
        return Verbalizer(model, fitted.weights, fitted.aspects, fitted.settings.template)
    from .encoder import Encoder
    from .student import Student

    return Student(Encoder(fitted.model, compute, threads, batch_tokens), fitted.weights, fitted.aspects)


def tags_schema(aspects: Sequence[str]) -> pa.Schema:
    return pa.schema(
        [
            ("labels", pa.list_(pa.string())),
            ("top", pa.string()),
            ("scores", pa.struct([(name, pa.float64()) for name in aspects])),
            ("evidence", pa.map_(pa.string(), pa.string())),
            ("reason", pa.string()),  # why the review has no result
        ]
    )


def text_fault(text: str) -> str | None:
    if len(text) > MAX_TEXT:
        return f"the text has over {MAX_TEXT:,} characters"
    return None if text else "the text is empty"


def _fault(text: str, languages: Sequence[str]) -> str | None:
    if fault := text_fault(text):
        return fault
    language = foreign_language(text, languages)
    return language and f"the text is in {language}, which the model does not know: give --model a multilingual one"


def decide(texts: Sequence[str], fitted: Fitted, scorer: Scorer) -> pa.Table:
    """One row for each text. Each distinct passage is scored once."""
    names = pa.array([aspect.name for aspect in fitted.aspects])
    schema = tags_schema(names.to_pylist())
    cleaned = [clean(text) for text in texts]
    reasons = [_fault(text, fitted.languages) for text in cleaned]
    split = [passages(text) for text, reason in zip(cleaned, reasons) if not reason]
    table = schema.empty_table()
    if split:
        flat = pa.array([one for own in split for one in own]).dictionary_encode()
        scores = scorer.score(flat.dictionary.to_pylist())[flat.indices.to_numpy()]
        starts = np.cumsum([0, *map(len, split[:-1])])
        pooled, present = scorer.pool(scores, starts)
        catch_all = np.array([aspect.catch_all for aspect in fitted.aspects])
        present[:, catch_all] = ~present[:, ~catch_all].any(1, keepdims=True)

        order = np.argsort(-(pooled + present), axis=1, kind="stable")  # labels first, and the best first
        reviews, ranks = np.nonzero(np.take_along_axis(present, order, 1))
        labels = order[reviews, ranks]
        offsets = pa.array(np.r_[0, np.cumsum(present.sum(1))], pa.int32())
        evidence = flat.dictionary_decode().take(_best_passages(scores, starts)[reviews, labels])
        columns = [
            pa.ListArray.from_arrays(offsets, names.take(labels)),
            names.take(order[:, 0]),
            pa.StructArray.from_arrays(list(pooled.astype(float).round(4).T), names.to_pylist()),
            pa.MapArray.from_arrays(offsets, names.take(labels), evidence),
            pa.nulls(len(split), pa.string()),
        ]
        table = pa.table(columns, schema=schema)
    refused = np.array([reason is not None for reason in reasons], bool)
    table = table.take(pa.array(np.cumsum(~refused) - 1, mask=refused))
    return table.set_column(len(schema) - 1, "reason", pa.array(reasons, pa.string()))


def _best_passages(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each review and aspect, the first passage with the highest score."""
    highest = np.repeat(np.maximum.reduceat(scores, starts), np.diff(starts, append=len(scores)), axis=0)
    return np.minimum.reduceat(np.where(scores < highest, len(scores), np.arange(len(scores))[:, None]), starts)
