"""What the tag report calls out, and what it leaves alone."""

import numpy as np
import pytest
from support.tag_runs import DECEMBER, Stays, summary_of

from sortal.jobs.report.significance import find_shifts


def changes_in(stays, folder, **options):
    return summary_of(stays.publish(folder, **options), folder).changes


def test_a_planted_rise_is_called_out_and_shuffled_copies_raise_no_alarm(tmp_path):
    stays = Stays().with_noise_at_the_harbour().draw()
    [change] = [change for change in changes_in(stays, tmp_path).called_out if change.column]
    assert (change.headline, change.when) == ("hotel Harbour: complaints about noise rose", "2025-12")
    is_recent = (stays.hotels == "Harbour") & (stays.days >= DECEMBER)
    assert change.recent == ((stays.opinions[is_recent, 0] == 1).sum(), is_recent.sum())
    for _ in range(5):
        stays.days = stays.rng.permutation(stays.days)
        changes = changes_in(stays, tmp_path)
        assert (changes.found, ("hotel", "Harbour") in changes.tested) == ([], True)


def test_a_fall_is_dated_from_its_start(tmp_path):
    stays = Stays(20_000)
    stays.complaint_rates[(stays.hotels == "Castle") & (stays.days >= np.datetime64("2025-10-01")), 3] = 0.05
    change = changes_in(stays.draw(), tmp_path).called_out[0]
    assert (change.headline, change.when) == ("hotel Castle: complaints about price fell", "2025-10 to 2025-12")


def test_more_reviews_of_a_noisy_hotel_are_a_change_of_mix(tmp_path):
    stays = Stays(12_000)
    stays.hotels[(stays.days >= DECEMBER) & (stays.rng.random(12_000) < 0.6)] = "Airport"
    stays.complaint_rates[stays.hotels == "Airport", 0] = 0.5
    changes = changes_in(stays.draw(), tmp_path)
    assert changes.called_out == []
    [change] = [change for change in changes.found if change.column is None]
    assert "another mix of hotel: Airport went from 19% to 69%" in change.mix


def test_a_real_rise_is_not_explained_away_by_ratings_authors_or_batches(tmp_path):
    stays = Stays()
    stays.complaint_rates[stays.days >= DECEMBER, 0] = 0.3
    columns = {
        "author": stays.rng.integers(0, 3000, 6000).astype(str),
        "batch": np.char.add("batch ", stays.days.astype("datetime64[M]").astype(int).astype(str)),
    }
    change = changes_in(stays.draw(), tmp_path, more_columns=columns).called_out[0]
    assert change.headline == "All reviews: complaints about noise rose"


def test_with_no_sentiment_mentions_are_tested(tmp_path):
    changes = changes_in(Stays(12_000).with_noise_at_the_harbour().draw(), tmp_path, has_sentiment=False)
    assert changes.called_out[0].headline == "hotel Harbour: mentions of noise rose"


def test_false_alarms_among_thousands_of_comparisons_keep_to_their_rate():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        reviews = rng.poisson(rng.uniform(2, 300, (50, 1)), (50, 18))
        hits = rng.binomial(reviews[..., None], rng.uniform(0.01, 0.4, (50, 1, 10)))
        alarms += bool(find_shifts(reviews, hits, 0.05).shifts)
    assert alarms <= 5


@pytest.mark.parametrize(
    ("reviews", "shares", "is_called_out"),
    [
        (1_000, [0.1] * 11 + [0.2], True),
        (1_000_000, [0.1] * 11 + [0.105], False),  # certain, and too small to matter
        (10_000, [0.08, 0.14, 0.1, 0.06, 0.15, 0.09, 0.13, 0.07, 0.12, 0.08, 0.1, 0.14], False),  # it always swings
        (1_000, [0.1] * 10 + [0.4, 0.1], False),  # it is over
        (1, [0] * 11 + [1], False),
    ],
)
def test_what_counts_as_a_change(reviews, shares, is_called_out):
    hits = np.rint(reviews * np.array(shares)).astype(int)[None, :, None]
    assert bool(find_shifts(np.full((1, 12), reviews), hits, 0.01).shifts) == is_called_out
