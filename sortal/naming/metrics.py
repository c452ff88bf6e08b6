"""How near suggested names are to the right ones, at 1 and as the best of 5, from 0 to 100."""

import difflib
import re
from collections.abc import Sequence

from rouge_score.rouge_scorer import RougeScorer

from ..taxonomy.names import loose_key

METRICS = ("exact", "rouge1", "rouge2", "rougeL", "similarity")


class _WordTokenizer:
    """Splits words in any script. The library's own tokenizer drops every letter outside a to z."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text.casefold())


_ROUGE = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=_WordTokenizer())


def compare(gold: str, name: str) -> dict[str, float]:
    """Score one name by each metric, from 0 to 1."""
    gold_letters, letters = ("".join(filter(str.isalpha, text.lower())) for text in (gold, name))
    return {
        "exact": float(loose_key(gold) == loose_key(name)),
        **{metric: score.fmeasure for metric, score in _ROUGE.score(gold, name).items()},
        "similarity": difflib.SequenceMatcher(None, gold_letters, letters).ratio(),
    }


def naming_metrics(golds: Sequence[str], suggestions: Sequence[Sequence[str]]) -> dict[str, float]:
    """Average each metric over the sets, under keys such as "exact@1". A set with no suggestion scores 0."""
    compared = [[compare(gold, name) for name in names[:5]] for gold, names in zip(golds, suggestions)]

    def mean_of_best(metric: str, depth: int) -> float:
        best = (max((scores[metric] for scores in ranking[:depth]), default=0) for ranking in compared)
        return 100 * sum(best) / len(golds)

    return {f"{metric}@{depth}": mean_of_best(metric, depth) for metric in METRICS for depth in (1, 5)}
