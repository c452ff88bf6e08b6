"""How well predicted labels match the right ones, from 0 to 100."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

Labels = Sequence[Collection[str]]


def _f1(right: int, predicted: int, gold: int) -> float:
    return 200 * right / (predicted + gold) if right else 0.0


def tag_metrics(golds: Labels, predictions: Labels, names: Sequence[str]) -> dict[str, Any]:
    """Macro-F1 is over those of `names` that are ever right or predicted."""
    gold, predicted, right, confusions = Counter[str](), Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for wanted, found in zip(map(set, golds), map(set, predictions), strict=True):
        gold.update(wanted)
        predicted.update(found)
        right.update(wanted & found)
        if wanted != found:
            missed, extra = sorted(wanted - found) or ["(nothing)"], sorted(found - wanted) or ["(nothing)"]
            confusions.update((one, other) for one in missed for other in extra)
    aspects = {
        name: {
            "precision": 100 * right[name] / max(1, predicted[name]),
            "recall": 100 * right[name] / max(1, gold[name]),
            "f1": _f1(right[name], predicted[name], gold[name]),
            "gold": gold[name],
        }
        for name in names
        if gold[name] or predicted[name]
    }
    return {
        "macro_f1": sum(one["f1"] for one in aspects.values()) / max(1, len(aspects)),
        "micro_f1": _f1(*(sum(counts[name] for name in names) for counts in (right, predicted, gold))),
        "aspects": aspects,
        "confusions": [{"gold": a, "predicted": b, "count": count} for (a, b), count in confusions.most_common(10)],
    }
