"""The right names of sets, for `evaluate`."""

from sortal.tables import Reading, Table, as_list, as_text

from .corpus import SetColumns
from .ingested import corpus_files


def read_gold_names(location: str, columns: SetColumns, reading: Reading) -> dict[str, str]:
    """Read each set's right name, by its id. In a corpus, each category is a set of its own name."""
    gold: dict[str, str] = {}
    for file in corpus_files(location):
        sets, corpus = Table(file, columns.set, reading), Table(file, columns.categories, reading)
        if not sets.has(columns.set) and corpus.has(columns.categories):
            rows = corpus.sound_rows([columns.categories])
            gold.update((name, name) for _, (categories,) in rows for name in as_list(categories) or ())
        else:
            sets.require({columns.set: "--set-column", columns.category: "--category-column"})
            rows = sets.sound_rows([columns.set, columns.category])
            gold.update((as_text(set_id), as_text(name)) for _, (set_id, name) in rows if as_text(name))
    return gold
