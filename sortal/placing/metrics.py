"""How right placements are, in percent."""

from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import fmean
from typing import Any

from ..taxonomy.paths import path_key

SURE = 0.8


def placement_metrics(
    golds: Sequence[Collection[str]],
    suggestions: Sequence[Sequence[Mapping[str, Any]]],
    implied_by: Callable[[Collection[str]], Collection[str]],
) -> dict[str, float]:
    """Score each item's suggestions against its right categories. One that those imply is right too.

    Precision at k counts k places for each item, filled or not. Recall is of the right categories themselves.
    """
    hits, recalls, sure, items_with_sure = [], [], [], 0
    for gold, offered in zip(golds, suggestions):
        right = set(map(path_key, [*gold, *implied_by(gold)]))
        keys = [path_key(one["name"]) for one in offered]
        hits.append([key in right for key in keys])
        recalls.append(fmean(path_key(name) in keys for name in gold))
        sure += [is_right for is_right, one in zip(hits[-1], offered) if one["score"] >= SURE]
        items_with_sure += any(one["score"] >= SURE for one in offered)
    shares = {f"precision@{count}": fmean(sum(of_item[:count]) / count for of_item in hits) for count in (1, 3)}
    shares |= {"recall": fmean(recalls), "items_with_a_sure_one": items_with_sure / len(golds)}
    return {name: 100 * share for name, share in (shares | ({"sure_precision": fmean(sure)} if sure else {})).items()}
