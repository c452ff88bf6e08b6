"""How well predicted labels and their sentiment match the right ones, from 0 to 100."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

Labels = Sequence[Collection[str]]  # of each review
Opinions = Sequence[Mapping[str, str | None]]  # of each review: all its labels, with their sentiment if it is known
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


@dataclass(frozen=True, kw_only=True)
class TagMetrics:
    macro_f1: float  # over the aspects that are ever right or predicted
    micro_f1: float
    aspects: dict[str, AspectMetrics]
    confusions: list[Confusion]  # the commonest
    macro_f1_without_catch_all: float | None = None  # None only in what an earlier release stored
    # The rest leave out the catch-all, and are None where the gold or the tagger has no sentiment.
    sentiment_accuracy: float | None = None
    sentiment_labels: int | None = None  # that the accuracy is over: given, right, and with gold sentiment
    joint_macro_f1: float | None = None  # a label is right only if its sentiment is too
    joint_micro_f1: float | None = None


def tag_metrics(golds: Labels, predictions: Labels, names: Sequence[str], catch_all: str | None = None) -> TagMetrics:
    """Score each review's predicted labels against its right ones."""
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
        macro_f1=_mean([aspect.f1 for aspect in aspects.values()]),
        micro_f1=_f1(*(sum(counts[name] for name in names) for counts in (right, predicted, gold))),
        aspects=aspects,
        confusions=[Confusion(*pair, count) for pair, count in confusions.most_common(10)],
        macro_f1_without_catch_all=_mean([aspect.f1 for name, aspect in aspects.items() if name != catch_all]),
    )


def with_sentiment(metrics: TagMetrics, golds: Opinions, predictions: Opinions) -> TagMetrics:
    """Add the metrics of sentiment, in which `neutral` and `mixed` are one class.

    The joint F1 leaves out a review if any of its right labels has no gold sentiment.
    """
    if not any(sentiment for wanted in golds for sentiment in wanted.values()):
        return metrics
    gold, predicted, right = Counter[str](), Counter[str](), Counter[str]()
    judged = agreed = 0
    for wanted, found in zip(golds, predictions, strict=True):
        shared = [label for label in found if wanted.get(label)]
        agreeing = [label for label in shared if _class_of(found[label]) == _class_of(wanted[label])]
        judged, agreed = judged + len(shared), agreed + len(agreeing)
        if all(wanted.values()):
            gold.update(wanted.keys())
            predicted.update(found.keys())
            right.update(agreeing)
    by_aspect = [_f1(right[name], predicted[name], gold[name]) for name in gold | predicted]
    return replace(
        metrics,
        sentiment_accuracy=100 * agreed / judged if judged else None,
        sentiment_labels=judged,
        joint_macro_f1=_mean(by_aspect) if gold else None,
        joint_micro_f1=_f1(right.total(), predicted.total(), gold.total()) if gold else None,
    )


def has_single_labels(golds: Labels) -> bool:
    """Whether each review has one right label, as in the paper, so that `top` is what to score."""
    return all(len(gold) == 1 for gold in golds)


def _class_of(sentiment: str | None) -> str | None:
    return "neutral" if sentiment == "mixed" else sentiment


def _mean(scores: Sequence[float]) -> float:
    return sum(scores) / max(1, len(scores))


def _f1(right: int, predicted: int, gold: int) -> float:
    return 200 * right / (predicted + gold) if right else 0.0
