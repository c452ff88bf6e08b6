"""What a maintainer turned down: the files that a report saves, or a list of names."""

from ..discovery.proposals import Named
from ..errors import InputError
from ..storage import Place
from ..tables import Table, as_list, as_text, find_files
from ..tables.files import format_of
from .known import Known


def read_declined(location: str | None, encoding: str) -> list[Named]:
    declined: list[Named] = []
    for file in filter(Place.size, find_files(location) if location else ()):  # a week may have declined nothing
        table = Table(file, "name", encoding)
        if not (format_of(file) and table.has("name")):
            declined += [(name, ()) for name in Known([file], "name", encoding).names() if name]
            continue
        for number, cells in table.rows(["name", "titles"]):
            if isinstance(cells, str):
                raise InputError(f"{file}, row {number}: {cells}")
            declined.append((as_text(cells[0]), as_list(cells[1]) or ()))
    return declined
