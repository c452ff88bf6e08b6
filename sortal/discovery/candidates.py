"""The aspects that are tried as themes: common ones that come with Sortal, and the reviews' own phrases.

`common_aspects.txt` is model-written. It condenses the aspects that the opinion encoders were trained on, and words
each so that it suits any kind of review.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..aspects.definitions import Aspect
from ..taxonomy.likeness import wording
from .phrases import Phrases

_LINES = Path(__file__).with_name("common_aspects.txt").read_text(encoding="utf-8").splitlines()
COMMON_ASPECTS = [Aspect(name, description) for name, description in (line.split(" | ") for line in _LINES)]
_MOST_PHRASES = 150
_LIST_SEPARATOR = re.compile(r"[,:;/&]| and | or ")


class Candidate(NamedTuple):
    aspect: Aspect  # a phrase has no description yet
    mentions: float = math.inf  # of a phrase, weighted; a common aspect needs none

    @property
    def is_phrase(self) -> bool:
        return not self.aspect.description


def list_candidates(phrases: Phrases, taken: Sequence[Aspect]) -> list[Candidate]:
    """List the common aspects and then the phrases, less those that a taken aspect names or lists."""
    texts = (text for aspect in taken for text in (aspect.name.replace("_", " "), aspect.description))
    named = {wording(term) for text in texts for term in (text, *_LIST_SEPARATOR.split(text))}
    common = [Candidate(aspect) for aspect in COMMON_ASPECTS if wording(aspect.name) not in named]
    named.update(wording(aspect.name) for aspect in COMMON_ASPECTS)
    own = [
        Candidate(Aspect(text), mentions) for text, mentions in phrases.possible_aspects() if wording(text) not in named
    ]
    return [*common, *own[:_MOST_PHRASES]]
