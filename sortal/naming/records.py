"""What passes from the generator to a ranker, and from there to the results. Dicts, since they are Arrow rows too."""

from collections.abc import Sequence
from typing import Protocol, TypedDict

from ..taxonomy.entities import Entity
from ..taxonomy.membership import Support


class Candidate(TypedDict):
    name: str
    log_probability: float
    tokens: int


class RankedName(TypedDict):
    name: str
    score: float
    evidence: list[str]
    misfits: list[str]


class Ranker(Protocol):
    def rank(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[RankedName]]:
        """Order each set's candidates, best first."""


def ranked_name(name: str, score: float, support: Support) -> RankedName:
    return RankedName(name=name, score=round(score, 4), evidence=support.evidence(name), misfits=support.misfits(name))
