"""The words that show people what a group of passages is about."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..language.english import FUNCTION_WORDS

_LONG_WORD = re.compile(r"[^\W\d_]{3,}+(?![\w'’])")
_SHOWN = 15


def words_of(text: str) -> set[str]:
    return set(_LONG_WORD.findall(text.lower())) - FUNCTION_WORDS


def telling_words(texts: Sequence[str], groups: np.ndarray) -> list[list[str]]:
    """Find the words that most set each group's texts apart. `groups` marks their members: (texts, groups)."""
    words = list(map(words_of, texts))
    everywhere = Counter(word for of_text in words for word in of_text)
    found = []
    for is_member in groups.T:
        inside, usual = (
            Counter(word for row in np.flatnonzero(is_member) for word in words[row]),
            is_member.sum() / max(1, len(texts)),
        )
        weights = {word: count * (count / (everywhere[word] + 1) - usual) ** 3 for word, count in inside.items()}
        telling = [word for word, weight in weights.items() if weight > 0 and inside[word] > 1]
        found.append(sorted(telling, key=lambda word: (-weights[word], word))[:_SHOWN])
    return found
