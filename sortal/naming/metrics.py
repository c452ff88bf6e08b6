"""How near suggested names are to the right ones, at 1 and as the best of 5, from 0 to 100."""

import difflib
import re
from collections.abc import Sequence

from rouge_score.rouge_scorer import RougeScorer

from .entities import name_key

METRICS = ("exact", "rouge1", "rouge2", "rougeL", "similarity")


class _Words:
    def tokenize(self, text: str) -> list[str]:  # the library's own drops every letter outside a to z
        return re.findall(r"[^\W_]+", text.casefold())


_ROUGE = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=_Words())


def compare(gold: str, name: str) -> dict[str, float]:
    letters = ["".join(filter(str.isalpha, text.lower())) for text in (gold, name)]
    return {
        "exact": float(name_key(gold) == name_key(name)),
        **{kind: score.fmeasure for kind, score in _ROUGE.score(gold, name).items()},
        "similarity": difflib.SequenceMatcher(None, letters[0], letters[1]).ratio(),
    }


def naming_metrics(golds: Sequence[str], suggestions: Sequence[Sequence[str]]) -> dict[str, float]:
    """A set with no suggestion scores 0."""
    compared = [[compare(gold, name) for name in names[:5]] for gold, names in zip(golds, suggestions)]
    return {
        f"{metric}@{k}": 100 * sum(max((one[metric] for one in own[:k]), default=0) for own in compared) / len(golds)
        for metric in METRICS
        for k in (1, 5)
    }
