"""`sortal export`: the current results on standard output."""

import csv
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sortal.errors import InputError
from sortal.storage import StoragePath
from sortal.tables.cells import spreadsheet_text

from ..bulk.parts import rows_in
from ..runs.record import Run, published_run

FORMATS = ("jsonl", "csv")
_OF_A_SUGGESTION = ("name", "score", "exists")


@dataclass(frozen=True, kw_only=True)
class Options:
    folder: str
    format: str = FORMATS[0]
    rejects: bool = False
    filtered: bool = False

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise InputError(f"--format is one of {FORMATS}: got {self.format!r}")
        if self.rejects and self.filtered:
            raise InputError("give either --rejects or --filtered")


def run(options: Options) -> Run:
    out = StoragePath.at(options.folder)
    record = published_run(out)
    folder = record.folder_of("rejects" if options.rejects else "filtered" if options.filtered else "results", out)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    if options.format == "csv":
        _print_csv(folder, record.top or 0)
    else:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        sys.stdout.writelines(encode(row) + "\n" for row in rows_in(folder))
    return record


def _print_csv(folder: StoragePath, top: int) -> None:
    """Print a flat table, with a column for each aspect's score and for each part of each suggestion."""
    schema = folder.files()[0].open_parquet().schema_arrow
    sys.stdout.write("\ufeff")  # without the mark, a spreadsheet does not take the file for UTF-8
    writer = csv.writer(sys.stdout)
    writer.writerow(spreadsheet_text(name) for field in schema for name in _headers(field, top))
    for row in rows_in(folder):
        writer.writerow([spreadsheet_text(cell) for name, value in row.items() for cell in _cells(name, value, top)])


def _headers(field: pa.Field, top: int) -> list[str]:
    if field.name == "suggestions" and pa.types.is_list(field.type):
        return [f"{part}_{rank}" for rank in range(1, top + 1) for part in _OF_A_SUGGESTION]
    return [f"score_{part.name}" for part in field.type] if pa.types.is_struct(field.type) else [field.name]


def _cells(name: str, value: Any, top: int) -> Iterator[Any]:
    if name == "suggestions" and isinstance(value, list):
        yield from (
            value[rank][part] if rank < len(value) else None for rank in range(top) for part in _OF_A_SUGGESTION
        )
    elif name == "scores" and isinstance(value, dict):
        yield from value.values()
    elif isinstance(value, dict):
        yield "\n".join(f"{key}: {text}" for key, text in value.items())
    else:
        yield ";".join(value) if isinstance(value, list) else value
