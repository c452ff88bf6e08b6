"""The paper's selection: a representative entity, perplexity over Hearst templates (eq. 4), the ensemble (eq. 5)."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from sklearn.cluster import KMeans

from ..compute import Batcher, Compute
from ..models import ModelRef, load_model, load_tokenizer, padded, use_threads
from .conceptual import tfidf
from .entities import Entity
from .generator import Candidate
from .support import Suggestion, Support

TEMPLATES = ("{y} such as {x}", "{x} and other {y}", "{y} including {x}", "{y}, especially {x}", "{x} is a {y}")
LAMBDA = 0.85
CLUSTERS = 3


def representative(members: Sequence[Entity]) -> str:
    """The title of the member nearest the centre of the largest cluster, less any "(film)" or the like."""
    vectors, _ = tfidf([member["text"] for member in members])
    nearest = 0
    if vectors is not None and len(members) > 2:
        with warnings.catch_warnings(action="ignore"):  # equal texts make fewer clusters than asked for
            clusters = KMeans(min(CLUSTERS, len(members) // 2), n_init=1, random_state=0).fit(vectors)
        largest = np.bincount(clusters.labels_).argmax()
        distances = np.where(clusters.labels_ == largest, clusters.transform(vectors)[:, largest], np.inf)
        nearest = int(distances.round(6).argmin())
    member = members[nearest]
    return " ".join(re.sub(r" \([^()]*\)$", "", member["title"] or member["text"]).split()[:12])[:100]


def confidence(candidate: Candidate) -> float:
    """The geometric mean of the tokens' probabilities. Their product could exceed lambda for one beam only."""
    return math.exp(candidate["log_probability"] / candidate["tokens"])


def ensemble(confidences: Sequence[float], perplexities: Sequence[float], threshold: float = LAMBDA) -> list[int]:
    """Places in the beam: the first, then those above the threshold, then the rest by rising perplexity."""
    places = range(len(confidences))
    trusted = [i for i in places if i == 0 or confidences[i] > threshold]
    return trusted + sorted((i for i in places if i not in trusted), key=perplexities.__getitem__)


class _Tree:
    """Sentences merged at their common beginnings, so that the language model reads each beginning once."""

    def __init__(self, sentences: Sequence[Sequence[int]], start: int) -> None:
        self.tokens, self.parents, self.depths = [start], [0], [0]
        self.paths: list[list[int]] = []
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
        self.read = sorted(set(self.parents))  # a leaf is predicted, and never read

    def __len__(self) -> int:
        return len(self.read)

    def sees(self, width: int) -> np.ndarray:
        """Attention among the nodes that are read: each sees itself and its ancestors."""
        place = {node: i for i, node in enumerate(self.read)}
        sees = np.eye(width, dtype=bool)
        for i, node in enumerate(self.read):
            sees[i] |= sees[place[self.parents[node]]]
        return sees


class PromptRanker:
    def __init__(self, model: ModelRef, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> None:
        use_threads(threads)
        self.compute = compute
        self.model = load_model("AutoModelForCausalLM", model.fetch(), compute)
        self.tokenizer = load_tokenizer(model.fetch())
        self.batcher = Batcher(batch_tokens or (8192 if compute.device == "cuda" else 512))

    def rank(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[Suggestion]]:
        rankings = []
        for members, candidates, perplexities in zip(sets, beams, self.perplexities(sets, beams)):
            confidences = [confidence(candidate) for candidate in candidates]
            order = ensemble(confidences, perplexities)
            scores = accumulate((confidences[i] for i in order), min)  # so that they never rise down the list
            support = Support(members)
            rankings.append([support.suggestion(candidates[i]["name"], score) for i, score in zip(order, scores)])
        return rankings

    def perplexities(self, sets: Sequence[Sequence[Entity]], beams: Sequence[Sequence[Candidate]]) -> list[list[float]]:
        """For each candidate, the geometric mean over the templates."""
        groups = []
        for members, candidates in zip(sets, beams):
            entity = representative(members)
            groups.append([form.format(x=entity, y=one["name"]) for one in candidates for form in TEMPLATES])
        return [
            np.exp(np.reshape(logs, (-1, len(TEMPLATES))).mean(1)).tolist() for logs in self.log_perplexities(groups)
        ]

    def log_perplexities(self, groups: Sequence[Sequence[str]]) -> list[list[float]]:
        """Eq. 4 for each sentence, in log space. The first token is scored too, after the start token."""
        start = self.model.config.bos_token_id
        trees = [_Tree([one.ids for one in self.tokenizer.encode_batch(list(group))], start) for group in groups]
        return self.batcher.map(self._score, trees)

    @torch.inference_mode()
    def _score(self, trees: list[_Tree]) -> list[list[float]]:
        device = self.compute.device
        ids, _ = padded([[tree.tokens[node] for node in tree.read] for tree in trees], device)
        positions, _ = padded([[tree.depths[node] for node in tree.read] for tree in trees], device)
        sees = torch.from_numpy(np.stack([tree.sees(ids.shape[1]) for tree in trees])).to(device)
        mask = torch.where(sees, 0.0, torch.finfo(self.compute.dtype).min).to(self.compute.dtype)[:, None]
        logits = self.model(input_ids=ids, position_ids=positions, attention_mask=mask, use_cache=False).logits
        sources, _ = padded([np.searchsorted(tree.read, tree.parents).tolist() for tree in trees], device)
        targets, _ = padded([tree.tokens for tree in trees], device)
        rows = torch.arange(len(trees), device=device)[:, None]
        totals = torch.stack([one.float().logsumexp(-1) for one in logits])
        surprises = (totals[rows, sources] - logits[rows, sources, targets].float()).cpu().numpy()  # tree, node
        return [[float(own[path].mean()) for path in tree.paths] for tree, own in zip(trees, surprises)]
