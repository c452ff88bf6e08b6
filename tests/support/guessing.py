"""A tagging method with no model, for tests of `experiment`."""

import numpy as np

from sortal.aspects.default.method import DefaultMethod
from sortal.aspects.scorer import Scorer
from sortal.aspects.state import FitFacts

from . import wait_for


class Guesser(Scorer):
    """Gives every review the first aspect with seed 0, and the first two with seed 1."""

    def __init__(self, state):
        self.state = state

    def score(self, passages):
        return np.tile(np.eye(len(self.state.aspects))[: self.state.settings.seed + 1].sum(0), (len(passages), 1))

    def pool(self, scores, starts):
        return scores[starts], scores[starts] > 0


class MeetingMethod(DefaultMethod):
    """Each fit waits until another has begun, so two can finish only if they run at once."""

    def __init__(self, meeting):
        self.meeting = meeting

    def fit(self, request, sample, compute, threads=0):
        (self.meeting / str(request.settings.seed)).touch()
        wait_for(lambda: len(list(self.meeting.iterdir())) == 2)
        return Guesser(self.state(request, {}, FitFacts(0, 0, {})))
