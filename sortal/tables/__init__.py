"""Reading users' tables as they were really saved."""

from .cells import as_list, as_text, fold, records
from .columns import Row
from .files import find_files
from .reading import Reading
from .remarks import Remarks
from .rows import Table, first_table

__all__ = ["Reading", "Remarks", "Row", "Table", "as_list", "as_text", "find_files", "first_table", "fold", "records"]
