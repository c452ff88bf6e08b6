"""An opinion encoder in training: a frozen BERT with a low-rank adapter, under the tagger's own head."""

from itertools import accumulate

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sortal.aspects.default.head import word_cosines, word_mask
from sortal.aspects.default.prototypes import opinion_queries
from sortal.aspects.default.sentiment import NEITHER, TONES, passage_readings
from sortal.aspects.default.weights import flattened
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder, pooled
from sortal.models.loading import load_model, load_tokenizer
from sortal.models.references import ModelReference

from .batches import ABSENT, Batch

_RANK = 32
_LONGEST_PASSAGE = 96  # tokens
_ATTENTION_BLOCK = 80  # tokens, of several passages that attend in one call
_SENTIMENT_WEIGHT, _OVERALL_WEIGHT, _ANCHOR_WEIGHT = 1.5, 0.4, 3.0
_MOSTLY_NEUTRAL = "mams"  # it was picked for that, so its neutral labels count for less


class Adapted(nn.Module):
    """A frozen linear layer, plus a product of low rank."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(_RANK, layer.in_features) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, _RANK))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self.layer(inputs), inputs @ self.down.T, self.up.T)


class Network(nn.Module):
    def __init__(self, base: ModelReference, frozen_layers: int, compute: Compute, threads: int) -> None:
        super().__init__()
        self.compute, self.tokenizer = compute, load_tokenizer(base.fetch())
        self.tokenizer.enable_truncation(_LONGEST_PASSAGE)
        self.untouched, self.untouched_vectors = Encoder(base, compute, threads), {}
        self.bert = load_model("AutoModel", base.fetch(), Compute()).requires_grad_(False)
        for block in self.bert.encoder.layer[frozen_layers:]:
            for name, layer in list(block.named_modules()):
                if isinstance(layer, nn.Linear):
                    block.set_submodule(name, Adapted(layer))
        width = self.bert.config.hidden_size
        self.background, self.opinion = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.zeros(width))
        self.readers = nn.Parameter(torch.zeros(width, TONES))
        self.log_scales = nn.Parameter(torch.tensor([8.0, 6.0, 8.0]).log())  # of the sentence, the word and the focus
        self.bias, self.contrast = nn.Parameter(torch.tensor([-3.3])), nn.Parameter(torch.tensor([1.0]))
        self.to(compute.torch_device)

    def head_parameters(self) -> list[nn.Parameter]:
        """List those that start far from where they end, and so learn faster."""
        return [self.readers, self.log_scales, self.bias, self.contrast]

    def states(self, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """Run BERT on the texts' tokens end to end, so that no time goes on padding. Gives states and their mask."""
        ids = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]
        lengths = torch.tensor(list(map(len, ids)), device=self.bias.device)
        mask = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
        text_of, positions = mask.nonzero().T  # both (tokens,)
        tokens = lengths.new_tensor([[token for of_text in ids for token in of_text]])
        hidden = self.bert.embeddings(tokens, torch.zeros_like(tokens), positions[None])[0]  # (tokens, width)

        starts = [0]
        for end in accumulate(map(len, ids[:-1])):
            if end - starts[-1] > _ATTENTION_BLOCK:
                starts.append(end)
        sizes = np.diff([*starts, len(hidden)]).tolist()
        may_attend = [part[:, None] == part for part in text_of.split(sizes)]
        for block in self.bert.encoder.layer:
            attention = block.attention.self
            by_head = (
                project(hidden).unflatten(1, (attention.num_attention_heads, -1)).transpose(0, 1)[None]
                for project in (attention.query, attention.key, attention.value)
            )
            blocks = [part.float().split(sizes, 2) for part in by_head]
            with self.compute.autocast(enabled=False):  # on CPUs, its gradient is slower in bf16
                attended = torch.cat(list(map(functional.scaled_dot_product_attention, *blocks, may_attend)), 2)
            hidden = block.attention.output(attended[0].transpose(0, 1).flatten(1), hidden)
            hidden = block.output(block.intermediate(hidden), hidden)
        return hidden.new_zeros(*mask.shape, hidden.shape[1]).index_put((mask,), hidden), mask.float()

    def loss(self, batch: Batch) -> torch.Tensor:
        """Add up the errors in aspects and in sentiment, and how far the vectors have left the base model's."""
        passages = [passage for item in batch.items for passage in item.passages]
        count, sizes = len(passages), [len(item.passages) for item in batch.items]
        with self.compute.autocast():
            states, mask = self.states(passages + batch.queries)
        vectors = pooled("mean", torch, states, mask)
        drift = 1 - (vectors * self._untouched_vectors(passages + batch.queries)).sum(1)

        sentence_scale, word_scale, focus = self.log_scales.exp()
        queries = opinion_queries(vectors[count:], self.background, self.contrast)
        states, is_word = states[:count], word_mask(torch, mask[:count])
        cosines = word_cosines(torch, states, is_word, torch.zeros_like(self.opinion), queries)
        log_odds = sentence_scale * vectors[:count] @ (queries + self.opinion / 4).T + word_scale * cosines.amax(1)
        readings = passage_readings(torch, states @ self.readers, cosines, is_word, focus)

        by_item = list(zip((log_odds + self.bias).split(sizes), readings.split(sizes)))
        best = torch.stack([odds.amax(0) for odds, _ in by_item])  # (items, queries)
        tones = torch.stack([(odds.detach().softmax(0)[..., None] * read[:, :-1]).sum(0) for odds, read in by_item])
        overall = torch.stack([read[:, -1].mean(0) for _, read in by_item])
        right_tones, right_overall = (best.new_tensor(part).long() for part in (batch.tones, batch.overall_tones))
        tone_weights = best.new_ones(TONES)
        tone_weights[NEITHER] = 0.4 if batch.domain == _MOSTLY_NEUTRAL else 1
        summed = {"weight": tone_weights, "ignore_index": ABSENT, "reduction": "sum", "label_smoothing": 0.03}
        errors = (
            functional.binary_cross_entropy_with_logits(
                best, (right_tones != ABSENT).float(), pos_weight=best.new_tensor(2), reduction="sum"
            )
            + _SENTIMENT_WEIGHT * functional.cross_entropy(tones.flatten(0, 1), right_tones.flatten(), **summed)
            + _OVERALL_WEIGHT * functional.cross_entropy(overall, right_overall, **summed)
        )
        return errors / count + _ANCHOR_WEIGHT * (drift[:count].mean() + drift[count:].mean())

    def arrays(self) -> dict[str, np.ndarray]:
        """Give what was learnt, under the names that Sortal reads."""
        adapter = {name: weight.half() for name, weight in self.bert.named_parameters() if weight.requires_grad}
        sentiment = {"readers": self.readers, "focus": self.log_scales[2:].exp()}
        head = {"background": self.background, "opinion": self.opinion / 4, "contrast": self.contrast}
        tensors = head | flattened({"adapter": adapter, "sentiment": sentiment})
        return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}

    def _untouched_vectors(self, texts: list[str]) -> torch.Tensor:
        if new := [text for text in dict.fromkeys(texts) if text not in self.untouched_vectors]:
            self.untouched_vectors.update(zip(new, self.untouched.vectors(new)))
        return self.bias.new_tensor(np.array([self.untouched_vectors[text] for text in texts]))
