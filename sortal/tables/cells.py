"""The value of one cell, whichever format held it."""

import ast
import json
import unicodedata
from collections.abc import Mapping
from typing import Any

from ..errors import InputError


def as_text(value: Any) -> str:
    """A cell as trimmed text. A missing value is empty."""
    if isinstance(value, str):
        if not value.isascii():  # JSON can spell half of an emoji, which UTF-8 cannot hold
            value = unicodedata.normalize("NFC", value.encode(errors="replace").decode())
        return value.strip()
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return as_text(value.decode())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, (list, dict, bool)):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def as_list(value: Any) -> list[str] | None:
    """A cell as a list: a real one, one written as in JSON or Python, or names joined by `;`. None if it is blank."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, (list, tuple)):
        text = as_text(value)
        if not text:
            return None
        value = _written_list(text)
    return [item for item in map(as_text, value) if item]


def _written_list(text: str) -> list[Any]:
    if text[0] == "[" and text[-1] == "]":
        for parse in (json.loads, ast.literal_eval):
            try:
                return list(parse(text))
            except (ValueError, SyntaxError, TypeError, RecursionError):
                continue
    return text.split(";")


def records(table: Any) -> list[Mapping[str, Any]]:
    """The rows of a pandas or Arrow table, or of a list of dicts."""
    if hasattr(table, "to_pylist"):
        table = table.to_pylist()
    elif hasattr(table, "to_dict"):
        table = table.to_dict("records")
    rows = list(table)
    for row in rows:
        if not isinstance(row, Mapping):
            raise InputError(f"expected a table or a list of dicts, and found {row!r:.60} in it")
    return rows


def spreadsheet_text(cell: Any) -> Any:
    """Keep a cell as text where a spreadsheet would run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
