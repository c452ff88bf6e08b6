"""The paper's selection: a representative entity, perplexity over Hearst templates (eq. 4), the ensemble (eq. 5)."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from sklearn.cluster import KMeans

from ...models.compute import Compute
from ...models.references import ModelReference
from ...taxonomy.entities import Entity
from ...taxonomy.membership import Support
from ..records import Candidate, RankedName, ranked_name
from .conceptual import tfidf
from .perplexity import LanguageModel

TEMPLATES = ("{y} such as {x}", "{x} and other {y}", "{y} including {x}", "{y}, especially {x}", "{x} is a {y}")
LAMBDA = 0.85  # the confidence above which a beam keeps its place
CLUSTERS = 3


def representative(members: Sequence[Entity]) -> str:
    """Give the title of the member nearest the centre of the largest cluster, less any "(film)" or the like."""
    vectors, _ = tfidf([member["text"] for member in members])
    nearest = 0
    if vectors is not None and len(members) > 2:
        with warnings.catch_warnings(action="ignore"):  # equal texts make fewer clusters than asked for
            clusters = KMeans(min(CLUSTERS, len(members) // 2), n_init=1, random_state=0).fit(vectors)
        largest = np.bincount(clusters.labels_).argmax()
        distances = np.where(clusters.labels_ == largest, clusters.transform(vectors)[:, largest], np.inf)
        nearest = int(distances.round(6).argmin())
    title = re.sub(r" \([^()]*\)$", "", members[nearest]["title"] or members[nearest]["text"])
    return " ".join(title.split()[:12])[:100]


def confidence(candidate: Candidate) -> float:
    """Give the geometric mean of the tokens' probabilities. Their product could exceed lambda for one beam only."""
    return math.exp(candidate["log_probability"] / candidate["tokens"])


def ensemble(confidences: Sequence[float], perplexities: Sequence[float]) -> list[int]:
    """Order the beams: the first, then those above lambda, then the rest by rising perplexity."""
    beams = range(len(confidences))
    trusted = [beam for beam in beams if beam == 0 or confidences[beam] > LAMBDA]
    return trusted + sorted((beam for beam in beams if beam not in trusted), key=perplexities.__getitem__)


class PromptRanker:
    """Ranks names by the generator's confidence, and then by how well they read beside a member's title."""

    def __init__(
        self, model: ModelReference, compute: Compute, threads: int = 0, batch_tokens: int | None = None
    ) -> None:
        self.language_model = LanguageModel(model, compute, threads, batch_tokens)

    def rank(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[RankedName]]:
        rankings = []
        for members, candidates, perplexities in zip(sets, beams, self.perplexities(sets, beams)):
            confidences = list(map(confidence, candidates))
            order = ensemble(confidences, perplexities)
            scores = accumulate((confidences[beam] for beam in order), min)  # so that they never rise down the list
            support = Support(members)
            rankings.append(
                [ranked_name(candidates[beam]["name"], score, support) for beam, score in zip(order, scores)]
            )
        return rankings

    def perplexities(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[float]]:
        """Give each candidate's perplexity, as the geometric mean over the templates."""
        groups = [
            [template.format(x=entity, y=candidate["name"]) for candidate in candidates for template in TEMPLATES]
            for entity, candidates in zip(map(representative, sets), beams)
        ]
        logarithms = self.language_model.log_perplexities(groups)
        return [np.exp(np.reshape(of_set, (-1, len(TEMPLATES))).mean(1)).tolist() for of_set in logarithms]
