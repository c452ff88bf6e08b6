"""The default tagger's head, on random token states."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal.aspects.default.encoded import EncodedPassage, EncodedReviews
from sortal.aspects.default.head import Head, features, word_cosines, word_mask


def head_with(thresholds, rng):
    count = len(thresholds)
    shapes = (8,), (count, 8), (8 + count + 1, count), (1,)
    return Head(*(rng.normal(size=shape) / 4 for shape in shapes), np.array(thresholds))


@given(st.floats(0.3, 0.5), st.lists(st.floats(0, 1), min_size=1))
def test_scores_keep_the_chances_order_and_pass_one_half_at_the_threshold(threshold, chances):
    chances = np.sort(np.round(chances, 6))
    scores = head_with([threshold], np.random.default_rng(0)).scores(chances[:, None])[:, 0]
    assert (np.diff(scores) >= 0).all()
    clear = np.abs(chances - threshold) > 1e-9
    assert ((scores > 0.5) == (chances > threshold))[clear].all()
    assert (scores == chances)[(chances <= threshold) | (chances >= 0.6)].all()


@given(st.lists(st.integers(1, 6), min_size=1, max_size=5))
def test_fitting_sees_the_features_that_tagging_does(word_counts):
    rng = np.random.default_rng(0)
    head, vectors = head_with([0.5] * 3, rng), rng.normal(size=(len(word_counts), 8))
    states = rng.normal(size=(len(word_counts), max(word_counts) + 2, 8))
    mask = (np.arange(states.shape[1]) < np.array(word_counts)[:, None] + 2).astype(float)
    cosines = word_cosines(np, states, word_mask(np, mask), head.centre, head.queries)
    passages = [
        EncodedPassage("", vector, padded[1 : 1 + count]) for vector, padded, count in zip(vectors, states, word_counts)
    ]
    in_tagging = features(np, vectors, cosines.max(1), head.centre)
    assert EncodedReviews([passages]).features(head) == pytest.approx(in_tagging, abs=1e-4)
