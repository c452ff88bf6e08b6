"""Reading users' tables as they were really saved."""

from .cells import as_list, as_text, records
from .files import find_files
from .reading import Reading
from .rows import Row, Table, fold

__all__ = ["Reading", "Row", "Table", "as_list", "as_text", "find_files", "fold", "records"]
