"""Choosing between the English and the multilingual encoder, by the reviews' languages."""

from __future__ import annotations

from ...language.cleaning import clean
from ..method import ModelChoice, Samples
from ..scorer import language_fault
from ..settings import Settings
from .packaged import Base, packaged_base

# The multilingual encoder is slower, and a little worse on English, so a few stray reviews are rejected instead.
_LEAST_FOREIGN_SHARE = 0.05
_CHARACTERS_READ = 1000  # of each review


def choose_encoder(settings: Settings, samples: Samples, so_far: str | None) -> ModelChoice:
    """Choose the encoder that reads these reviews. Once the multilingual one is in use, it stays."""
    english, multilingual = packaged_base("english"), packaged_base("multilingual")
    if codes := settings.language_codes():
        return _choice(english if codes == english.languages else multilingual)
    if so_far == multilingual.version.name:
        return _choice(multilingual)
    for texts in samples:
        foreign = sum(
            bool(language_fault(text, english.languages)) and not language_fault(text, multilingual.languages)
            for text in (clean(text[:_CHARACTERS_READ]) for text in texts)
        )
        if foreign and foreign >= _LEAST_FOREIGN_SHARE * len(texts):
            return _choice(
                multilingual,
                f"In a sample of {len(texts):,} reviews, other languages than English make up {foreign:,}, so the "
                "tagger gets the multilingual encoder. To reject such reviews instead, give --languages en.",
            )
    return _choice(english)


def _choice(base: Base, reason: str | None = None) -> ModelChoice:
    return ModelChoice(base.version.name, base.version.revision, reason)
