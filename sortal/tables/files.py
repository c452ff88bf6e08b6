"""From a file, folder, glob or URI to the files that it means."""

import fnmatch
import os
import re
from collections.abc import Callable
from dataclasses import replace

from ..errors import InputError
from ..storage import OUTPUT_MARKER, Location, StoragePath

COMPRESSIONS = (".gz", ".bz2", ".zst", ".lz4")
FORMATS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}


def format_of(file: StoragePath) -> str | None:
    stem, suffix = os.path.splitext(file.name.lower())
    return FORMATS.get(os.path.splitext(stem)[1] if suffix in COMPRESSIONS else suffix)


def find_files(
    location: Location | StoragePath, wanted: Callable[[StoragePath], object] = format_of, kind: str = "table"
) -> list[StoragePath]:
    """The file at a location, or the wanted files that a folder or glob holds, sorted."""
    place = StoragePath.at(location)
    if place.is_file():
        return [place]
    root, pattern = place, ["**"]
    if not place.is_folder():
        wildcard = re.search(r"[*?\[]", place.path)
        if not wildcard:
            raise InputError(f"{place} does not exist")
        root = replace(place, path=place.path[: wildcard.start()].rpartition("/")[0] or "/")
        pattern = place.relative_to(root).split("/")
    everything, files = root.files(), []
    outputs = tuple(f"{file.parent.path}/" for file in everything if file.name == OUTPUT_MARKER)
    for file in everything:
        parts = file.relative_to(root).split("/")
        hidden = any(part.startswith((".", "_", "~$")) for part in parts)  # markers, and a spreadsheet's lock
        if not (hidden or file.path.startswith(outputs)) and wanted(file) and _matches(parts, pattern):
            files.append(file)
    if not files:
        endings = f": no file ends in {', '.join(FORMATS)}" if kind == "table" else ""
        raise InputError(f"{place} holds no {kind}{endings}")
    return files


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """Whether a path is, or lies below, what the glob names."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatch.fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
