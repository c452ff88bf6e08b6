"""The pointer-generator with coverage (See, Liu and Manning 2017), and NATS's replacement of unknown words."""

import random
import re
from collections import Counter
from collections.abc import Sequence

import torch
from torch import nn

from sortal.models.loading import padded

PAD, UNKNOWN, START, END = range(4)
SPECIAL = ["<pad>", "<unk>", "<s>", "</s>"]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s]", text.lower())


class PointerGenerator(nn.Module):
    def __init__(self, pairs: Sequence[tuple[str, str]], input_words: int, size: int = 5000, width: int = 256) -> None:
        """Its vocabulary is the `size` words that the most of the (text, name) pairs hold. A name counts five times."""
        super().__init__()
        counts = Counter(word for text, name in pairs for word in [*dict.fromkeys(words_of(text)), *words_of(name) * 5])
        self.words = SPECIAL + [word for word, _ in counts.most_common(size)]
        self.ids, self.input_words = {word: i for i, word in enumerate(self.words)}, input_words
        self.embed = nn.Embedding(len(self.words), width // 2)
        self.encoder = nn.LSTM(width // 2, width // 2, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTMCell(width // 2, width)
        self.key, self.query, self.covered, self.energy = (
            nn.Linear(*shape) for shape in ((width, width // 2), (width, width // 2), (1, width // 2), (width // 2, 1))
        )
        self.vocabulary = nn.Sequential(nn.Linear(2 * width, width // 2), nn.Linear(width // 2, len(self.words)))
        self.switch = nn.Linear(2 * width + width // 2, 1)

    def _source(self, text: str) -> tuple[list[str], dict[str, int]]:
        """Its words, and ids past the vocabulary for those that can only be copied."""
        source = words_of(text)[: self.input_words] or ["."]
        rare = dict.fromkeys(word for word in source if word not in self.ids)
        return source, {word: i for i, word in enumerate(rare, len(self.words))}

    def _ids(self, words: Sequence[str], rare: dict[str, int]) -> list[int]:
        return [self.ids.get(word) or rare.get(word, UNKNOWN) for word in words]

    def _embedded(self, ids: torch.Tensor) -> torch.Tensor:
        return self.embed(ids.where(ids < len(self.words), UNKNOWN))

    def _encode(self, sources: list[list[int]]) -> tuple[tuple, tuple]:
        """What each step reads, and the first state: the decoder's two vectors, and the coverage."""
        ids, mask = padded(sources, str(self.embed.weight.device))
        states = self.encoder(self._embedded(ids))[0]
        first = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return (ids, states, self.key(states)), (first, first, torch.zeros_like(mask, dtype=first.dtype))

    def step(self, last: torch.Tensor, memory: tuple, state: tuple) -> tuple[torch.Tensor, torch.Tensor, tuple]:
        """Probabilities over the vocabulary and then the rare words, the attention, and the next state."""
        (ids, states, keys), (hidden, cell, coverage), read = memory, state, self._embedded(last)
        hidden, cell = self.decoder(read, (hidden, cell))
        energies = self.energy((keys + self.query(hidden)[:, None] + self.covered(coverage[..., None])).tanh())[..., 0]
        attention = energies.masked_fill(ids == PAD, -torch.inf).softmax(1)
        seen = torch.cat([hidden, (attention[:, None] @ states)[:, 0]], 1)
        writes = self.switch(torch.cat([seen, read], 1)).sigmoid()
        written = nn.functional.pad(writes * self.vocabulary(seen).softmax(1), (0, ids.shape[1]))
        copied = written.scatter_add(1, ids.expand_as(attention), (1 - writes) * attention)
        return copied, attention, (hidden, cell, coverage + attention)

    def loss(self, pairs: Sequence[tuple[str, str]], coverage_weight: float = 1.0) -> torch.Tensor:
        sources = [self._source(text) for text, _ in pairs]
        memory, state = self._encode([self._ids(*source) for source in sources])
        names = [[START, *self._ids(words_of(name), rare), END] for (_, name), (_, rare) in zip(pairs, sources)]
        targets, mask = padded(names, str(self.embed.weight.device))
        losses = []
        for last, wanted in zip(targets.T, targets.T[1:]):
            coverage = state[2]
            chances, attention, state = self.step(last, memory, state)
            surprise = -(chances.gather(1, wanted[:, None])[:, 0] + 1e-12).log()
            losses.append(surprise + coverage_weight * torch.minimum(attention, coverage).sum(1))
        return (torch.stack(losses, 1) * mask[:, 1:]).sum() / mask[:, 1:].sum()

    def fit(self, pairs: Sequence[tuple[str, str]], epochs: int) -> None:
        optimizer = torch.optim.Adam(self.parameters(), 3e-3)
        for epoch in range(epochs):
            order = random.Random(epoch).sample(list(pairs), len(pairs))
            for start in range(0, len(order), 16):
                self.loss(order[start : start + 16]).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 2.0)
                optimizer.step()
                optimizer.zero_grad()

    @torch.no_grad()
    def names(self, text: str, replace_unknown: bool, beams: int = 10, longest: int = 16) -> list[str]:
        """By beam search, best first. An unknown word's replacement is the source word with the most attention."""
        source, rare = self._source(text)
        memory, state = self._encode([self._ids(source, rare)])
        spelling, finished = self.words + list(rare), []
        last, totals, written = memory[0].new_full((1,), START), state[0].new_zeros(1), [[]]
        for length in range(1, longest + 1):
            chances, attention, state = self.step(last, memory, state)
            totals, best = (totals[:, None] + chances.log()).flatten().topk(beams)
            parents, last = best // chances.shape[1], best % chances.shape[1]
            attended = [source[place] for place in attention.argmax(1).tolist()]
            written = [
                [*written[parent], attended[parent] if replace_unknown and word == UNKNOWN else spelling[word]]
                for parent, word in zip(parents.tolist(), last.tolist())
            ]
            ended = (last == END) | (length == longest)
            finished += [(totals[i].item() / length, " ".join(written[i][:-1])) for i in ended.nonzero()[:, 0]]
            if len(finished) >= beams:
                break
            totals, state = totals.masked_fill(ended, -torch.inf), tuple(part[parents] for part in state)
        return [name for _, name in sorted(finished, reverse=True) if name]
