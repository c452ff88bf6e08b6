"""The value of one cell, whichever format held it."""

import ast
import contextlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import InputError

# What databases, data frames and spreadsheets write for a missing value, and people never use as a name or an id.
_MISSING = frozenset(["NULL", "null", "NaN", "nan", "NaT", "<NA>", "#N/A", "\\N"])
# These are no review either, in any case.
_PLACEHOLDERS = frozenset(
    [*map(str.lower, _MISSING), "none", "na", "n/a", "nil", "(null)", "[null]", "<null>", "undefined"]
) | {"#value!", "#ref!", "#name?", "#div/0!", "#null!", "#num!", "#error!"}
_LONGEST_PLACEHOLDER = max(map(len, _PLACEHOLDERS))

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LIST_ITEM = re.compile(rf"\s*(?:(?:np\.str_\(|u)?(?P<quoted>{_QUOTED})\)?|(?P<number>-?\d[\d.]*)|None|nan)[\s,]*")


def fold(name: str) -> str:
    """Drop the differences of case and spacing from a column's or a label's name."""
    return " ".join(name.split()).casefold()


def is_placeholder(text: str) -> bool:
    """Tell whether a text only stands for a missing one, as `NULL` does."""
    return len(text) <= _LONGEST_PLACEHOLDER and text.lower() in _PLACEHOLDERS


def as_text(value: Any) -> str:
    """Give a cell as trimmed text. A missing value is empty, and bytes that are not UTF-8 are hexadecimal."""
    if isinstance(value, str):
        if not value.isascii():  # JSON can spell half of an emoji, which UTF-8 cannot hold
            value = unicodedata.normalize("NFC", value.encode(errors="replace").decode())
        return value.strip()
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return as_text(value.decode()) if is_utf8(value) else value.hex()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, (list, dict, bool)):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def as_id(value: Any) -> str:
    """Give a cell as an id, which is empty if the cell only stands for a missing one."""
    text = as_text(value)
    return "" if text in _MISSING else text


def is_utf8(data: bytes) -> bool:
    """Tell whether bytes are text."""
    return data.decode(errors="ignore").encode() == data


def as_list(value: Any) -> list[str] | None:
    """Give a cell as a list, or None if it is blank.

    The cell is a real list, one written as JSON, Python or NumPy write them, or names joined by `;`.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, (list, tuple)):
        text = as_id(value)
        if not text:
            return None
        value = _written_list(text)
    return [item for item in map(as_text, value) if item]


def _written_list(text: str) -> list[Any]:
    brackets, inside = text[0] + text[-1], text[1:-1]
    is_quoted = inside.lstrip().startswith(("'", '"'))
    if brackets == "[]":
        with contextlib.suppress(ValueError, RecursionError):
            return list(json.loads(text))
    if brackets == "[]" or (brackets in ("()", "{}") and is_quoted):
        with contextlib.suppress(ValueError, SyntaxError):
            return list(_python_items(inside.strip()))
    if (text[0] == "[" and is_quoted) or (brackets == "[]" and "," in inside and "]" not in inside):
        raise InputError(f"the list {text[:60]!r} is cut short or badly quoted: write it as JSON, or join it by ;")
    return text.split(";")


def _python_items(text: str) -> Iterator[str | None]:
    """Read a list's items one by one, since Python would join those of ['a' 'b'], which is how NumPy writes them."""
    position = 0
    while position < len(text):
        if not (item := _LIST_ITEM.match(text, position)):
            raise ValueError(text)
        yield ast.literal_eval(item["quoted"]) if item["quoted"] else item["number"]
        position = item.end()


def records(table: Any) -> list[Mapping[str, Any]]:
    """Give the rows of a pandas or Arrow table, or of a list of dicts."""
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
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def from_spreadsheet_text(cell: Any) -> Any:
    """Remove the apostrophe that `spreadsheet_text` adds."""
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and cell[1:2] in _FORMULA_STARTS else cell
