"""Tagging reviews in this process, with no Ray."""

from __future__ import annotations

import logging
import tempfile
import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..errors import InputError
from ..models.compute import AUTO, Compute
from ..models.references import ModelReference
from ..storage import Location, StoragePath, is_location
from ..tables import as_text
from .definitions import Aspect, read_aspects
from .examples import read_examples
from .method import FitRequest, sample_of
from .methods import load_scorer, tagging_method
from .scorer import Scorer
from .settings import Settings
from .state import CARD_FILE, TaggerState, find_tagger, install_tagger

_LOG = logging.getLogger("sortal")
_REVIEWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Tags:
    """What a tagger found in one review."""

    labels: list[str]  # best first, and perhaps none
    top: str | None  # the single best aspect
    scores: dict[str, float]
    evidence: dict[str, str]  # the sentence behind each label
    reason: str | None = None  # why the review was not tagged; the other fields are then empty
    sentiment: dict[str, str] | None = (
        None  # by label: positive, negative, neutral or mixed; None if the tagger has none
    )

    def __repr__(self) -> str:
        sentiment = self.sentiment or {}
        found = ", ".join(
            f"{label} {self.scores[label]:.2f} {sentiment.get(label, '')}".rstrip() for label in self.labels
        )
        return f"<rejected: {self.reason}>" if self.reason else f"<{found or 'no aspect'}>"


class Tagger:
    """Marks which of the user's aspects each review talks about."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    @staticmethod
    def fit(
        aspects: Any,
        examples: Any = None,
        reviews: Any = (),
        *,
        device: str = AUTO,
        precision: str = AUTO,
        **settings: Any,
    ) -> Tagger:
        """Fit a tagger for `aspects`, which is a YAML file or a list.

        `examples` is a file or a table with `text`, `labels` and perhaps `sentiment`. `reviews` are unlabelled texts
        like those to be tagged: the default method chooses its encoder by them, and learns from them. `settings` are
        the command's, such as `method` and `model`.
        """
        chosen, defined = Settings(**settings), read_aspects(aspects)
        method = tagging_method(chosen.method)
        labelled = [] if examples is None else read_examples(examples, defined).labelled
        sample = sample_of(_texts(reviews))
        choice = method.choose_model(chosen, [sample, sample_of(example.text for example in labelled)])
        if choice.reason:
            _LOG.warning(choice.reason)
        model = ModelReference.resolve(choice.name, choice.revision)
        request = FitRequest(defined, labelled, chosen, model, report=partial(_LOG.info, "%s: %d of %d %s"))
        scorer = method.fit(request, sample, Compute.choose(device, precision))
        for warning in method.warnings(scorer.state):
            warnings.warn(warning, stacklevel=2)
        return Tagger(scorer)

    @staticmethod
    def load(folder: Location, device: str = AUTO, precision: str = AUTO) -> Tagger:
        """Load a folder from `save` or `sortal fit`, or a run of `sortal tag --aspects`."""
        return Tagger(load_scorer(TaggerState.read(StoragePath.at(folder)), Compute.choose(device, precision)))

    def save(self, folder: Location) -> None:
        """Save into a new or empty folder, or in place of another tagger."""
        target = StoragePath.at(folder)
        is_empty = all(name.startswith(".") for name in target.names())
        holds_tagger = (find_tagger(target) / CARD_FILE).is_file() and not (target / "taggers").is_folder()
        if not (is_empty or holds_tagger):
            raise InputError(f"{target} holds other things: give a new or empty folder")
        with tempfile.TemporaryDirectory() as draft:
            self._scorer.state.write(StoragePath.at(draft), self._scorer.tuned_model)
            install_tagger(StoragePath.at(draft), target)

    @property
    def aspects(self) -> list[Aspect]:
        return self._scorer.state.aspects

    @property
    def words(self) -> dict[str, list[str]]:
        """The paper's verbalizer, or the words that marked each aspect in the reviews that were fitted on."""
        return self._scorer.state.facts.words

    def tag(self, reviews: Any) -> list[Tags]:
        """Tag texts, a pandas or Arrow column, or a table with `text`."""
        texts = _texts(reviews)
        return [
            Tags(
                labels=row["labels"] or [],
                top=row["top"],
                scores=row["scores"] or {},
                evidence=dict(row["evidence"] or ()),
                reason=row["reason"],
                sentiment=None if row["sentiment"] is None else dict(row["sentiment"]),
            )
            for start in range(0, len(texts), _REVIEWS_AT_ONCE)
            for row in self._scorer.tag(texts[start : start + _REVIEWS_AT_ONCE]).to_pylist()
        ]

    def __repr__(self) -> str:
        state = self._scorer.state
        return f"<Tagger, {state.settings.method}: {', '.join(state.aspect_names)}>"


def _texts(reviews: Any) -> list[str]:
    if is_location(reviews):
        raise InputError("reviews must be a list of texts or a table, not one string")
    try:
        if hasattr(reviews, "columns"):
            reviews = reviews["text"]
        if hasattr(reviews, "to_pylist"):
            reviews = reviews.to_pylist()
        elif hasattr(reviews, "fillna"):
            reviews = reviews.astype(object).fillna("")
        return [as_text(review["text"] if isinstance(review, dict) else review) for review in reviews]
    except KeyError:
        raise InputError("the reviews have no column `text`") from None
