"""The paper's input: the sentences that hold keywords shared across a set's contexts (its eq. 1)."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

from ..text import sentences

THETA = 0.15
KEYWORDS = 10  # for each context


def tfidf(contexts: Sequence[str]) -> tuple[Any, Any]:
    """One TF-IDF row for each context, with IDF taken within the set, and the vectoriser. None if there is no word."""
    vectorizer = TfidfVectorizer(stop_words="english")
    try:
        return vectorizer.fit_transform(contexts), vectorizer
    except ValueError:
        return None, vectorizer


def shared_keywords(keywords: Sequence[set[str]], theta: float = THETA) -> set[str]:
    """Those found in more than `theta` of the contexts, and in at least two."""
    counts = Counter(word for own in keywords for word in own)
    return {word for word, count in counts.items() if count >= 2 and count / len(keywords) > theta}


def conceptual_text(contexts: Sequence[str], theta: float = THETA, keywords: int = KEYWORDS) -> str:
    """Contexts take turns, a sentence each, so that a cut at the token limit leaves many members heard."""
    split = [sentences(context) for context in contexts]
    weights, vectorizer = tfidf(contexts)
    kept: list[list[str]] = []
    if weights is not None:
        vocabulary = vectorizer.get_feature_names_out()
        own = []
        for start, end in zip(weights.indptr, weights.indptr[1:]):
            best = sorted(zip(-weights.data[start:end], weights.indices[start:end]))[:keywords]
            own.append({vocabulary[index] for _, index in best})
        shared = shared_keywords(own, theta)
        tokens = vectorizer.build_analyzer()
        kept = [[sentence for sentence in context if not shared.isdisjoint(tokens(sentence))] for context in split]
    if not any(kept):
        kept = [context[:1] for context in split]
    return " ".join(sentence for turn in zip_longest(*kept) for sentence in turn if sentence)
