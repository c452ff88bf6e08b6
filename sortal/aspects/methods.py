"""The tagging methods, by name."""

from ..errors import InputError
from ..models.compute import Compute
from .default.method import DefaultMethod
from .method import TaggingMethod
from .paper.method import PaperMethod
from .scorer import Scorer
from .state import TaggerState

METHODS = {method.name: method for method in (DefaultMethod(), PaperMethod())}


def tagging_method(name: str) -> TaggingMethod:
    if name not in METHODS:
        raise InputError(f"method is one of {tuple(METHODS)}: got {name!r}")
    return METHODS[name]


def load_scorer(state: TaggerState, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> Scorer:
    return tagging_method(state.settings.method).load(state, compute, threads, batch_tokens)
