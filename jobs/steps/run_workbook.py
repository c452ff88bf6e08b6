"""A run as an Excel workbook: a summary, its results, and the rows that have none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sortal.storage import StoragePath

from ..report.result_files import map_in_this_process
from ..report.tag_summary import summarise_tags
from ..runs.record import Run
from . import tag_sheets
from .flat_rows import flat_table
from .workbook import Heading, Workbook

PARTS = ("results", "duplicates", "rejects", "filtered")
_SUMMARY_WIDTHS = (30, *[18] * 8)


def write_workbook(run: Run, out: StoragePath, parts: Sequence[str], file: Path) -> list[str]:
    """Write a summary, and a sheet for each of these parts of the run. Returns notes on what did not fit."""
    folders = {part: run.folder_of(part, out) for part in parts}
    book = Workbook(file)
    summary_sheet = book.add_sheet("Summary", _SUMMARY_WIDTHS)  # the first, but filled last, since it has the notes
    findings: list[Sequence[Any]] = []
    if run.command == "tag":
        summary = summarise_tags(run, out, map_in_this_process)
        findings = list(tag_sheets.summary_rows(summary))
        tag_sheets.add_sheets(book, run, out, parts, summary)
    else:
        for part, folder in folders.items():
            book.add_table(part.capitalize(), *flat_table(folder, run.top))
    notes: list[Sequence[Any]] = [[Heading("Notes")], *([note] for note in book.notes), []] if book.notes else []
    book.write_rows(summary_sheet, [*notes, *findings, *_run_rows(run)])
    book.close()
    return book.notes


def _run_rows(run: Run) -> Iterator[Sequence[Any]]:
    yield [Heading("The run")]
    yield ["command", f"sortal {run.command}"]
    yield ["finished", run.finished]
    if run.limit:
        yield ["a preview of the first", run.limit]
    yield from ([name.replace("_", " "), count] for name, count in asdict(run.counts).items() if count)
    yield from ([role.replace("_", " "), f"{model.name} {model.revision[:12]}"] for role, model in run.models.items())
