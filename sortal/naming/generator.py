"""Candidate names by beam search (the paper's eq. 3)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from .. import int8
from ..compute import Batcher, Compute
from ..models import ModelRef, load_tokenizer, padded, use_threads
from .entities import Entity, name_key
from .folder import Card, load_merged, model_input
from .patterns import Patterns, read_table
from .shortlist import LEAST_NAMES, shortlist

Beam = tuple[list[int], float]  # tokens, and the sum of their log-probabilities


class Candidate(TypedDict):
    name: str
    log_probability: float
    tokens: int


@dataclass(frozen=True)
class Search:
    beams: int = 10
    length_penalty: float = 0.0  # 0 orders beams by their summed log-probability, 1 by its mean over tokens
    no_repeat: int = 3
    max_tokens: int = 24


SEARCHES = {"default": Search(), "paper": Search(length_penalty=1.0)}


class Generator:
    def __init__(
        self,
        model: ModelRef,
        method: str,
        compute: Compute,
        threads: int = 0,
        batch_tokens: int | None = None,
        search: Search | None = None,
    ) -> None:
        folder = model.fetch()
        self.card = Card.read(folder, method)
        self.patterns = Patterns(read_table(folder))
        self.search = search or SEARCHES[method]
        base = self.card.base_folder(folder)
        self.tokenizer = load_tokenizer(base)
        self.tokenizer.enable_truncation(self.card.input_tokens)
        self.engine: _Int8 | _Torch
        self.batcher = Batcher(batch_tokens or (16384 if compute.device == "cuda" else 1536))
        if compute.int8 and int8.converts(base):
            names = self.patterns.names
            short = partial(shortlist, self.tokenizer, names) if len(names) >= LEAST_NAMES else None
            path = int8.converted(model.revision, base, lambda: load_merged(folder, self.card, Compute()), short)
            self.batcher.workers = int8.workers(threads)
            self.engine = _Int8(path, self.tokenizer, self.batcher.workers, self.search)
        else:
            self.engine = _Torch(folder, self.card, compute, threads, self.search)

    def candidates(self, sets: Sequence[Sequence[Entity]]) -> list[list[Candidate]]:
        return self.complete([model_input(members, self.card.input, self.patterns) for members in sets])

    def complete(self, inputs: Sequence[str]) -> list[list[Candidate]]:
        """For each input, distinct names in beam order."""
        encodings = self.tokenizer.encode_batch(list(inputs))
        return [self._distinct(beams) for beams in self.batcher.map(self.engine, encodings)]

    def _distinct(self, beams: list[Beam]) -> list[Candidate]:
        found: dict[str, Candidate] = {}
        for tokens, total in beams:
            name = " ".join(self.tokenizer.decode(tokens).split())
            found.setdefault(name_key(name), {"name": name, "log_probability": total, "tokens": len(tokens)})
        found.pop("", None)
        return list(found.values())


class _Int8:
    def __init__(self, path: str, tokenizer: Any, workers: int, search: Search) -> None:
        self.search, self.tokenizer = search, tokenizer
        self.translator = int8.load("Translator", path, workers)

    def __call__(self, encodings: list[Any]) -> list[list[Beam]]:
        search = self.search
        results = self.translator.translate_batch(
            [encoding.tokens for encoding in encodings],
            beam_size=search.beams,
            num_hypotheses=search.beams,
            length_penalty=search.length_penalty,
            no_repeat_ngram_size=search.no_repeat,
            max_decoding_length=search.max_tokens,
            use_vmap=True,  # the shortlist, if the model has one
            return_scores=True,
            return_end_token=True,
        )
        return [
            [
                (list(map(self.tokenizer.token_to_id, tokens)), score * len(tokens) ** search.length_penalty)
                for tokens, score in zip(result.hypotheses, result.scores)
            ]
            for result in results
        ]


class _Torch:
    def __init__(self, folder: Path, card: Card, compute: Compute, threads: int, search: Search) -> None:
        from transformers import GenerationConfig

        use_threads(threads)
        self.search, self.device = search, compute.device
        self.model = load_merged(folder, card, compute)
        own = self.model.generation_config  # of which only the special tokens are kept: a summariser's has a minimum
        special = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id", "forced_bos_token_id")
        self.model.generation_config = GenerationConfig(
            **{name: getattr(own, name) for name in special},
            num_beams=search.beams,
            num_return_sequences=search.beams,
            length_penalty=search.length_penalty,
            no_repeat_ngram_size=search.no_repeat,
            max_new_tokens=search.max_tokens,
            early_stopping=True,
            return_dict_in_generate=True,
            output_scores=True,
        )

    def __call__(self, encodings: list[Any]) -> list[list[Beam]]:
        ids, mask = padded([encoding.ids for encoding in encodings], self.device)
        output = self.model.generate(input_ids=ids, attention_mask=mask)
        lengths = (output.beam_indices >= 0).sum(1).tolist()
        beams = [
            (tokens[1 : 1 + length], score * length**self.search.length_penalty)
            for tokens, length, score in zip(output.sequences.tolist(), lengths, output.sequences_scores.tolist())
        ]
        return [beams[i : i + self.search.beams] for i in range(0, len(beams), self.search.beams)]
