"""Whether a share of reviews changed by more than chance explains. It knows only counts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

LONGEST_WINDOW = 6  # the latest 1, 2, ... periods are each tried, to find when a change began
BASELINE_PERIODS = 12  # before the window
_FEWEST_RECENT, _FEWEST_BEFORE, _FEWEST_HITS = 10, 20, 5
_LEAST_ODDS_RATIO = 1.25  # among millions of reviews, a smaller change is certain and of no interest
_ENOUGH_TO_CONTRADICT = 30  # reviews in the last period
_FEWEST_IN_A_STRATUM = 20
_LEAST_OVERLAP = 0.2  # of the recent reviews, in strata that the baseline has too


class Share(NamedTuple):
    hits: int
    reviews: int

    @property
    def value(self) -> float:
        return self.hits / self.reviews


class Shift(NamedTuple):
    """A change in one group's share of reviews with one aspect."""

    group: int
    aspect: int
    window: range  # of periods, up to the latest
    baseline: range
    recent: Share
    before: Share
    p_value: float


class Findings(NamedTuple):
    shifts: list[Shift]
    is_tested: np.ndarray  # (groups,): whether it had enough reviews for any test


def find_shifts(reviews: np.ndarray, hits: np.ndarray, false_alarm_rate: float) -> Findings:
    """Find the groups and aspects whose latest periods differ from those before, each with its likeliest window.

    `reviews` is (groups, periods), and `hits` is (groups, periods, aspects). Each comparison is Fisher's exact test,
    and Bonferroni's correction keeps the chance of any false alarm among them all under `false_alarm_rate`.
    """
    periods = reviews.shape[1]
    candidates: list[Shift] = []
    tests = np.zeros(len(reviews), int)
    for length in range(1, min(LONGEST_WINDOW, periods // 2) + 1):
        window = range(periods - length, periods)
        baseline = range(max(0, window.start - BASELINE_PERIODS), window.start)
        is_testable, found = _compare(reviews, hits, window, baseline)
        tests += is_testable.sum(1)
        candidates += found
    likeliest: dict[tuple[int, int], Shift] = {}
    for shift in sorted(candidates, key=lambda shift: (shift.p_value, -abs(_z_score(*shift.recent, *shift.before)))):
        if shift.p_value * tests.sum() <= false_alarm_rate:
            likeliest.setdefault((shift.group, shift.aspect), shift)
    return Findings(list(likeliest.values()), tests > 0)


def is_due_to_mix(recent: np.ndarray, before: np.ndarray) -> bool:
    """Tell whether a change is mostly gone once like is compared with like, by Mantel and Haenszel's method.

    Each array is (strata, 2): the hits and the reviews of each product, say. Small strata are pooled.
    """
    is_small = recent[:, 1] + before[:, 1] < _FEWEST_IN_A_STRATUM
    recent, before = (np.vstack([counts[~is_small], counts[is_small].sum(0)]) for counts in (recent, before))
    crude = recent[:, 0].sum() / recent[:, 1].sum() - before[:, 0].sum() / before[:, 1].sum()
    in_both = (recent[:, 1] > 0) & (before[:, 1] > 0)
    if recent[in_both, 1].sum() < _LEAST_OVERLAP * recent[:, 1].sum():  # the strata are time by another name
        return False
    (recent_hits, recent_reviews), (before_hits, before_reviews) = (counts[in_both].T for counts in (recent, before))
    reviews = recent_reviews + before_reviews
    pooled, weights = (recent_hits + before_hits) / reviews, recent_reviews * (before_reviews / reviews)
    excess = (recent_hits - recent_reviews * pooled).sum()
    variance = (weights * pooled * (1 - pooled) * reviews / (reviews - 1)).sum()
    adjusted = excess / weights.sum()
    is_clear_anyway = excess * np.sign(crude) > 4 * np.sqrt(variance) and adjusted / crude > 0.25
    return bool(adjusted / crude < 0.5 and not is_clear_anyway)


def _compare(reviews: np.ndarray, hits: np.ndarray, window: range, baseline: range) -> tuple[np.ndarray, list[Shift]]:
    """Test one window. Gives which (groups, aspects) had enough reviews, and the changes that are large enough."""
    from scipy import stats

    recent_hits, before_hits = hits[:, window].sum(1), hits[:, baseline].sum(1)  # (groups, aspects)
    recent_reviews, before_reviews = (
        np.broadcast_to(reviews[:, periods].sum(1, keepdims=True), recent_hits.shape) for periods in (window, baseline)
    )
    is_testable = (recent_reviews >= _FEWEST_RECENT) & (before_reviews >= _FEWEST_BEFORE)
    is_testable &= recent_hits + before_hits >= _FEWEST_HITS
    is_worth_testing = is_testable & (np.abs(_z_score(recent_hits, recent_reviews, before_hits, before_reviews)) > 2)
    shifts = []
    for group, aspect in np.argwhere(is_worth_testing).tolist():
        recent = Share(int(recent_hits[group, aspect]), int(recent_reviews[group, aspect]))
        before = Share(int(before_hits[group, aspect]), int(before_reviews[group, aspect]))
        last = Share(int(hits[group, -1, aspect]), int(reviews[group, -1]))
        if _is_large(recent, before) and not _has_ended(recent, before, last):
            shifts.append(Shift(group, aspect, window, baseline, recent, before, p_value=1))
    if not shifts:
        return is_testable, []
    groups, aspects = np.array([(shift.group, shift.aspect) for shift in shifts]).T
    dispersion = _dispersion(hits[groups, :, aspects][:, baseline], reviews[groups][:, baseline])
    counts = np.array([(*shift.recent, *shift.before) for shift in shifts])  # (shifts, 4)
    drawn_hits, drawn, other_hits, others = np.rint(counts / dispersion[:, None]).astype(int).T
    margins = (drawn + others, drawn_hits + other_hits, drawn)
    one_tail = np.minimum(stats.hypergeom.cdf(drawn_hits, *margins), stats.hypergeom.sf(drawn_hits - 1, *margins))
    p_values = np.nan_to_num(2 * one_tail, nan=1).tolist()
    return is_testable, [shift._replace(p_value=p_value) for shift, p_value in zip(shifts, p_values)]


def _dispersion(hits: np.ndarray, reviews: np.ndarray) -> np.ndarray:
    """Give how many times more each row of (rows, periods) varies than independent reviews would, or 1.

    Real shares swing with seasons and campaigns. Where the baseline clearly does, reviews count for that much less.
    """
    from scipy import stats

    share = hits.sum(1, keepdims=True) / reviews.sum(1, keepdims=True)
    variance = reviews * share * (1 - share)
    chi_square = ((hits - reviews * share) ** 2 / np.where(variance > 0, variance, np.inf)).sum(1)
    freedom = np.maximum(1, (reviews > 0).sum(1) - 1)
    return np.where(stats.chi2.sf(chi_square, freedom) < 0.01, chi_square / freedom, 1)


def _z_score(
    hits: np.ndarray | int, reviews: np.ndarray | int, other_hits: np.ndarray | int, others: np.ndarray | int
) -> np.ndarray:
    """Give the difference of two shares in standard errors, or 0 where it has none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = np.divide(hits + other_hits, reviews + others)
        error = np.sqrt(pooled * (1 - pooled) * (np.divide(1, reviews) + np.divide(1, others)))
        return np.nan_to_num((np.divide(hits, reviews) - np.divide(other_hits, others)) / error)


def _is_large(recent: Share, before: Share) -> bool:
    low, high = sorted((share.hits + 0.5) / (share.reviews - share.hits + 0.5) for share in (recent, before))
    return high >= _LEAST_ODDS_RATIO * low


def _has_ended(recent: Share, before: Share, last: Share) -> bool:
    """Tell whether the last period is nearer the baseline than the window, so that the change is over."""
    if last.reviews < _ENOUGH_TO_CONTRADICT:
        return False
    return abs(last.value - before.value) < abs(last.value - recent.value)
