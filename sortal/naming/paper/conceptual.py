"""The paper's input: the sentences that hold keywords shared across a set's contexts (its eq. 1)."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

from ...language.passages import sentences

THETA = 0.15  # the share of contexts that a keyword must pass
KEYWORDS = 10  # for each context


def tfidf(contexts: Sequence[str]) -> tuple[Any, Any]:
    """Give a TF-IDF row for each context, or None if there is no word, and the vectoriser. IDF is within the set."""
    vectorizer = TfidfVectorizer(stop_words="english")
    try:
        return vectorizer.fit_transform(contexts), vectorizer
    except ValueError:
        return None, vectorizer


def shared_keywords(keywords_by_context: Sequence[set[str]]) -> set[str]:
    """Find the keywords of more than `THETA` of the contexts, and of at least two."""
    counts = Counter(word for keywords in keywords_by_context for word in keywords)
    return {word for word, count in counts.items() if count >= 2 and count / len(keywords_by_context) > THETA}


def conceptual_text(contexts: Sequence[str]) -> str:
    """Join the sentences that hold a shared keyword, or else the first sentences.

    Contexts take turns, a sentence each, so that a cut at the token limit leaves many members heard.
    """
    split = [sentences(context) for context in contexts]
    weights, vectorizer = tfidf(contexts)
    kept: list[list[str]] = []
    if weights is not None:
        shared = shared_keywords(_keywords(weights, vectorizer.get_feature_names_out()))
        words_of = vectorizer.build_analyzer()
        kept = [[sentence for sentence in context if not shared.isdisjoint(words_of(sentence))] for context in split]
    if not any(kept):
        kept = [context[:1] for context in split]
    return " ".join(sentence for turn in zip_longest(*kept) for sentence in turn if sentence)


def _keywords(weights: Any, vocabulary: Sequence[str]) -> list[set[str]]:
    """Take the heaviest words of each row of a sparse matrix."""
    rows = (
        sorted(zip(-weights.data[start:end], weights.indices[start:end])) for start, end in pairwise(weights.indptr)
    )
    return [{vocabulary[column] for _, column in row[:KEYWORDS]} for row in rows]
