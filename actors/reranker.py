"""The second stage of `suggest`."""

import pyarrow as pa

from ..naming.entities import from_records
from ..naming.suggester import Naming
from .schemas import SUGGESTIONS, extended


class RerankerActor:
    """Adds `suggestions` to a batch with `members` and `candidates`."""

    def __init__(self, naming: Naming | None = None, threads: int = 0) -> None:
        self.ranker = (naming or Naming.choose()).load_ranker(threads)

    def __call__(self, batch: pa.Table) -> pa.Table:
        sets = [from_records(members) for members in batch["members"].to_pylist()]
        ranked = self.ranker.rank(sets, batch["candidates"].to_pylist())
        return extended(batch, pa.table([ranked], schema=SUGGESTIONS))
