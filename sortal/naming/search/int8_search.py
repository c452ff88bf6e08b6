"""Beam search in int8 on CPUs, by CTranslate2."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...models import int8
from .settings import Beam, Search

LEAST_NAMES_FOR_SHORTLIST = 10_000  # fewer known names would leave out too many of the words that names need


class Int8Search:
    """Finds the best beams for each input of a batch."""

    def __init__(self, converted: Path, tokenizer: Any, batches_at_once: int, search: Search) -> None:
        self.search, self.tokenizer = search, tokenizer
        self.translator = int8.load("Translator", converted, batches_at_once)

    @staticmethod
    def cost(encoding: Any) -> int:
        """Give an input's part of a batch's budget, in tokens."""
        return len(encoding)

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
                Beam(list(map(self.tokenizer.token_to_id, tokens)), score * len(tokens) ** search.length_penalty)
                for tokens, score in zip(result.hypotheses, result.scores)
            ]
            for result in results
        ]


def shortlist(tokenizer: Any, names: Sequence[str]) -> str:
    """List the tokens that the model may write, which spares most of its output layer.

    The text is CTranslate2's vocabulary map: the known names' tokens, and for each input token its other forms.
    """
    encodings = tokenizer.encode_batch([f" {name}" for name in names])
    always = {token for encoding in encodings for token in encoding.tokens}
    vocabulary = sorted(tokenizer.get_vocab())
    forms: dict[str, list[str]] = {}
    for token in vocabulary:
        forms.setdefault(_root(token), []).append(token)
    lines = [f"{token}\t{' '.join(forms[_root(token)])}" for token in vocabulary]
    return "\n".join([f"\t{' '.join(sorted(always))}", *lines])


def _root(token: str) -> str:
    """Drop a token's leading space, its case and a final "s"."""
    return token.lstrip("Ġ▁").lower().removesuffix("s")
