"""`sortal export`: the current results on standard output."""

import csv
import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ..storage import Place
from .bulk.shards import open_parquet
from .bulk.store import published, rows_in


def run(args: Namespace) -> None:
    out = Place.at(args.dir)
    current = published(out)
    folder = out / current["rejects" if args.rejects else "results"]
    rows = rows_in(folder)
    as_csv = args.format == "csv"
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    if not as_csv:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        sys.stdout.writelines(encode(row) + "\n" for row in rows)
        return
    schema, top = open_parquet(folder.files()[0]).schema_arrow, current.get("top", 5)
    sys.stdout.write("\ufeff")  # without the mark, a spreadsheet does not take the file for UTF-8
    writer = csv.writer(sys.stdout)
    writer.writerow(spreadsheet_text(name) for field in schema for name in _headers(field, top))
    writer.writerows([spreadsheet_text(cell) for name in row for cell in _cells(name, row[name], top)] for row in rows)


_OF_A_SUGGESTION = ("name", "score", "exists")


def _headers(field: pa.Field, top: int) -> list[str]:
    if field.name == "suggestions" and pa.types.is_list(field.type):
        return [f"{part}_{rank}" for rank in range(1, top + 1) for part in _OF_A_SUGGESTION]
    return [f"score_{part.name}" for part in field.type] if pa.types.is_struct(field.type) else [field.name]


def _cells(name: str, value: Any, top: int) -> Iterator[Any]:
    if name == "suggestions" and isinstance(value, list):
        yield from (value[i][part] if i < len(value) else None for i in range(top) for part in _OF_A_SUGGESTION)
    elif name == "scores" and isinstance(value, dict):
        yield from value.values()
    elif isinstance(value, dict):
        yield "\n".join(f"{key}: {text}" for key, text in value.items())
    else:
        yield ";".join(value) if isinstance(value, list) else value


def spreadsheet_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that looks like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
