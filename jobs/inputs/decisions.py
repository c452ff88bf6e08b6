"""What a maintainer turned down: the files that a report saves, or a list of names."""

from sortal.storage import StoragePath
from sortal.tables import Reading, Table, as_list, as_text, find_files
from sortal.tables.files import format_of
from sortal.taxonomy.likeness import NamedTitles

from .known import KnownNames


def read_declined(location: str | None, reading: Reading) -> list[NamedTitles]:
    declined = []
    for file in filter(StoragePath.size, find_files(location) if location else ()):  # a week may have declined nothing
        table = Table(file, "name", reading)
        if format_of(file) and table.has("name"):
            rows = table.sound_rows(["name", "titles"])
            declined += [NamedTitles(as_text(name), as_list(titles) or ()) for _, (name, titles) in rows]
        else:
            declined += [NamedTitles(name) for name in KnownNames([file], "name", reading).names() if name]
    return declined
