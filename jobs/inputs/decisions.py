"""What a maintainer turned down: the files that a report saves, or a list of names."""

from collections.abc import Iterator

from sortal.errors import InputError
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, as_list, as_text, find_files
from sortal.tables.files import format_of
from sortal.taxonomy.likeness import NamedTitles

from .known import KnownNames
from .remarks import say_remarks


def read_declined(location: str | None, reading: Reading) -> list[NamedTitles]:
    """Read the declined names, each with the titles that it was declined for, if the file has them."""
    declined: list[NamedTitles] = []
    remarks = Remarks()
    for file in filter(StoragePath.size, find_files(location) if location else ()):  # a week may have declined nothing
        table = Table(file, "name", reading)
        if format_of(file) and table.has("name"):
            declined += _in_table(table, remarks)
        else:
            declined += map(NamedTitles, KnownNames([file], "name", reading, option="").names_in(file, remarks))
    say_remarks([remarks])
    return declined


def _in_table(table: Table, remarks: Remarks) -> Iterator[NamedTitles]:
    for number, (name, titles_cell) in table.sound_rows(["name", "titles"]):
        try:
            titles = as_list(titles_cell) or ()
        except InputError as error:
            raise InputError(f"{table.place(number)}: {error}") from None
        if as_text(name):
            yield NamedTitles(as_text(name), titles)
        else:
            remarks.add("Skipped declined rows that have no name", table.place(number))
