"""Beam search in torch, for GPUs and for full precision. It finds what `transformers`' `generate` finds."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ...models.batching import Batcher
from ...models.compute import Compute
from ...models.loading import padded
from .decoders import start_decoder
from .settings import Beam, Search

_NO_BEAM = -1e9  # the score of a place that holds no beam
_DECODING_COST = 64  # each set's beams take about as much memory as this many tokens of input


class TorchSearch:
    """Finds the best beams for each input of a batch."""

    def __init__(self, model: Any, search: Search) -> None:
        self.model, self.search = model, search

    @staticmethod
    def batcher(compute: Compute, batch_tokens: int | None = None) -> Batcher:
        return Batcher(batch_tokens or (32768 if compute.uses_gpu else 2048))

    @staticmethod
    def cost(encoding: Any) -> int:
        """Give an input's part of a batch's budget, in tokens."""
        return len(encoding) + _DECODING_COST

    @torch.inference_mode()
    def __call__(self, encodings: list[Any]) -> list[list[Beam]]:
        ids, mask = padded([encoding.ids for encoding in encodings], self.model.device)
        beams = Beams(self.model, ids, mask, self.search)
        for step in range(self.search.max_tokens):
            beams.extend(step)
            if beams.is_done():
                break
        return beams.finished_beams()


class Beams:
    """The open and the finished beams of a batch of sets. A set is done once it has as many finished as open ones."""

    def __init__(self, model: Any, ids: Tensor, mask: Tensor, search: Search) -> None:
        special = model.generation_config  # only its tokens are used: a summariser's also has a minimum length
        start = special.bos_token_id if special.decoder_start_token_id is None else special.decoder_start_token_id
        self.search, self.forced_first = search, special.forced_bos_token_id
        self.end_tokens = ids.new_tensor(special.eos_token_id).flatten()
        self.decoder = start_decoder(model, ids, mask, search.beams, search.max_tokens)
        shape = (len(ids), search.beams)
        self.tokens = ids.new_full((*shape, 1 + search.max_tokens), start)  # (sets, beams, start + steps)
        self.totals = ids.new_full(shape, _NO_BEAM, dtype=torch.float32)  # summed log-probabilities
        self.totals[:, 0] = 0
        self.finished_tokens = self.tokens.clone()
        self.finished_scores = torch.full_like(self.totals, _NO_BEAM)  # after the length penalty, best first
        self.finished_lengths = ids.new_zeros(shape)

    @property
    def is_full(self) -> Tensor:
        """Which sets are done: (sets, 1)."""
        return self.finished_scores[:, -1:] > _NO_BEAM / 2

    def is_done(self) -> bool:
        return bool(self.is_full.all())

    def extend(self, step: int) -> None:
        """Add a token to every open beam, and keep the best."""
        beams, length = self.search.beams, step + 1
        log_probabilities = self._next_log_probabilities(step)  # (sets, beams, vocabulary)
        vocabulary = log_probabilities.shape[-1]
        wanted = beams * (1 + len(self.end_tokens))  # so that enough stay open if every beam ends
        totals, chosen = log_probabilities.add_(self.totals[:, :, None]).flatten(1).topk(wanted)  # (sets, wanted)
        parents, newest = chosen // vocabulary, chosen % vocabulary
        tokens = _pick(self.tokens, parents)  # (sets, wanted, start + steps)
        tokens[:, :, length] = newest
        ended = (newest[:, :, None] == self.end_tokens).any(-1) | (length == self.search.max_tokens)
        self._finish(tokens[:, :beams], totals[:, :beams], ended[:, :beams], length)
        self.totals, kept = totals.masked_fill(ended, _NO_BEAM).topk(beams)
        self.tokens = _pick(tokens, kept)
        self.decoder.follow(parents.gather(1, kept))

    def finished_beams(self) -> list[list[Beam]]:
        """List each set's finished beams, best first."""
        sets = zip(self.finished_tokens.tolist(), self.finished_lengths.tolist(), self.finished_scores.tolist())
        return [
            [
                Beam(tokens[1 : 1 + length], score * length**self.search.length_penalty)
                for tokens, length, score in zip(*beams)
                if score > _NO_BEAM / 2
            ]
            for beams in sets
        ]

    def _next_log_probabilities(self, step: int) -> Tensor:
        logits = self.decoder.logits(self.tokens[:, :, step], step)
        log_probabilities = logits.log_softmax(-1, dtype=torch.float32)
        if step == 0 and self.forced_first is not None:
            log_probabilities.fill_(-torch.inf)[:, :, self.forced_first] = 0
        elif 0 < self.search.no_repeat <= step + 1:
            self._forbid_repeats(log_probabilities, step)
        return log_probabilities

    def _forbid_repeats(self, log_probabilities: Tensor, step: int) -> None:
        """Rule out each token that would complete a run that its beam holds already."""
        size = self.search.no_repeat
        runs = self.tokens.unfold(2, size, 1)  # (sets, beams, runs, size)
        latest = self.tokens[:, :, None, step + 2 - size : step + 1]  # (sets, beams, 1, size - 1)
        is_written = torch.arange(runs.shape[2], device=runs.device) + size <= step + 1
        repeats = (runs[..., :-1] == latest).all(-1) & is_written  # (sets, beams, runs)
        log_probabilities.scatter_add_(2, runs[..., -1], torch.where(repeats, -torch.inf, 0.0))

    def _finish(self, tokens: Tensor, totals: Tensor, ended: Tensor, length: int) -> None:
        """Merge the beams that have just ended into the finished ones."""
        counts = ended & ~self.is_full & (totals > _NO_BEAM / 2)
        scores = torch.where(counts, totals / length**self.search.length_penalty, _NO_BEAM)
        lengths = torch.full_like(self.finished_lengths, length)
        self.finished_scores, kept = torch.cat([self.finished_scores, scores], 1).topk(self.search.beams)
        self.finished_tokens = _pick(torch.cat([self.finished_tokens, tokens], 1), kept)
        self.finished_lengths = torch.cat([self.finished_lengths, lengths], 1).gather(1, kept)


def _pick(tokens: Tensor, beams: Tensor) -> Tensor:
    """Take, for each set, the tokens of the given beams."""
    return tokens.take_along_dim(beams[:, :, None], dim=1)
