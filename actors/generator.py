"""The first stage of `suggest`."""

import pyarrow as pa

from sortal.naming.methods import Naming
from sortal.schemas import CANDIDATES, with_columns
from sortal.taxonomy.entities import from_records


class GeneratorActor:
    """Adds `candidates` to a batch with `members`."""

    def __init__(self, naming: Naming | None = None, threads: int = 0) -> None:
        self.generator = (naming or Naming.choose()).load_generator(threads)

    def __call__(self, batch: pa.Table) -> pa.Table:
        sets = [from_records(members) for members in batch["members"].to_pylist()]
        return with_columns(batch, pa.table([self.generator.candidates(sets)], schema=CANDIDATES))
