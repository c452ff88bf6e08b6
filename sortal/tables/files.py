"""From a file, folder, glob or URI to the files that it means."""

import fnmatch
import logging
import os
import re
from collections.abc import Callable
from dataclasses import replace

from ..errors import InputError
from ..storage import OUTPUT_MARKER, Location, StoragePath
from .opening import COMPRESSIONS, ending_of

FORMATS = {
    **dict.fromkeys([".csv", ".tsv"], "csv"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    ".parquet": "parquet",
    **dict.fromkeys([".xlsx", ".xlsm", ".ods"], "workbook"),
}
_MOST_NAMED = 100  # skipped files


def format_of(file: StoragePath) -> str | None:
    """Tell a table's format from its name. It is "zip" for an archive whose name does not say what it holds."""
    return format_of_name(file.name) or ("zip" if ending_of(file.name) == ".zip" else None)


def format_of_name(name: str) -> str | None:
    """Tell a table's format from the ending before any compression's."""
    stem, ending = os.path.splitext(name.lower())
    return FORMATS.get(ending_of(stem) if ending in COMPRESSIONS else ending)


def find_files(
    location: Location | StoragePath, wanted: Callable[[StoragePath], object] = format_of, kind: str = "table"
) -> list[StoragePath]:
    """Find the file at a location, or the wanted files that a folder or glob holds, sorted.

    Where tables are looked for, the other files are named in a warning.
    """
    path = StoragePath.at(location)
    if path.is_file():
        return [path]
    root, pattern = _root_and_pattern(path)
    everything, files, skipped = root.files(), [], []
    outputs = tuple(f"{file.parent.path}/" for file in everything if file.name == OUTPUT_MARKER)
    for file in everything:
        parts = file.relative_to(root).split("/")
        is_hidden = any(part.startswith((".", "~$")) for part in parts)  # the second is a spreadsheet's lock
        if is_hidden or file.path.startswith(outputs) or not _matches(parts, pattern):
            continue
        is_marker = any(part.startswith("_") for part in parts)  # such as _SUCCESS
        if wanted(file) and not is_marker:
            files.append(file)
        elif wanted(file) or not is_marker:
            skipped.append(file.relative_to(root))
    if not files:
        endings = f": no file ends in {', '.join(FORMATS)}" if kind == "table" else ""
        raise InputError(f"{path} holds no {kind}{endings}")
    if skipped and kind == "table":
        _name_skipped(root, skipped)
    return files


def _root_and_pattern(path: StoragePath) -> tuple[StoragePath, list[str]]:
    """Split a folder or a glob into the folder to list, and the parts that paths below it must match."""
    if path.is_folder():
        return path, ["**"]
    wildcard = re.search(r"[*?\[]", path.path)
    if not wildcard:
        raise InputError(f"{path} does not exist")
    root = replace(path, path=path.path[: wildcard.start()].rpartition("/")[0] or "/")
    return root, path.relative_to(root).split("/")


def _name_skipped(root: StoragePath, names: list[str]) -> None:
    more = f", and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    logging.getLogger("sortal").warning(
        f"Skipped files in {root} that lack a table's ending, or start with _: "
        f"{', '.join(map(repr, names[:_MOST_NAMED]))}{more}."
    )


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """Tell whether a path is, or lies below, what the glob names."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatch.fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
