"""The settings of a tagger."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..errors import InputError
from ..storage import without_secrets

MASK = "[MASK]"
EFFORTS = ("auto", "quick", "full")


@dataclass(frozen=True)
class Settings:
    method: str = "default"
    model: str = ""  # a sentence encoder, or the paper's masked language model; empty for the method's own
    languages: str = "auto"  # "any", or codes such as "en,de"; "auto" is what the chosen model knows
    seed: int = 0
    # the default method
    effort: str = "auto"
    # the paper's method
    template: str = f"It is about the {MASK} category."
    top_words: int = 800  # M
    alpha: float = 0.8
    frozen: bool = False  # with examples, learn the word weights only

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise InputError(f"effort is one of {EFFORTS}: got {self.effort!r}")
        if self.template.count(MASK) != 1:
            raise InputError(f"the template must hold {MASK} once: got {self.template!r}")
        if self.top_words < 1 or not 0 <= self.alpha < 1:
            raise InputError(f"M must be positive and alpha from 0 to under 1: got {self.top_words} and {self.alpha}")

    def language_codes(self) -> list[str]:
        """List the codes that `languages` gives. "auto" and "any" give none."""
        if self.languages in ("auto", "any"):
            return []
        return sorted(code.strip().lower() for code in self.languages.split(","))

    def without_secret(self) -> Settings:
        """Give the settings as they may be stored, since the model may be a URI."""
        return replace(self, model=without_secrets(self.model))
