"""Published tables: folders of plain Parquet files, read in the order of their names."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from sortal.errors import InputError
from sortal.storage import StoragePath


def write_part(table: pa.Table, folder: StoragePath, index: int = 0) -> None:
    (folder / f"part-{index:06}.parquet").write_parquet(table)


def batches_in(location: StoragePath) -> Iterator[pa.RecordBatch]:
    """Read a Parquet file, or a folder of them."""
    if not (location.is_folder() or location.is_file()):
        raise InputError(f"{location} is missing")
    for file in location.files() if location.is_folder() else [location]:
        if file.name.endswith(".parquet"):
            yield from file.open_parquet().iter_batches(4096)


def rows_in(location: StoragePath) -> Iterator[dict[str, Any]]:
    return (row for batch in batches_in(location) for row in batch.to_pylist(maps_as_pydicts="lossy"))
