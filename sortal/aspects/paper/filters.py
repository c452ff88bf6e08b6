"""Each aspect's words, chosen from its definition by the paper's three filters (eq. 3 to 6)."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...language.english import part_of_speech
from ..definitions import Aspect
from ..settings import MASK, Settings
from .masked import MaskedModel

DEFINITION_TEMPLATE = f"This is about the {MASK} category."
_HIDDEN_CATCH_ALL = Aspect("other", "Miscellaneous remarks on various other subjects or topics", catch_all=True)


def filtered_words(model: MaskedModel, aspects: Sequence[Aspect], settings: Settings) -> dict[str, np.ndarray]:
    """Build a verbalizer's weights from the aspects' definitions."""
    probabilities = definition_probabilities(model, aspects)
    passed = indicator(
        probabilities, lambda token: is_content_word(model.word(token)), settings.top_words, settings.alpha
    )
    return weights_of(passed, probabilities)


def classes(aspects: Sequence[Aspect]) -> list[Aspect]:
    """List the classes. The paper always picks one, so with no catch-all a hidden one stands for no aspect."""
    return [*aspects] if any(aspect.catch_all for aspect in aspects) else [*aspects, _HIDDEN_CATCH_ALL]


def definition_probabilities(model: MaskedModel, aspects: Sequence[Aspect]) -> np.ndarray:
    """Give the paper's P: (classes, vocabulary)."""
    definitions = [(aspect.description or aspect.name).rstrip(".") + "." for aspect in classes(aspects)]
    return model.map(lambda logits: logits.softmax(-1), model.prompts(definitions, DEFINITION_TEMPLATE))


def is_content_word(word: str | None) -> bool:
    """Whether a word is a noun, a verb or an adjective (eq. 3)."""
    return bool(word and part_of_speech(word).startswith(("NN", "VB", "JJ")))


def semantic(probabilities: np.ndarray, top_words: int) -> np.ndarray:
    """Mark each class's M likeliest tokens (eq. 4)."""
    return (-probabilities).argsort(1, kind="stable").argsort(1) < top_words


def specific(probabilities: np.ndarray, alpha: float) -> np.ndarray:
    """Mark the tokens whose probability belongs mostly to one class (eq. 5)."""
    return probabilities > alpha * probabilities.sum(0)


def indicator(probabilities: np.ndarray, is_content: Callable[[int], bool], top_words: int, alpha: float) -> np.ndarray:
    """Mark the tokens that pass all three filters (eq. 6). Only those that pass the other two are looked up."""
    passed = semantic(probabilities, top_words) & specific(probabilities, alpha)
    for token in np.flatnonzero(passed.any(0)):
        passed[:, token] &= is_content(int(token))
    return passed


def weights_of(passed: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Give a verbalizer as it is stored: its tokens, likeliest first, their classes, and a log-weight for each."""
    tokens = np.flatnonzero(passed.any(0))
    tokens = tokens[np.argsort(-probabilities.max(0)[tokens], kind="stable")]
    members = np.ascontiguousarray(passed[:, tokens])  # (classes, tokens)
    return {"tokens": tokens, "members": members, "log_weights": np.zeros(len(tokens), np.float32)}
