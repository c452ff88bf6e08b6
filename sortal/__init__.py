"""Sortal names sets of entities and tags reviews with aspects."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import InputError

if TYPE_CHECKING:
    from .aspects.tagger import Tagger
    from .naming.suggester import Suggester

__all__ = ["InputError", "Suggester", "Tagger"]

_HOMES = {"Suggester": ".naming.suggester", "Tagger": ".aspects.tagger"}


def __getattr__(name: str) -> Any:  # imported on first use, so that the command line starts quickly
    if name not in _HOMES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)
