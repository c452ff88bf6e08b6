"""The second stage of `suggest`."""

import pyarrow as pa

from ..naming.entities import from_records
from ..naming.suggester import Naming
from .schemas import SUGGESTIONS, extended


class RerankerActor:
    """Adds `suggestions`, or the `reason` for none, to a batch with `members` and `candidates`."""

    def __init__(self, naming: Naming | None = None, threads: int = 0) -> None:
        self.naming = naming or Naming.choose()
        self.ranker = self.naming.load_ranker(threads)

    def __call__(self, batch: pa.Table) -> pa.Table:
        sets = [from_records(members) for members in batch["members"].to_pylist()]
        beams, reasons = batch["candidates"].to_pylist(), [self.naming.fault(members) for members in sets]
        fit = [i for i, reason in enumerate(reasons) if not reason]
        ranked = dict(zip(fit, self.ranker.rank([sets[i] for i in fit], [beams[i] for i in fit])))
        return extended(batch, pa.table([list(map(ranked.get, range(len(sets)))), reasons], schema=SUGGESTIONS))
