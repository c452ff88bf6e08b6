"""The paper's method: each aspect's words from its definition (eq. 3 to 6), and scores from them (eq. 7 and 8)."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch

from .definitions import Aspect
from .masked import MaskedModel
from .settings import MASK, Settings

DEFINITION_TEMPLATE = f"This is about the {MASK} category."
OTHER = Aspect("other", "Miscellaneous remarks on various other subjects or topics", catch_all=True)


def classes(aspects: Sequence[Aspect]) -> list[Aspect]:
    """The paper always picks a class. With no catch-all, a hidden one lets a review have no aspect."""
    return [*aspects] if any(aspect.catch_all for aspect in aspects) else [*aspects, OTHER]


def definition_probabilities(model: MaskedModel, aspects: Sequence[Aspect]) -> np.ndarray:
    """The paper's P: one distribution over the vocabulary for each class."""
    definitions = [(aspect.description or aspect.name).rstrip(".") + "." for aspect in classes(aspects)]
    return model.map(lambda logits: logits.softmax(-1), model.prompts(definitions, DEFINITION_TEMPLATE))


def semantic(probabilities: np.ndarray, top_words: int) -> np.ndarray:
    """Eq. 4: each class's M likeliest tokens."""
    return (-probabilities).argsort(1, kind="stable").argsort(1) < top_words


def specific(probabilities: np.ndarray, alpha: float) -> np.ndarray:
    """Eq. 5: the tokens whose probability belongs mostly to one class."""
    return probabilities > alpha * probabilities.sum(0)


def is_content_word(word: str | None) -> bool:
    """Eq. 3: a noun, verb or adjective, tagged alone by the Brill lexicon."""
    from textblob.en import tag

    return bool(word) and tag(word, tokenize=False)[0][1].startswith(("NN", "VB", "JJ"))


def indicator(probabilities: np.ndarray, is_content: Callable[[int], bool], top_words: int, alpha: float) -> np.ndarray:
    """Eq. 6: all three filters. Only tokens that pass the others are tagged."""
    passed = semantic(probabilities, top_words) & specific(probabilities, alpha)
    for token in np.flatnonzero(passed.any(0)):
        passed[:, token] &= is_content(int(token))
    return passed


def weights_of(passed: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """A verbalizer as it is stored: its tokens, likeliest first, their classes, and a log-weight for each."""
    tokens = np.flatnonzero(passed.any(0))
    tokens = tokens[np.argsort(-probabilities.max(0)[tokens], kind="stable")]
    members = np.ascontiguousarray(passed[:, tokens])
    return {"tokens": tokens, "members": members, "log_weights": np.zeros(len(tokens), np.float32)}


def build(model: MaskedModel, aspects: Sequence[Aspect], settings: Settings) -> dict[str, np.ndarray]:
    probabilities = definition_probabilities(model, aspects)
    is_content = lambda token: is_content_word(model.word(token))  # noqa: E731
    return weights_of(indicator(probabilities, is_content, settings.top_words, settings.alpha), probabilities)


class Verbalizer:
    def __init__(
        self, model: MaskedModel, weights: Mapping[str, np.ndarray], aspects: Sequence[Aspect], template: str
    ) -> None:
        self.model, self.template, self.shown = model, template, len(aspects)
        self.tokens, self.members, self.log_weights = (
            torch.tensor(weights[name], device=model.compute.device) for name in ("tokens", "members", "log_weights")
        )
        self.catch_all = np.array([aspect.catch_all for aspect in classes(aspects)])

    def words(self) -> list[list[str]]:
        decode = self.model.tokenizer.decode
        return [[decode([token]).strip() for token in self.tokens[own].tolist()] for own in self.members[: self.shown]]

    def class_scores(self, logits: torch.Tensor) -> torch.Tensor:
        """Eq. 8, which is eq. 7 while every weight is 1."""
        return (logits.softmax(-1)[:, self.tokens] * self.log_weights.exp()) @ self.members.T.float()

    def shares(self, logits: torch.Tensor) -> torch.Tensor:
        scores = self.class_scores(logits)
        return scores / scores.sum(1, keepdim=True).clamp(min=1e-30)

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Eq. 9, for each example, without its constant factor. A class with no word teaches nothing."""
        return -(targets * self.members.any(1) * self.shares(logits).clamp(min=1e-30).log()).sum(1)

    def score(self, passages: Sequence[str]) -> np.ndarray:
        return self.model.map(self.shares, self.model.prompts(passages, self.template))

    def pool(self, scores: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each passage names one class, as in the paper. A review has all that its passages name."""
        named = (scores == scores.max(1, keepdims=True)) & (scores > 0)
        best = np.where(self.catch_all, np.minimum.reduceat(scores, starts), np.maximum.reduceat(scores, starts))
        return best[:, : self.shown], np.logical_or.reduceat(named, starts)[:, : self.shown]
