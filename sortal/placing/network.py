"""The small network that turns a pair's features into the chance of membership."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from .features import Features, Pairs

PACKAGED_NETWORK = Path(__file__).with_name("trained") / "network.safetensors"
_WORD_WIDTH, _WORD_OUTPUTS, _PAIR_WIDTH, _PAIR_OUTPUTS = 48, 24, 96, 40
_USUAL_LOG_ODDS = -3.0


class Inputs(NamedTuple):
    pairs: Tensor  # (pairs, features)
    words: Tensor  # (words, features)
    word_counts: Tensor  # (pairs,)
    items: Tensor  # (pairs,), sorted
    is_candidate: Tensor  # (pairs,); an item's candidates compete with each other

    @staticmethod
    def of(pairs: Pairs, is_candidate: np.ndarray) -> Inputs:
        word_counts = np.bincount(pairs.name_words[0], minlength=len(pairs.items))
        tensors = map(torch.from_numpy, (word_counts, pairs.items.astype(np.int64), is_candidate))
        return Inputs(_stacked(pairs.features()), _stacked(pairs.word_features()), *tensors)


class LogOdds(NamedTuple):
    """Each is (pairs,)."""

    alone: Tensor  # that the item belongs, if it is not filed there
    among_candidates: Tensor  # the same, given the item's other candidates
    stray: Tensor  # that the item is misfiled, if it is filed there


class Network(nn.Module):
    """Judges each word of a name, then the pair, and then the pair among its rivals."""

    def __init__(self, pair_features: int, word_features: int) -> None:
        super().__init__()
        self.word = _layers(word_features, _WORD_WIDTH, _WORD_OUTPUTS)
        self.pair = _layers(pair_features + 2 * _WORD_OUTPUTS, _PAIR_WIDTH, _PAIR_OUTPUTS)
        self.alone = nn.Linear(_PAIR_OUTPUTS, 1)
        self.rivals = _layers(2 * _PAIR_OUTPUTS + 3, _PAIR_OUTPUTS, 2)

    @staticmethod
    def of(weights: Mapping[str, np.ndarray]) -> Network:
        network = Network(weights["pair.0.weight"].shape[1] - 2 * _WORD_OUTPUTS, weights["word.0.weight"].shape[1])
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return network

    def weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.numpy() for name, tensor in self.state_dict().items()}

    def shift_doubts(self, log_odds: float) -> None:
        self.get_parameter("rivals.2.bias").data[1] += log_odds

    @torch.inference_mode()
    def judge(self, pairs: Pairs, is_candidate: np.ndarray) -> LogOdds:
        return self(Inputs.of(pairs, is_candidate))

    def forward(self, inputs: Inputs) -> LogOdds:
        words, count = self.word(inputs.words).relu(), len(inputs.pairs)  # (words, word outputs)
        owners = torch.repeat_interleave(inputs.word_counts)[:, None].expand_as(words)
        blank = words.new_zeros(count, _WORD_OUTPUTS)
        pooled = [blank.scatter_add(0, owners, words) / 2, blank.scatter_reduce(0, owners, words, "amax")]
        pairs = self.pair(torch.cat([inputs.pairs, *pooled], 1)).relu()  # (pairs, pair outputs)
        alone = self.alone(pairs)[:, 0] + _USUAL_LOG_ODDS

        items, chances = inputs.items, alone.detach().sigmoid()
        shares = chances * inputs.is_candidate
        by_item = shares.new_zeros(int(items.max()) + 1 if count else 0)
        total, best = (
            by_item.index_add(0, items, shares)[items],
            by_item.scatter_reduce(0, items, shares, "amax")[items],
        )
        rivals = pairs.new_zeros(len(by_item), _PAIR_OUTPUTS).index_add(0, items, pairs * shares[:, None])[items]
        standing = torch.stack([((total - shares).relu() + 0.05).log(), best, chances / (best + chances + 1e-6)], 1)
        correction, stray = self.rivals(torch.cat([pairs, rivals / (total[:, None] + 0.1), standing], 1)).T
        return LogOdds(alone, alone + correction, stray - alone + _USUAL_LOG_ODDS)


@functools.cache
def packaged_network() -> Network:
    """Load the network that comes with Sortal. Tuning starts from it, and it judges names that have no members yet."""
    return Network.of(safetensors.numpy.load_file(PACKAGED_NETWORK))


def _layers(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(inplace=True), nn.Linear(width, outputs))


def _stacked(features: Features) -> Tensor:
    return torch.from_numpy(np.array(list(features.values()), np.float32)).T
