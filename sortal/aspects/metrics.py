"""How well predicted labels match the right ones, from 0 to 100."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

Labels = Sequence[Collection[str]]  # of each review
_NOTHING = ["(nothing)"]


@dataclass(frozen=True)
class AspectMetrics:
    precision: float
    recall: float
    f1: float
    gold: int  # reviews that have the aspect


@dataclass(frozen=True)
class Confusion:
    gold: str  # missed
    predicted: str  # said instead
    count: int


@dataclass(frozen=True)
class TagMetrics:
    macro_f1: float  # over the aspects that are ever right or predicted
    micro_f1: float
    aspects: dict[str, AspectMetrics]
    confusions: list[Confusion]  # the commonest


def tag_metrics(golds: Labels, predictions: Labels, names: Sequence[str]) -> TagMetrics:
    gold, predicted, right = Counter[str](), Counter[str](), Counter[str]()
    confusions = Counter[tuple[str, str]]()
    for wanted, found in zip(map(set, golds), map(set, predictions), strict=True):
        gold.update(wanted)
        predicted.update(found)
        right.update(wanted & found)
        if wanted != found:
            missed, extra = sorted(wanted - found) or _NOTHING, sorted(found - wanted) or _NOTHING
            confusions.update((miss, instead) for miss in missed for instead in extra)
    aspects = {
        name: AspectMetrics(
            precision=100 * right[name] / max(1, predicted[name]),
            recall=100 * right[name] / max(1, gold[name]),
            f1=_f1(right[name], predicted[name], gold[name]),
            gold=gold[name],
        )
        for name in names
        if gold[name] or predicted[name]
    }
    return TagMetrics(
        macro_f1=sum(aspect.f1 for aspect in aspects.values()) / max(1, len(aspects)),
        micro_f1=_f1(*(sum(counts[name] for name in names) for counts in (right, predicted, gold))),
        aspects=aspects,
        confusions=[Confusion(*pair, count) for pair, count in confusions.most_common(10)],
    )


def has_single_labels(golds: Labels) -> bool:
    """Whether each review has one right label, as in the paper, so that `top` is what to score."""
    return all(len(gold) == 1 for gold in golds)


def _f1(right: int, predicted: int, gold: int) -> float:
    return 200 * right / (predicted + gold) if right else 0.0
