"""A language model's perplexity (the paper's eq. 4) for groups of sentences that share their beginnings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from ...models.batching import Batcher
from ...models.compute import Compute
from ...models.loading import load_model, load_tokenizer, padded, use_threads
from ...models.references import ModelReference


class PrefixTree:
    """Sentences merged at their common beginnings, so that the model reads each beginning once. Nodes are numbered."""

    def __init__(self, sentences: Sequence[Sequence[int]], start_token: int) -> None:
        self.tokens, self.parents, self.depths = [start_token], [0], [0]
        self.paths: list[list[int]] = []  # each sentence's nodes
        children: dict[tuple[int, int], int] = {}
        for sentence in sentences:
            path = [0]
            for token in sentence:
                if (path[-1], token) not in children:
                    children[path[-1], token] = len(self.tokens)
                    self.tokens.append(token)
                    self.parents.append(path[-1])
                    self.depths.append(len(path))
                path.append(children[path[-1], token])
            self.paths.append(path[1:])
        self.inner_nodes = sorted(set(self.parents))  # a leaf is predicted, and never read

    def __len__(self) -> int:
        return len(self.inner_nodes)

    def attention(self, width: int) -> np.ndarray:
        """Let each inner node see itself and its ancestors: (width, width)."""
        place = {node: index for index, node in enumerate(self.inner_nodes)}
        sees = np.eye(width, dtype=bool)
        for index, node in enumerate(self.inner_nodes):
            sees[index] |= sees[place[self.parents[node]]]
        return sees


class LanguageModel:
    """A causal language model that scores sentences."""

    def __init__(
        self, model: ModelReference, compute: Compute, threads: int = 0, batch_tokens: int | None = None
    ) -> None:
        use_threads(threads)
        self.compute = compute
        self.model = load_model("AutoModelForCausalLM", model.fetch(), compute)
        self.tokenizer = load_tokenizer(model.fetch())
        self.batcher = Batcher(batch_tokens or (8192 if compute.uses_gpu else 512))

    def log_perplexities(self, groups: Sequence[Sequence[str]]) -> list[list[float]]:
        """Score each sentence of each group. The first token is scored too, after the start token."""
        return self.batcher.map(self._score, list(map(self.tree_of, groups)))

    def tree_of(self, sentences: Sequence[str]) -> PrefixTree:
        encodings = self.tokenizer.encode_batch(list(sentences))
        return PrefixTree([encoding.ids for encoding in encodings], self.model.config.bos_token_id)

    @torch.inference_mode()
    def surprises(self, trees: Sequence[PrefixTree]) -> torch.Tensor:
        """Give the negative log-probability of each node's token after its ancestors: (trees, nodes)."""
        device, dtype = self.compute.torch_device, self.compute.dtype
        ids, _ = padded([[tree.tokens[node] for node in tree.inner_nodes] for tree in trees], device)
        positions, _ = padded([[tree.depths[node] for node in tree.inner_nodes] for tree in trees], device)
        sees = torch.as_tensor(np.stack([tree.attention(ids.shape[1]) for tree in trees])).to(device)
        mask = torch.where(sees, 0.0, torch.finfo(dtype).min).to(dtype)[:, None]  # (trees, 1, inner, inner)
        logits = self.model(input_ids=ids, position_ids=positions, attention_mask=mask, use_cache=False).logits
        normalisers = torch.stack([of_tree.float().logsumexp(-1) for of_tree in logits])  # (trees, inner)
        parents, _ = padded([np.searchsorted(tree.inner_nodes, tree.parents).tolist() for tree in trees], device)
        tokens, _ = padded([tree.tokens for tree in trees], device)  # (trees, nodes), as are `parents`
        rows = torch.arange(len(trees), device=device)[:, None]
        return normalisers[rows, parents] - logits[rows, parents, tokens].float()

    def _score(self, trees: list[PrefixTree]) -> list[list[float]]:
        surprises = self.surprises(trees).cpu().numpy()
        return [[float(by_node[path].mean()) for path in tree.paths] for tree, by_node in zip(trees, surprises)]
