"""Candidate names for sets, by beam search (the paper's eq. 3)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ..models import int8
from ..models.batching import Batcher
from ..models.compute import Compute, core_count
from ..models.loading import load_tokenizer, use_threads
from ..models.references import ModelReference
from ..taxonomy.entities import Entity
from ..taxonomy.names import loose_key, spelling_key
from .folder import GeneratorCard, load_merged
from .preparation import InputWriter
from .records import Candidate
from .search.int8_search import LEAST_NAMES_FOR_SHORTLIST, Int8Search, shortlist
from .search.settings import Beam, Search

if TYPE_CHECKING:
    from .search.torch_search import TorchSearch

_MOST_HELPERS = 8


class Generator:
    """A sequence-to-sequence model that writes names. On a GPU, the other cores prepare its inputs."""

    def __init__(
        self,
        model: ModelReference,
        card: GeneratorCard,
        search: Search,
        compute: Compute,
        threads: int = 0,
        batch_tokens: int | None = None,
    ) -> None:
        folder, cores = model.fetch(), core_count(threads)
        base = card.base_folder(folder)
        self.writer = InputWriter(folder, card.form, min(cores - 1, _MOST_HELPERS) if compute.uses_gpu else 0)
        self.tokenizer = load_tokenizer(base)
        self.tokenizer.enable_truncation(card.input_tokens)
        self.search: Int8Search | TorchSearch
        if compute.int8 and int8.can_convert(base):
            names = self.writer.patterns.names
            tokens = partial(shortlist, self.tokenizer, names) if len(names) >= LEAST_NAMES_FOR_SHORTLIST else None
            copy = int8.converted(model.revision, base, partial(load_merged, folder, card, Compute()), tokens)
            self.search = Int8Search(copy, self.tokenizer, cores, search)
            self.batcher = Batcher(batch_tokens or 1536, cores)
        else:
            from .search import torch_search

            use_threads(threads)
            self.search = torch_search.TorchSearch(load_merged(folder, card, compute), search)
            self.batcher = self.search.batcher(compute, batch_tokens)

    def candidates(self, sets: Sequence[Sequence[Entity]]) -> list[list[Candidate]]:
        """Give each set's distinct names, in beam order."""
        return [candidates for texts in self.writer.texts(sets) for candidates in self.complete(texts)]

    def complete(self, inputs: Sequence[str]) -> list[list[Candidate]]:
        """Give the names for inputs that are written already."""
        encodings = self.tokenizer.encode_batch(list(inputs))
        return [self._distinct(beams) for beams in self.batcher.map(self.search, encodings, self.search.cost)]

    def _distinct(self, beams: list[Beam]) -> list[Candidate]:
        by_key: dict[str, Candidate] = {}
        for beam in beams:
            name = " ".join(self.tokenizer.decode(beam.tokens).split())
            candidate = Candidate(name=name, log_probability=beam.log_probability, tokens=len(beam.tokens))
            if loose_key(name):  # it has a letter or a digit
                by_key.setdefault(spelling_key(name), candidate)
        return list(by_key.values())
