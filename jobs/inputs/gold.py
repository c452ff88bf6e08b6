"""The right names of sets and the right categories of items, for `evaluate`."""

from collections.abc import Iterator

from sortal.errors import InputError
from sortal.placing.items import ItemColumns, read_items
from sortal.tables import Reading, Remarks, Table, as_text, first_table

from .corpus import SetColumns
from .ingested import corpus_files
from .known import listed_names
from .remarks import say_remarks


def read_gold_names(location: str, columns: SetColumns, reading: Reading) -> dict[str, str]:
    """Read each set's right name, by its id. In a corpus, each category is a set of its own name."""
    gold: dict[str, str] = {}
    places_without_name: dict[str, str] = {}
    remarks = Remarks()
    for file in corpus_files(location):
        sets, corpus = Table(file, columns.set, reading), Table(file, columns.categories, reading)
        if not sets.has(columns.set) and corpus.has(columns.categories):
            gold.update((name, name) for name in listed_names(corpus, remarks))
            continue
        for place, set_id, name in _named_sets(sets, columns):
            if not (set_id and name):
                places_without_name.setdefault(set_id, place)
            elif gold.setdefault(set_id, name) != name:
                raise InputError(f"{place}: the set {set_id!r} is named both {gold[set_id]!r} and {name!r}: keep one")
    for set_id, place in places_without_name.items():
        if set_id not in gold:
            remarks.add("Skipped gold sets that lack an id or a name", place)
    say_remarks([remarks])
    return gold


def read_gold_categories(location: str, columns: ItemColumns, reading: Reading) -> tuple[str, dict[str, list[str]]]:
    """Read each item's right categories. Gives the results' column that keys them too: `id` or `title`."""
    files, gold, remarks = corpus_files(location), dict[str, list[str]](), Remarks()
    column = "id" if columns.id and first_table(files, columns.title, reading).has(columns.id) else "title"
    for table in (Table(file, columns.title, reading) for file in files):
        table.require(columns.required(), or_empty=True)
        for number, item, _ in read_items(table, columns, remarks):
            if isinstance(item, str):
                raise InputError(f"{table.place(number)}: {item}")
            if item["categories"]:
                gold.setdefault(item["id"] or item["title"], []).extend(item["categories"])
            else:
                remarks.add("Skipped gold items that have no category", table.place(number))
    say_remarks([remarks])
    return column, gold


def _named_sets(table: Table, columns: SetColumns) -> Iterator[tuple[str, str, str]]:
    """Read each row's place, set and name."""
    table.require({columns.set: "--set-column", columns.category: "--category-column"})
    for number, (set_id, name) in table.sound_rows([columns.set, columns.category]):
        yield table.place(number), as_text(set_id), as_text(name)
