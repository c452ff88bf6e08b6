"""The second stage of `suggest`."""

import pyarrow as pa

from sortal.naming.methods import Naming
from sortal.schemas import SUGGESTIONS, with_columns
from sortal.taxonomy.entities import from_records


class RerankerActor:
    """Adds `suggestions`, or the `reason` for none, to a batch with `members` and `candidates`."""

    def __init__(self, naming: Naming | None = None, threads: int = 0) -> None:
        self.naming = naming or Naming.choose()
        self.ranker = self.naming.load_ranker(threads)

    def __call__(self, batch: pa.Table) -> pa.Table:
        sets = [from_records(members) for members in batch["members"].to_pylist()]
        beams, reasons = batch["candidates"].to_pylist(), [self.naming.fault(members) for members in sets]
        sound = [row for row, reason in enumerate(reasons) if not reason]
        rankings = dict(zip(sound, self.ranker.rank([sets[row] for row in sound], [beams[row] for row in sound])))
        suggestions = [rankings.get(row) for row in range(len(sets))]
        return with_columns(batch, pa.table([suggestions, reasons], schema=SUGGESTIONS))
