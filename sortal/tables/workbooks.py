"""The sheets of an Excel or OpenDocument workbook."""

import contextlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from ..errors import InputError
from ..storage import StoragePath
from .cells import fold
from .columns import Row, Wanted
from .grids import Grid
from .header import Header, find_header, sample_size
from .opening import read_whole, unreadable
from .reading import Reading
from .remarks import Remarks


class _Sheet(NamedTuple):
    name: str
    cells: CalamineSheet
    header: Header


class WorkbookReader:
    """Reads the sheets that the user names, or else the one that holds the wanted column."""

    def __init__(self, file: StoragePath, anchor: str, reading: Reading) -> None:
        self.file, self.anchor = file, anchor
        with _naming_damage(file):
            book = CalamineWorkbook.from_filelike(read_whole(file))
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            named = [name for name in names if fold(name) in map(fold, reading.sheets)]
            loaded = (self._load(book, name, reading) for name in named or names)
            filled = [sheet for sheet in loaded if sheet.cells.height]
        self.sheets = [sheet for sheet in filled if sheet.header.number]
        self.skipped = [sheet.name for sheet in filled if not sheet.header.number]
        listed = ", ".join(repr(sheet.name) for sheet in self.sheets)
        if named and (unknown := set(map(fold, reading.sheets)) - set(map(fold, names))):
            remark = f"{file} has no sheet {min(unknown)!r}. Its sheets are {', '.join(map(repr, names))}"
            raise InputError(f"{remark}; choose with --sheet")
        if len(self.sheets) > 1 and not named:
            raise InputError(f"{file} has the column {anchor!r} in the sheets {listed}: give --sheet for each to read")
        closest = max((sheet.header for sheet in filled), key=Header.merit, default=Header([]))
        header = self.sheets[0].header if self.sheets else closest
        self.columns, self.possible_header = header.names, header.possible

    def rows(self, wanted: Wanted, remarks: Remarks) -> Iterator[Row]:
        """Read each sheet in turn. The numbers of its rows go on from the last of the sheet before."""
        for name in self.skipped:
            remarks.add(f"Skipped sheet {name!r}, which has no column {self.anchor!r}", str(self.file))
        rows_before = 0
        for sheet in self.sheets:
            place = f"{self.file}, sheet {sheet.name!r}"
            Grid(place, self.sheets[0].header).matching_positions(wanted, sheet.header.names, sheet.header.number)
            grid = Grid(place, sheet.header)
            for number, cells in grid.rows(self._numbered(sheet), wanted, remarks, lambda cells, width: None):
                yield rows_before + number, cells
            rows_before += sheet.cells.end[0] + 1 if sheet.cells.end else 0

    def _load(self, book: CalamineWorkbook, name: str, reading: Reading) -> _Sheet:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        sample = list(islice(cells.iter_rows(), sample_size(reading)))
        return _Sheet(name, cells, find_header(sample, self.anchor, reading))

    def _numbered(self, sheet: _Sheet) -> Iterator[Row]:
        with _naming_damage(self.file):
            yield from enumerate(sheet.cells.iter_rows(), 1)


@contextlib.contextmanager
def _naming_damage(file: StoragePath) -> Iterator[None]:
    """Turn calamine's errors into one line. A panic of its Rust code has no class that could be imported."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise unreadable(file, error) from None
        raise
