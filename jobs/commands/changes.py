"""`sortal changes`: accepted decisions as a table for a catalogue, or as files that Pywikibot applies to a wiki."""

import csv
import io
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sortal.errors import InputError
from sortal.storage import OUTPUT_MARKER, StoragePath
from sortal.tables import Reading, find_files
from sortal.tables.cells import spreadsheet_text
from sortal.taxonomy.changes import Change, changes_for
from sortal.taxonomy.decisions import ADD, CREATE, REMOVE
from sortal.wikipedia.pywikibot_files import NEW_PAGES, SCRIPT, pywikibot_files

from ..console import say
from ..inputs.decisions import read_accepted
from ..steps.targets import format_by_ending, require_plain_file
from ..steps.workbook import Workbook

_TABLE_FORMATS = ("csv", "xlsx", "jsonl")
_PYWIKIBOT = "pywikibot"
FORMATS = (*_TABLE_FORMATS, _PYWIKIBOT)
_OWNER = b"changes"  # in the marker of a folder for Pywikibot


@dataclass(frozen=True, kw_only=True)
class Options:
    decisions: Sequence[str]
    to: str | None = None  # a file or, for Pywikibot, a folder; None is standard output
    format: str | None = None  # None is the one that `to` ends in, or CSV on standard output
    reading: Reading = Reading()

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format is one of {FORMATS}: got {self.format!r}")
        if self.format in ("xlsx", _PYWIKIBOT) and not self.to:
            raise InputError(f"--format {self.format} needs --to")
        if self.to and not (self.format or self._format_of_file):
            raise InputError("give --to a file that ends in .csv, .xlsx or .jsonl, or a folder with --format pywikibot")
        if self.format and self._format_of_file not in (None, self.format):
            raise InputError(f"--format {self.format} does not suit a --to that ends in .{self._format_of_file}")

    @property
    def chosen_format(self) -> str:
        return self.format or self._format_of_file or FORMATS[0]

    @property
    def _format_of_file(self) -> str | None:
        return format_by_ending(self.to, _TABLE_FORMATS)


def run(options: Options) -> list[Change]:
    changes = changes_for(read_accepted(options.decisions, options.reading))
    target = StoragePath.at(options.to) if options.to else None
    if not target:
        sys.stdout.buffer.write(_table(changes, options.chosen_format))
    elif options.chosen_format == _PYWIKIBOT:
        _write_folder(pywikibot_files(changes), target)
        say(f"Wrote {target}. To apply it with Pywikibot, run {SCRIPT} there with sh.")
    else:
        _require_replaceable(target, options.decisions)
        target.write(_table(changes, options.chosen_format))
        say(f"Wrote {target}")
    counts = Counter(change.action for change in changes)
    new_categories = {change.category for change in changes if change.action == CREATE}
    say(f"New categories: {len(new_categories):,}. Additions: {counts[ADD]:,}. Removals: {counts[REMOVE]:,}.")
    return changes


def _table(changes: Sequence[Change], table_format: str) -> bytes:
    if table_format == "jsonl":
        return "".join(json.dumps(change._asdict(), ensure_ascii=False) + "\n" for change in changes).encode()
    if table_format == "csv":
        text = io.StringIO()
        csv.writer(text).writerows(map(spreadsheet_text, row) for row in [Change._fields, *changes])
        return text.getvalue().encode("utf-8-sig")  # by the mark, a spreadsheet knows the encoding
    with tempfile.TemporaryDirectory(prefix="sortal-changes-") as scratch:
        book = Workbook(file := Path(scratch) / "changes.xlsx")
        book.add_table("Changes", Change._fields, changes, dict.fromkeys(["item", "category", "parent"], 40))
        book.close()
        for note in book.notes:
            say(note)
        return file.read_bytes()


def _require_replaceable(target: StoragePath, decisions: Sequence[str]) -> None:
    require_plain_file(target)
    if str(target) in (str(file) for location in decisions for file in find_files(location)):
        raise InputError(f"--to {target} is among the decisions: give another file")


def _write_folder(files: dict[str, str], folder: StoragePath) -> None:
    """Replace the files of an earlier call. The script goes first and comes last, so it never meets another's lists."""
    marker = folder / OUTPUT_MARKER
    if folder.is_file() or (folder.names() and not (marker.is_file() and marker.read() == _OWNER)):
        raise InputError(f"--to {folder} holds something else: give a new or empty folder")
    marker.write(_OWNER)
    for name in (SCRIPT, NEW_PAGES, ADD, REMOVE):
        (folder / name).remove()
    for path, text in files.items():
        (folder / path).write(text.encode())
