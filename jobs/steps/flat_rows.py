"""Published rows as a flat table, with a column for each aspect's score and for each part of each suggestion."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sortal.storage import StoragePath

from ..bulk.parts import batches_in, rows_in

_OF_A_SUGGESTION = ("name", "score", "exists")


class FlatTable(NamedTuple):
    header: list[str]
    rows: Iterator[list[Any]]


def flat_table(folder: StoragePath, top: int | None) -> FlatTable:
    """Read a folder of published rows. `top` is the number of suggestions in a row, if the run records it."""
    schema = next(file for file in folder.files() if file.name.endswith(".parquet")).open_parquet().schema_arrow
    parts: list[tuple[int, str]] = []  # of the suggestions, each with its rank
    if suggestions := next(filter(_is_suggestions, schema), None):
        names = [name for name in _OF_A_SUGGESTION if name in suggestions.type.value_type.names]
        parts = [(rank, name) for rank in range(top or _most_suggestions(folder)) for name in names]
    header = [name for field in schema for name in _headers(field, parts)]
    rows = ([cell for field in schema for cell in _cells(field, row[field.name], parts)] for row in rows_in(folder))
    return FlatTable(header, rows)


def flat_cell(value: Any) -> Any:
    """Give a map as lines of `key: value`, and a list of names, or of records with one, joined by `;`."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {text}" for key, text in value.items())
    if isinstance(value, list):
        return ";".join(item["name"] if isinstance(item, dict) else item for item in value)
    return value


def _most_suggestions(folder: StoragePath) -> int:
    lengths = (pc.max(pc.list_value_length(batch["suggestions"])).as_py() or 0 for batch in batches_in(folder))
    return max(lengths, default=0)


def _is_suggestions(field: pa.Field) -> bool:
    return field.name == "suggestions" and pa.types.is_list(field.type)


def _headers(field: pa.Field, parts: list[tuple[int, str]]) -> list[str]:
    if _is_suggestions(field):
        return [f"{name}_{rank + 1}" for rank, name in parts]
    return [f"score_{part.name}" for part in field.type] if pa.types.is_struct(field.type) else [field.name]


def _cells(field: pa.Field, value: Any, parts: list[tuple[int, str]]) -> list[Any]:
    if isinstance(value, list) and _is_suggestions(field):
        return [value[rank][name] if rank < len(value) else None for rank, name in parts]
    return list(value.values()) if isinstance(value, dict) and field.name == "scores" else [flat_cell(value)]
