"""The one stage of `tag`."""

import pyarrow as pa

from sortal.aspects.methods import load_scorer
from sortal.aspects.state import TaggerState
from sortal.models.compute import Compute
from sortal.schemas import with_columns
from sortal.storage import Location, StoragePath


class ScorerActor:
    """Adds `labels`, `top`, `scores`, `evidence`, `sentiment` and `reason` to a batch with `text`."""

    def __init__(
        self,
        tagger: TaggerState | Location,
        compute: Compute | None = None,
        batch_tokens: int | None = None,
        threads: int = 0,
    ) -> None:
        state = tagger if isinstance(tagger, TaggerState) else TaggerState.read(StoragePath.at(tagger))
        self.scorer = load_scorer(state, compute or Compute.choose(), threads, batch_tokens)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return with_columns(batch, self.scorer.tag(batch["text"].fill_null("").to_pylist()))
