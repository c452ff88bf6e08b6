"""The one stage of `tag`."""

import os

import pyarrow as pa

from ..aspects.decisions import decide, load_scorer
from ..aspects.saved import Fitted, find_tagger
from ..compute import Compute
from ..storage import Place
from .schemas import extended


class ScorerActor:
    """Adds `labels`, `top`, `scores`, `evidence` and `reason` to a batch with `text`."""

    def __init__(
        self,
        tagger: Fitted | str | os.PathLike[str],
        compute: Compute | None = None,
        batch_tokens: int | None = None,
        threads: int = 0,
    ) -> None:
        self.fitted = tagger if isinstance(tagger, Fitted) else Fitted.load(find_tagger(Place.at(tagger)))
        self.scorer = load_scorer(self.fitted, compute or Compute.choose(), threads, batch_tokens)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return extended(batch, decide(batch["text"].fill_null("").to_pylist(), self.fitted, self.scorer))
