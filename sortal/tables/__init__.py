"""Reading users' tables as they were really saved."""

from .cells import as_list, as_text, records
from .files import find_files
from .rows import Row, Table, fold

__all__ = ["Row", "Table", "as_list", "as_text", "find_files", "fold", "records"]
