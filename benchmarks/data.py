"""Reading the data that the benchmarks take by path."""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sortal.aspects.suites import Suite
from sortal.language.cleaning import clean
from sortal.language.passages import passages
from sortal.storage import StoragePath
from sortal.tables import Table


def column_rows(path: str | Path, columns: list[str]) -> Iterator[Sequence]:
    return (cells for _, cells in Table(StoragePath.at(path), columns[0]).sound_rows(columns))


def read_corpus(path: str | Path) -> dict[str, dict]:
    """Read entities, by title."""
    fields = ["title", "text", "categories"]
    return {cells[0]: dict(zip(fields, cells)) for cells in column_rows(path, fields)}


def read_sets(path: str | Path, corpus: dict[str, dict]) -> list[list[dict]]:
    return [[corpus[title] for title in titles] for (titles,) in column_rows(path, ["titles"])]


def distinct_sentences(suites: list[Suite]) -> list[str]:
    """List the suites' sentences in a fixed, shuffled order."""
    texts = (clean(example.text) for suite in suites for example in (*suite.pool, *suite.test))
    found = sorted({passage for text in texts for passage in passages(text)})
    return random.Random(0).sample(found, len(found))


def write_jsonl(file: Path, rows: Iterable[dict]) -> Path:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file
