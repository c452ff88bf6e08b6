"""`sortal export`: the current results as JSON Lines, CSV or an Excel workbook, in a file or on standard output."""

import contextlib
import csv
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from sortal.errors import InputError
from sortal.storage import StoragePath
from sortal.tables.cells import spreadsheet_text

from ..bulk.parts import rows_in
from ..console import say
from ..runs.record import RUN_FILE, Run, published_run
from ..steps.flat_rows import flat_table
from ..steps.run_workbook import PARTS, write_workbook
from ..steps.targets import format_by_ending, require_plain_file

FORMATS = ("jsonl", "csv", "xlsx")


@dataclass(frozen=True, kw_only=True)
class Options:
    folder: str
    format: str | None = None  # None is the one that `to` ends in, or else JSON Lines
    to: str | None = None  # a file, in place of standard output
    rejects: bool = False
    filtered: bool = False
    duplicates: bool = False

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format is one of {FORMATS}: got {self.format!r}")
        if self.format and self._format_of_file not in (None, self.format):
            raise InputError(f"--format {self.format} does not suit a file that ends in .{self._format_of_file}")
        if self.rejects + self.filtered + self.duplicates > 1:
            raise InputError("give only one of --rejects, --filtered and --duplicates")

    @property
    def chosen_format(self) -> str:
        return self.format or self._format_of_file or FORMATS[0]

    @property
    def part(self) -> str:
        return next((part for part in PARTS if getattr(self, part, False)), "results")

    @property
    def _format_of_file(self) -> str | None:
        return format_by_ending(self.to, FORMATS)


def run(options: Options) -> Run:
    out = StoragePath.at(options.folder)
    record = published_run(out)
    if options.to:
        target = _checked_target(options.to, out)
        with _drafted(record, out, options) as draft:
            target.write(draft)
        say(f"Wrote {target}")
    elif options.chosen_format == "xlsx":
        if sys.stdout.isatty():
            raise InputError("a workbook cannot be shown in a terminal: give --to FILE.xlsx")
        with _drafted(record, out, options) as draft:
            sys.stdout.buffer.write(draft)
    else:
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        _write_text(record, out, options, sys.stdout)
    return record


def _checked_target(location: str, out: StoragePath) -> StoragePath:
    """Open `--to`. The file is replaced in one move, which must hit no folder, device or part of the run."""
    target = StoragePath.at(location)
    require_plain_file(target)
    if not target.scheme:
        target, out = (replace(path, path=os.path.realpath(path.path)) for path in (target, out))
    if target.path == (out / RUN_FILE).path or target.path.startswith(f"{out.path}/generations/"):
        raise InputError(f"--to {target} is part of the run itself: give another file")
    return target


@contextlib.contextmanager
def _drafted(record: Run, out: StoragePath, options: Options) -> Iterator[pa.Buffer]:
    """Give the whole export, mapped from a temporary file, so that a failure leaves any earlier one as it was."""
    with tempfile.TemporaryDirectory(prefix="sortal-export-") as scratch:
        draft = Path(scratch) / "draft"
        if options.chosen_format == "xlsx":
            parts = [part for part in PARTS if getattr(record, part)] if options.part == "results" else [options.part]
            for note in write_workbook(record, out, parts, draft):
                say(note)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                _write_text(record, out, options, file)
        with pa.memory_map(str(draft)) as mapped:
            yield mapped.read_buffer()


def _write_text(record: Run, out: StoragePath, options: Options, file: TextIO) -> None:
    folder = record.folder_of(options.part, out)
    if options.chosen_format == "csv":
        header, rows = flat_table(folder, record.top)
        file.write("\ufeff")  # without the mark, a spreadsheet does not take the file for UTF-8
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_text, header))
        writer.writerows(map(spreadsheet_text, row) for row in rows)
    else:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        file.writelines(encode(row) + "\n" for row in rows_in(folder))
