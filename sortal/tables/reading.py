"""The user's options for reading tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from .decoding import UTF8

QUOTED_ROWS = ("keep", "split")
DATE_ORDERS = ("dmy", "mdy")


@dataclass(frozen=True)
class Reading:
    """Settles what a file cannot say of itself. It applies to every table of a command."""

    encoding: str = UTF8  # of text with no byte-order mark
    header_row: int | None = None  # in each file where that row holds the wanted column
    sheets: Sequence[str] = ()  # to read, in each workbook that has any of them
    quoted_rows: str | None = None  # whether a quoted cell that seems to hold whole rows is one cell
    short_rows: bool = False  # whether a row may leave out empty cells at its end
    date_order: str | None = None  # of dates such as 01/02/2024

    def __post_init__(self) -> None:
        if self.header_row is not None and self.header_row < 1:
            raise InputError(f"--header-row must be above 0: got {self.header_row}")
        if self.quoted_rows not in (None, *QUOTED_ROWS):
            raise InputError(f"--quoted-rows is {' or '.join(QUOTED_ROWS)}: got {self.quoted_rows!r}")
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order is {' or '.join(DATE_ORDERS)}: got {self.date_order!r}")
