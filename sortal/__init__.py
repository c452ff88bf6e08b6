"""Sortal names sets of entities, files items into categories, and tags reviews with aspects."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError, RunError

if TYPE_CHECKING:
    from .aspects.tagger import Tagger
    from .naming.suggester import Suggester
    from .placing.placer import Placer

__all__ = ["InputError", "Placer", "RunError", "Suggester", "Tagger"]

# A wheel holds `jobs` and `actors` inside this package. In a clone they lie beside it.
_PACKAGE = Path(__file__).parent
if not (_PACKAGE / "jobs").is_dir():
    __path__.append(str(_PACKAGE.parent))

_MODULE_OF = {"Placer": ".placing.placer", "Suggester": ".naming.suggester", "Tagger": ".aspects.tagger"}


def __getattr__(name: str) -> Any:
    """Import a class on first use, so that the command line starts quickly."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name], __name__), name)
