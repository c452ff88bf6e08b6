"""Tagging reviews in this process, with no Ray."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass
from typing import Any

from ..compute import Compute
from ..errors import InputError
from ..models import ModelRef
from ..storage import Place
from ..tables import as_text
from .decisions import decide, load_scorer
from .definitions import Aspect, read_aspects, read_examples
from .fitting import Fit, Outcome, sample_of
from .saved import CARD, Fitted, find_tagger
from .settings import Settings

_AT_ONCE = 8192  # reviews


@dataclass(frozen=True)
class Tags:
    labels: list[str]  # best first, and perhaps none
    top: str | None  # the single best aspect
    scores: dict[str, float]
    evidence: dict[str, str]  # the sentence behind each label
    reason: str | None = None  # why the review was not tagged; the other fields are then empty

    def __repr__(self) -> str:
        found = ", ".join(f"{label} {self.scores[label]:.2f}" for label in self.labels)
        return f"<rejected: {self.reason}>" if self.reason else f"<{found or 'no aspect'}>"


class Tagger:
    """Marks which of the user's aspects each review talks about."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome = outcome

    @staticmethod
    def fit(
        aspects: Any,
        examples: Any = None,
        reviews: Any = (),
        *,
        device: str = "auto",
        precision: str = "auto",
        **settings: Any,
    ) -> Tagger:
        """`aspects` is a YAML file or a list. `examples` is a file or table with `text` and `labels`.

        `reviews` are unlabelled texts like those to be tagged, and make the default method better.
        `settings` are the fields of `sortal.aspects.settings.Settings`, such as `method` and `model`.
        """
        chosen, defined = Settings(**settings), read_aspects(aspects)
        labelled = [] if examples is None else read_examples(examples, [aspect.name for aspect in defined])[0]
        fit = Fit(defined, labelled, chosen, ModelRef.resolve(chosen.model_name))
        outcome = fit.run(sample_of(_texts(reviews)), Compute.choose(device, precision))
        for warning in outcome.fitted.warnings():
            warnings.warn(warning, stacklevel=2)
        return Tagger(outcome)

    @staticmethod
    def load(folder: str | os.PathLike[str], device: str = "auto", precision: str = "auto") -> Tagger:
        """A folder from `save` or `sortal fit`, or a run of `sortal tag --aspects`."""
        fitted = Fitted.load(find_tagger(Place.at(folder)))
        return Tagger(Outcome(fitted, load_scorer(fitted, Compute.choose(device, precision))))

    def save(self, folder: str | os.PathLike[str]) -> None:
        place = Place.at(folder)
        if place.names() and not (place / CARD).is_file():
            raise InputError(f"{place} holds other things: give a new or empty folder")
        self._outcome.save(place)

    @property
    def aspects(self) -> list[Aspect]:
        return self._outcome.fitted.aspects

    @property
    def words(self) -> dict[str, list[str]]:
        """The paper's verbalizer, or the words that marked each aspect in the reviews that were fitted on."""
        return self._outcome.fitted.facts["words"]

    def tag(self, reviews: Any) -> list[Tags]:
        """`reviews` are texts, or a pandas or Arrow column, or a table with `text`."""
        texts, found = _texts(reviews), []
        for start in range(0, len(texts), _AT_ONCE):
            table = decide(texts[start : start + _AT_ONCE], self._outcome.fitted, self._outcome.scorer)
            for row in table.to_pylist():
                found.append(
                    Tags(
                        row["labels"] or [], row["top"], row["scores"] or {}, dict(row["evidence"] or ()), row["reason"]
                    )
                )
        return found

    def __repr__(self) -> str:
        return f"<Tagger, {self._outcome.fitted.settings.method}: {', '.join(one.name for one in self.aspects)}>"


def _texts(reviews: Any) -> list[str]:
    if isinstance(reviews, (str, os.PathLike)):
        raise InputError("reviews must be a list of texts or a table, not one string")
    try:
        if hasattr(reviews, "columns"):
            reviews = reviews["text"]
        if hasattr(reviews, "to_pylist"):
            reviews = reviews.to_pylist()
        elif hasattr(reviews, "fillna"):
            reviews = reviews.astype(object).fillna("")
        return [as_text(one["text"] if isinstance(one, dict) else one) for one in reviews]
    except KeyError:
        raise InputError("the reviews have no column `text`") from None
