"""The tokens that the int8 generator may write. Scoring only these spares most of its output layer."""

from collections.abc import Sequence
from typing import Any

LEAST_NAMES = 10_000  # fewer known names would leave out too many of the words that names need


def shortlist(tokenizer: Any, names: Sequence[str]) -> str:
    """CTranslate2's vocabulary map: the known names' tokens, and for each input token its other forms."""
    encodings = tokenizer.encode_batch([f" {name}" for name in names])
    always = {token for encoding in encodings for token in encoding.tokens}
    vocabulary = tokenizer.get_vocab()
    forms: dict[str, list[str]] = {}
    for token in sorted(vocabulary):
        forms.setdefault(_root(token), []).append(token)
    lines = [f"{token}\t{' '.join(forms[_root(token)])}" for token in sorted(vocabulary)]
    return "\n".join([f"\t{' '.join(sorted(always))}", *lines])


def _root(token: str) -> str:
    return token.lstrip("Ġ▁").lower().removesuffix("s")
