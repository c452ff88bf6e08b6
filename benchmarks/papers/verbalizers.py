"""The aspect paper's baselines. Each replaces only the verbalizer, and is then tuned like the paper's method."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sortal.aspects.definitions import Example
from sortal.aspects.method import FitRequest
from sortal.aspects.paper.filters import classes
from sortal.aspects.paper.masked import MaskedModel, Prompt
from sortal.aspects.paper.method import PaperMethod

Weights = dict[str, np.ndarray]


def stored(words: Sequence[Sequence[int]]) -> Weights:
    """From each class's tokens."""
    tokens = np.array(list(dict.fromkeys(int(token) for own in words for token in own)))
    members = np.array([np.isin(tokens, own) for own in words])
    return {"tokens": tokens, "members": members, "log_weights": np.zeros(len(tokens), np.float32)}


def tokens_of(model: MaskedModel, word: str) -> list[int]:
    return model.tokenizer.encode(f" {word}", add_special_tokens=False).ids


class Manual(PaperMethod):
    """The class's name is its only word. A name of several tokens is known by its first."""

    def choose_words(self, request: FitRequest, model: MaskedModel, sample: Sequence[str]) -> Weights:
        return stored([[token] for token in self.name_tokens(request, model)])

    def name_tokens(self, request: FitRequest, model: MaskedModel) -> list[int]:
        return [tokens_of(model, aspect.name)[0] for aspect in classes(request.aspects)]

    def observe(
        self, request: FitRequest, model: MaskedModel, examples: Sequence[Example]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log-probabilities (example, token) at the mask, and labels (example, class)."""
        prompts = model.prompts([example.text for example in examples], request.settings.template)
        labels = [[aspect.name in example.labels for aspect in classes(request.aspects)] for example in examples]
        return model.map(lambda logits: logits.log_softmax(-1), prompts), np.array(labels)


class Warp(Manual):
    """Each class is a free vector, which starts as its name's embedding, in place of the vocabulary."""

    def choose_words(self, request: FitRequest, model: MaskedModel, sample: Sequence[str]) -> Weights:
        model.load_full_precision()
        vectors = self.class_vectors(request, model)
        layer = torch.nn.Linear(*vectors.T.shape, device=vectors.device)
        layer.weight.data, layer.bias.data = vectors, torch.zeros_like(layer.bias)
        model.network.set_output_embeddings(layer)
        return stored([[i] for i in range(len(vectors))])

    def class_vectors(self, request: FitRequest, model: MaskedModel) -> torch.Tensor:
        return model.network.get_input_embeddings().weight.data[self.name_tokens(request, model)]


class Finetuning(Warp):
    """No template: a new, random layer reads the first token."""

    def choose_words(self, request: FitRequest, model: MaskedModel, sample: Sequence[str]) -> Weights:
        model.tokenizer.enable_truncation(model.longest)
        model.prompts = lambda texts, _: [Prompt(model.tokenizer.encode(text).ids, 0) for text in texts]
        return super().choose_words(request, model, sample)

    def class_vectors(self, request: FitRequest, model: MaskedModel) -> torch.Tensor:
        torch.manual_seed(request.settings.seed)
        return 0.02 * torch.randn_like(super().class_vectors(request, model))


def likelihood_ratio_words(
    logs: np.ndarray, positive: np.ndarray, candidates: int = 1000, most: int = 10
) -> np.ndarray:
    """PETAL for one class against the rest: of its likeliest words, those with the best likelihood ratio."""
    odds = logs - np.log1p(-np.exp(logs).clip(max=1 - 1e-6))
    likely = np.argsort(-logs[positive].sum(0))[:candidates]
    return likely[np.argsort(odds[~positive].mean(0)[likely] - odds[positive].mean(0)[likely])[:most]]


class Petal(Manual):
    """Schick, Schmid and Schütze 2020. Words come from the 10,000 commonest in the unlabelled reviews."""

    def choose_words(self, request: FitRequest, model: MaskedModel, sample: Sequence[str]) -> Weights:
        counts = Counter(word for text in sample for word in re.findall(r"[^\W\d_]{2,}", text))
        pieces = (tokens_of(model, word) for word, _ in counts.most_common(10_000))
        vocabulary = np.array([own[0] for own in pieces if len(own) == 1])
        logs, labels = self.observe(request, model, request.examples)
        return stored([vocabulary[likelihood_ratio_words(logs[:, vocabulary], own)] for own in labels.T])


def best_assignments(assignments: np.ndarray, logs: np.ndarray, labels: np.ndarray, most: int) -> np.ndarray:
    """Rows of one token for each class, by the untuned model's accuracy with them."""
    right = np.take_along_axis(labels, logs[:, assignments].argmax(2), 1).sum(0)
    return assignments[np.argsort(-right, kind="stable")[:most]]


class AutoL(Manual):
    """Gao, Fisch and Chen 2021. They tune a model for each of the best 100 assignments; here none is tuned."""

    def choose_words(self, request: FitRequest, model: MaskedModel, sample: Sequence[str]) -> Weights:
        logs, labels = self.observe(request, model, request.examples)
        pruned = np.argsort(-(labels.T @ logs), axis=1)[:, :100]
        picks = np.random.default_rng(request.settings.seed).integers(100, size=(len(pruned), 50_000))
        best = best_assignments(np.take_along_axis(pruned, picks, 1).T, logs, labels, 100)
        if request.validation:
            best = best_assignments(best, *self.observe(request, model, request.validation), 100)
        return stored(best[:3].T)


def related_words(names: Sequence[str], wordnet: Path) -> list[set[str]]:
    """For each name, the words of its senses in WordNet and of the senses that those point to."""
    words, links = {}, {}
    for part, letter in (("noun", "n"), ("verb", "v"), ("adj", "a")):
        for line in (wordnet / f"data.{part}").read_text(encoding="ascii").splitlines():
            if line[0].isdigit():
                fields = line.partition("|")[0].split()
                end = 4 + 2 * int(fields[3], 16)
                words[fields[0], letter] = {word.partition("(")[0].lower() for word in fields[4:end:2]}
                pointers = [fields[end + 1 + 4 * i :][:3] for i in range(int(fields[end]))]
                links[fields[0], letter] = [(offset, kind) for symbol, offset, kind in pointers if symbol != "!"]
    senses = [[key for key, own in words.items() if name.lower().replace(" ", "_") in own] for name in names]
    return [{word for key in own for near in (key, *links[key]) for word in words.get(near, ())} for own in senses]


def refined(words: Sequence[Sequence[int]], probabilities: np.ndarray) -> Weights:
    """KPT's refinement on unlabelled rows (row, token). Each class's first word is its name, and always stays."""
    prior = probabilities.mean(0)
    least = np.median(prior[[token for own in words for token in own]])
    directions = probabilities / np.linalg.norm(probabilities, axis=0)
    kept = []
    for i, (name, *others) in enumerate(words):
        relevance = directions[:, others].T @ directions[:, [own[0] for own in words]]
        relevant = relevance[:, i] > np.delete(relevance, i, 1).mean(1)
        kept.append([name, *(token for token, fits in zip(others, relevant) if fits and prior[token] >= least)])
    weights = stored(kept)
    sizes = (weights["members"] * weights["members"].sum(1, keepdims=True)).max(0)
    weights["log_weights"] -= np.log(prior[weights["tokens"]] * sizes)  # calibrated, and averaged within a class
    return weights


class Kpt(Manual):
    """Hu et al. 2022, with WordNet as the knowledge base, and only words of one token."""

    def choose_words(self, request: FitRequest, model: MaskedModel, sample: Sequence[str]) -> Weights:
        wordnet = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
        related = related_words([aspect.name for aspect in classes(request.aspects)], wordnet)
        pieces = [[tokens_of(model, word) for word in sorted(own)] for own in related]
        names = self.name_tokens(request, model)
        words = [
            [name, *(one[0] for one in own if not one[1:] and one[0] not in names)] for name, own in zip(names, pieces)
        ]
        return refined(words, np.exp(self.observe(request, model, [Example(text, ()) for text in sample[:200]])[0]))


METHODS = {"Finetuning": Finetuning, "Manual": Manual, "WARP": Warp, "PETAL": Petal, "Auto-L": AutoL, "KPT": Kpt}
NEED_EXAMPLES = {"WARP", "PETAL", "Auto-L"}
