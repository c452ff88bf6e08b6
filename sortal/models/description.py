"""What a model's own files say about its use: how to pool its tokens, which prompt it expects, and its languages."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from ..errors import InputError
from .loading import read_config
from .references import ModelReference

Pooling = Literal["mean", "cls", "max", "lasttoken"]

_POOLING_OF_FLAG: dict[str, Pooling] = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean",  # the same direction
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
}
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)
_QUERY_PROMPT = "query: "


@dataclass(frozen=True)
class Embedding:
    """How an encoder makes a sentence's vector."""

    pooling: Pooling = "mean"
    prompt: str = ""  # goes before every sentence

    @staticmethod
    def of(model: ModelReference) -> Embedding:
        """Read the files that `sentence-transformers` saves. A model without them is mean-pooled, as it is there."""
        folder = model.fetch_description()
        return Embedding(_pooling(folder, model.name), _prompt(folder))


def languages_of(model: ModelReference) -> list[str]:
    """List the languages that the model's card names. An empty list is any, and a card that is silent means English."""
    front_matter = _FRONT_MATTER.match(_card_text(model.fetch_description()))
    try:
        metadata = yaml.load(front_matter[1], yaml.CBaseLoader) if front_matter else None  # for which `no` is text
    except yaml.YAMLError:
        raise InputError(f"the card of {model.name} is not valid YAML: give --languages") from None
    named = (metadata.get("language") if isinstance(metadata, dict) else None) or "en"
    codes = {str(code).lower().partition("-")[0] for code in ([named] if isinstance(named, str) else named)}
    return sorted(codes) if all(len(code) == 2 for code in codes) else []  # such as "multilingual"


def _pooling(folder: Path, name: str) -> Pooling:
    found = sorted(folder.glob("*_Pooling"))
    config = read_config(found[0]) if found else {}
    flags = [flag for flag, is_set in config.items() if flag.startswith("pooling_mode_") and is_set]
    named = config.get("pooling_mode") or [_POOLING_OF_FLAG.get(flag, flag) for flag in flags] or "mean"
    modes: list[Any] = [named] if isinstance(named, str) else named
    if len(modes) > 1 or modes[0] not in _POOLING_OF_FLAG.values():
        raise InputError(
            f"{name} pools by {' and '.join(modes)}: give a model with mean, CLS, max or last-token pooling"
        )
    return modes[0]


def _prompt(folder: Path) -> str:
    """Give the default prompt, or else the one for queries. The E5 family shows its prompts only in its card."""
    config = read_config(folder, "config_sentence_transformers.json")
    prompts = config.get("prompts") or {}
    if prompt := prompts.get(config.get("default_prompt_name") or "query"):
        return prompt
    card = _card_text(folder)
    return _QUERY_PROMPT if f'"{_QUERY_PROMPT}"' in card and '"passage: "' in card else ""


def _card_text(folder: Path) -> str:
    card = folder / "README.md"
    return card.read_text(encoding="utf-8-sig", errors="replace") if card.is_file() else ""
