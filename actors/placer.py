"""The one stage of `place`."""

import pyarrow as pa

from sortal.models.loading import use_threads
from sortal.placing.folder import read_model
from sortal.schemas import with_columns
from sortal.storage import Location, StoragePath


class PlacerActor:
    """Adds `suggestions`, `doubtful` and `crowding` to a batch with `item`, whose type is `schemas.ITEM`."""

    def __init__(self, placer: Location | StoragePath, threads: int = 0) -> None:
        use_threads(threads)
        self.model = read_model(StoragePath.at(placer))

    def __call__(self, batch: pa.Table) -> pa.Table:
        return with_columns(batch, self.model.place(batch["item"].to_pylist()))
