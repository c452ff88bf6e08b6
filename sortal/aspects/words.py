"""The words that show people what a group of passages is about."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..text import FUNCTION_WORDS


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}+(?![\w'’])", text.lower())) - FUNCTION_WORDS


def telling_words(texts: Sequence[str], tagged: np.ndarray) -> list[list[str]]:
    """For each column of `tagged`, the words that most set its passages apart."""
    words = list(map(words_of, texts))
    everywhere = Counter(word for own in words for word in own)
    found = []
    for column in tagged.T:
        inside = Counter(word for i in np.flatnonzero(column) for word in words[i])
        merit = {word: count * (count / (everywhere[word] + 1) - column.mean()) ** 3 for word, count in inside.items()}
        found.append(
            sorted(
                (word for word in merit if merit[word] > 0 and inside[word] > 1), key=lambda word: (-merit[word], word)
            )[:15]
        )
    return found
