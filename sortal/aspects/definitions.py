"""The user's aspects, and labelled examples of them."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from ..errors import InputError
from ..storage import Place
from ..tables import Table, as_list, as_text, find_files, fold, records
from ..tables.decoding import lines
from ..text import MAX_TEXT, clean

MAX_ASPECTS = 500
_KEYS = ("name", "description", "catch_all")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False, "": False}


@dataclass(frozen=True)
class Aspect:
    name: str
    description: str = ""
    catch_all: bool = False


@dataclass(frozen=True)
class Example:
    text: str
    labels: tuple[str, ...]
    id: str = ""


def _nearest(word: str, choices: Iterable[str]) -> str:
    return f"the nearest is {difflib.get_close_matches(word, list(choices), 1, 0)[0]!r}"


def read_aspects(source: Any, encoding: str = "utf-8") -> list[Aspect]:
    """From a YAML file, or from a list of names, dicts or aspects."""
    if not isinstance(source, (str, os.PathLike)):
        entries = [vars(one) if isinstance(one, Aspect) else one for one in source]
        return _checked([(f"aspect {number}", entry) for number, entry in enumerate(entries, 1)], "aspects")
    file = Place.at(source)
    if not file.is_file():
        raise InputError(f"{file} does not exist")
    try:
        loader = yaml.BaseLoader("".join(lines(file, encoding)))  # to which `no`, `on` and `007` are text
        root = loader.get_single_node()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{file}{where}: not valid YAML: {getattr(error, 'problem', 'a bad character')}") from None
    tops = [value for key, value in root.value if key.value == "aspects"] if isinstance(root, yaml.MappingNode) else []
    if len(tops) != 1 or not isinstance(tops[0], yaml.SequenceNode):
        raise InputError(f"{file} has no aspects: it needs one key `aspects:` with a list, such as `- name: price`")
    placed = []
    for node in tops[0].value:
        place = f"{file}, line {node.start_mark.line + 1}"
        entry = loader.construct_object(node, deep=True)
        if isinstance(entry, dict) and len(entry) < len(node.value):
            raise InputError(f"{place}: a key is repeated; each aspect starts with `- name:`")
        placed.append((place, entry))
    return _checked(placed, str(file))


def _checked(placed: Sequence[tuple[str, Any]], source: str) -> list[Aspect]:
    aspects: dict[str, Aspect] = {}
    for place, entry in placed:
        fields = {fold(str(k)): v for k, v in entry.items()} if isinstance(entry, Mapping) else {"name": entry}
        for key, value in fields.items():
            if key not in _KEYS:
                raise InputError(f"{place}: unknown key {key!r}; {_nearest(key, _KEYS)}")
            if isinstance(value, (list, dict)):
                raise InputError(f"{place}: `{key}` must be text")
        name, description, catch_all = (" ".join(as_text(fields.get(key)).split()) for key in _KEYS)
        if not name or ";" in name:
            raise InputError(f"{place}: an aspect needs a name, with no `;` in it")
        if fold(name) in aspects:
            raise InputError(f"{place}: duplicate name {name!r}")
        if catch_all.lower() not in _TRUTH:
            raise InputError(f"{place}: `catch_all` is true or false, not {catch_all!r}")
        aspects[fold(name)] = Aspect(name, description, _TRUTH[catch_all.lower()])
        if sum(aspect.catch_all for aspect in aspects.values()) > 1:
            raise InputError(f"{place}: only one aspect can be the catch-all")
    if all(aspect.catch_all for aspect in aspects.values()):
        raise InputError(f"{source} has no aspects" + " besides the catch-all" * bool(aspects))
    if len(aspects) > MAX_ASPECTS:
        raise InputError(f"{source} has {len(aspects)} aspects, and the limit is {MAX_ASPECTS}")
    return list(aspects.values())


@dataclass(frozen=True)
class ReviewColumns:
    text: Sequence[str] = ("text",)  # several are joined
    id: str = "id"
    labels: str = "labels"


def review_text(cells: Sequence[Any]) -> str:
    return "\n".join(filter(None, map(as_text, cells)))


def read_examples(
    source: Any,
    names: Sequence[str],
    columns: ReviewColumns = ReviewColumns(),
    encoding: str = "utf-8",
) -> tuple[list[Example], int]:
    """From table files, a table or dicts: the labelled rows, and how many rows are not labelled yet."""
    spellings = {fold(name): name for name in names}
    examples, unlabelled = [], 0
    for place, identifier, text, cell in _example_rows(source, columns, encoding):
        labels = as_list(cell)
        if labels is None:
            unlabelled += 1
            continue
        if not text or len(text) > MAX_TEXT:
            raise InputError(f"{place}: a labelled row needs a text of 1 to {MAX_TEXT:,} characters")
        if list(map(fold, labels)) == ["none"] and "none" not in spellings:
            labels = []
        for label in labels:
            if fold(label) not in spellings:
                raise InputError(f"{place}: {label!r} is not an aspect; {_nearest(label, names)}")
        examples.append(Example(clean(text), tuple(dict.fromkeys(spellings[fold(one)] for one in labels)), identifier))
    return examples, unlabelled


def _example_rows(source: Any, columns: ReviewColumns, encoding: str) -> Iterable[tuple[str, str, str, Any]]:
    if not isinstance(source, (str, os.PathLike)):
        for number, row in enumerate(records(source), 1):
            if "text" not in row or "labels" not in row:
                raise InputError(f"example {number} needs `text` and `labels`, and has {list(row)}")
            yield f"example {number}", "", as_text(row["text"]), row["labels"]
        return
    for file in find_files(source):
        table, texts = Table(file, columns.text[0], encoding), columns.text
        if not table.has(texts[0]) and Table(file, "text", encoding).has("text"):  # such as the file that `fit` writes
            table, texts = Table(file, "text", encoding), ["text"]
        table.require({**dict.fromkeys(texts, "--text-column"), columns.labels: "--labels-column"})
        for number, cells in table.rows([columns.id, columns.labels, *texts]):
            if isinstance(cells, str):
                raise InputError(f"{file}, row {number}: {cells}")
            yield (
                f"{file}, row {number}",
                as_text(cells[0]) or f"{file.name}:{number}",
                review_text(cells[2:]),
                cells[1],
            )
