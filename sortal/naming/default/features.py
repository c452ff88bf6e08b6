"""What the default ranker knows of each candidate name. Stored weights follow the order of the fields."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ...language.english import content_words, stem, stems_of_name
from ...taxonomy.membership import Support, count_stems
from ..records import Candidate


class Coverage(NamedTuple):
    """How many of the members show the stems of a name."""

    lowest_share: float
    mean_share: float
    widely_shown_stems: int
    lowest_specific_share: float  # of its years, places and proper names


class Features(NamedTuple):
    log_probability: float
    best_log_probability: float  # of any candidate for the set
    tokens: int
    stems: int
    log_members: float
    in_text: Coverage
    in_categories: Coverage
    in_either: Coverage
    unseen_stems: int
    log_share_showing_all: float
    is_carried: bool  # by any member already
    share_in_narrower_category: float
    share_in_broader_category: float

    def flat(self) -> list[float]:
        return [number for value in self for number in (value if isinstance(value, Coverage) else [value])]


def feature_matrix(support: Support, candidates: Sequence[Candidate]) -> np.ndarray:
    """Describe a set's candidates: (candidates, features). The first feature is the log-probability."""
    size = len(support.members)
    in_text, in_categories = count_stems(support.text_stems), count_stems(support.category_stems)
    carried = [{stems_of_name(name) for name in member["categories"]} for member in support.members]
    best = max(candidate["log_probability"] for candidate in candidates)

    def features(candidate: Candidate) -> Features:
        name = candidate["name"]
        stems = stems_of_name(name) or frozenset([name])
        specific = {stem(word) for word in content_words(name) if not word.islower()} or stems
        return Features(
            log_probability=candidate["log_probability"],
            best_log_probability=best,
            tokens=candidate["tokens"],
            stems=len(stems),
            log_members=math.log(size),
            in_text=_coverage(in_text, stems, specific, size),
            in_categories=_coverage(in_categories, stems, specific, size),
            in_either=_coverage(support.counts, stems, specific, size),
            unseen_stems=sum(support.counts[word] == 0 for word in stems),
            log_share_showing_all=math.log(0.05 + sum(stems <= shown for shown in support.stems) / size),
            is_carried=support.share_carrying(name) > 0,
            share_in_narrower_category=sum(any(stems < other for other in others) for others in carried) / size,
            share_in_broader_category=sum(any(other < stems for other in others) for others in carried) / size,
        )

    return np.array([features(candidate).flat() for candidate in candidates], dtype=float)


def _coverage(counts: Counter[str], stems: Collection[str], specific: Collection[str], size: int) -> Coverage:
    shares = [counts[word] / size for word in sorted(stems)]
    return Coverage(
        lowest_share=min(shares),
        mean_share=sum(shares) / len(shares),
        widely_shown_stems=sum(share >= 0.8 for share in shares),
        lowest_specific_share=min(counts[word] for word in specific) / size,
    )
