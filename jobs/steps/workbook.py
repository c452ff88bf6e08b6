"""Writing an Excel workbook row by row. Text stays text, and what does not fit a sheet or a cell is reported."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

SHEET_ROWS = 1_048_576  # with the header
_CUT_SHORT = -2  # what XlsxWriter returns for a text of over 32,767 characters
_USUAL_WIDTH = 12  # characters


class Heading(str):
    """A cell that is shown in bold."""


class Percent(float):
    """A share from 0 to 1 that is shown as a percentage."""


class Workbook:
    """Holds one row in memory at a time, so each sheet is written from top to bottom."""

    def __init__(self, file: Path) -> None:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": str(file.parent)}
        self._book = xlsxwriter.Workbook(file, options)
        self._bold, self._percent = self._book.add_format({"bold": True}), self._book.add_format({"num_format": "0.0%"})
        self.notes: list[str] = []  # on what did not fit

    def add_sheet(self, name: str, widths: Sequence[int]) -> Worksheet:
        sheet = self._book.add_worksheet(name)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        return sheet

    def write_rows(self, sheet: Worksheet, rows: Iterable[Sequence[Any]]) -> int:
        """Fill a sheet from its first row. Returns the number of rows."""
        written, cut_rows = 0, []
        for written, row in enumerate(rows, 1):
            outcomes = [self._write_cell(sheet, written - 1, column, cell) for column, cell in enumerate(row)]
            if _CUT_SHORT in outcomes:
                cut_rows.append(written)
        if cut_rows:
            self.notes.append(
                f"In {len(cut_rows):,} of the rows of the sheet {sheet.name!r}, such as row {cut_rows[0]}, a text was "
                "cut to the 32,767 characters that a cell holds."
            )
        return written

    def add_table(
        self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]], widths: Mapping[str, int] | None = None
    ) -> None:
        """Write a table with its header frozen. Rows that a sheet cannot hold go on in "NAME 2", and so on."""
        remaining, total = iter(rows), 0
        sizes = [(widths or {}).get(column, max(_USUAL_WIDTH, len(column) + 4)) for column in header]
        for number in count(1):
            first_row = list(islice(remaining, 1))
            if number > 1 and not first_row:
                break
            sheet = self.add_sheet(name if number == 1 else f"{name} {number}", sizes)
            of_sheet = chain([list(map(Heading, header))], first_row, islice(remaining, SHEET_ROWS - 2))
            data_rows = self.write_rows(sheet, of_sheet) - 1
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, data_rows, len(header) - 1)
            total += data_rows
        if number > 2:
            self.notes.append(
                f"A sheet holds {SHEET_ROWS - 1:,} rows, so these {total:,} are in the sheets {name!r} to "
                f"{sheet.name!r}."
            )

    def close(self) -> None:
        try:
            self._book.close()
        except FileCreateError as error:  # it wraps the disk's own fault
            raise error.args[0] from None

    def _write_cell(self, sheet: Worksheet, row: int, column: int, cell: Any) -> int:
        if cell is None or cell == "":
            return 0
        if isinstance(cell, bool):
            return sheet.write_boolean(row, column, cell)
        if isinstance(cell, (int, float)) and math.isfinite(cell):
            return sheet.write_number(row, column, cell, self._percent if isinstance(cell, Percent) else None)
        return sheet.write_string(row, column, str(cell), self._bold if isinstance(cell, Heading) else None)
