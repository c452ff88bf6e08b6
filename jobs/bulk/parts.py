"""Published tables: folders of plain Parquet files, read in the order of their names."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from sortal.errors import InputError
from sortal.storage import StoragePath
from sortal.tables.opening import naming_damage


def write_part(table: pa.Table, folder: StoragePath, index: int = 0) -> None:
    (folder / f"part-{index:06}.parquet").write_parquet(table)


def batches_in(location: StoragePath) -> Iterator[pa.RecordBatch]:
    """Read a Parquet file, or a folder of them."""
    if not (location.is_folder() or location.is_file()):
        raise InputError(f"{location} is missing")
    for file in location.files() if location.is_folder() else [location]:
        if file.name.endswith(".parquet"):
            with naming_damage(file):
                yield from file.open_parquet().iter_batches(4096)


def readable_rows(file: StoragePath) -> int:
    """Count a file's rows by decoding them. A damaged file has none."""
    try:
        return sum(map(len, batches_in(file)))
    except InputError:
        return 0


def require_rows(folder: StoragePath, published: int | None) -> None:
    """Check that a folder still holds as many rows as were published in it, or any file if that is not known."""
    found = 0
    files = [file for file in folder.files() if file.name.endswith(".parquet")]
    for file in files:
        with naming_damage(file):
            found += file.open_parquet().metadata.num_rows
    if not files or published not in (found, None):
        raise InputError(f"{folder} has lost files, and holds {found:,} rows: run its command again")


def rows_in(location: StoragePath) -> Iterator[dict[str, Any]]:
    return (row for batch in batches_in(location) for row in batch.to_pylist(maps_as_pydicts="lossy"))
