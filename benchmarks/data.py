"""Reading the data that the benchmarks take by path."""

import hashlib
import json
import random
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from sortal.aspects.suites import Suite
from sortal.language.cleaning import clean
from sortal.language.passages import passages
from sortal.placing.items import Item, make_item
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


def split_for_placing(path: str | Path, modulus: int) -> tuple[list[Item], list[Item], list[Item]]:
    """Split entities by their titles' SHA-256: a remainder of 0 is test, 1 is validation, and others the corpus."""
    parts = [], [], []
    for cells in column_rows(path, ["title", "text", "categories"]):
        remainder = int(hashlib.sha256(cells[0].encode()).hexdigest(), 16) % modulus
        parts[min(remainder, 2)].append(make_item("", *cells) | {"categories": list(cells[2])})  # in their own order
    return parts


def with_categories(items: Iterable[Item], kept: Container[str]) -> list[Item]:
    """Copy the items, less their categories that are not among these."""
    return [{**item, "categories": [name for name in item["categories"] if name in kept]} for item in items]


def categories_of_size(items: Iterable[Item], least: int) -> set[str]:
    sizes = Counter(name for item in items for name in item["categories"])
    return {name for name, size in sizes.items() if size >= least}


def distinct_sentences(suites: list[Suite]) -> list[str]:
    """List the suites' sentences in a fixed, shuffled order."""
    texts = (clean(example.text) for suite in suites for example in (*suite.pool, *suite.test))
    found = sorted({passage for text in texts for passage in passages(text)})
    return random.Random(0).sample(found, len(found))


def write_jsonl(file: Path, rows: Iterable[dict]) -> Path:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file
