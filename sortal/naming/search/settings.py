"""What a beam search is asked for, and what it gives."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Search:
    beams: int = 10
    length_penalty: float = 0.0  # 0 orders beams by their summed log-probability, 1 by its mean over tokens
    no_repeat: int = 3  # no run of this many tokens occurs twice; 0 allows any
    max_tokens: int = 24


class Beam(NamedTuple):
    tokens: list[int]
    log_probability: float  # summed over the tokens
