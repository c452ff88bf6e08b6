"""The user's aspects, and reading them from YAML or a list."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from ..errors import InputError
from ..storage import StoragePath, is_location
from ..tables import as_text, fold
from ..tables.decoding import UTF8, lines

MAX_ASPECTS = 500
SENTIMENTS = ("positive", "negative", "neutral", "mixed")
_TEXT_KEYS = ("name", "description", "catch_all")
_KEYS = (*_TEXT_KEYS, "formerly")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False, "": False}


@dataclass(frozen=True)
class Aspect:
    name: str
    description: str = ""
    catch_all: bool = False
    formerly: tuple[str, ...] = ()  # its earlier names, which examples and earlier runs may still use


@dataclass(frozen=True)
class Example:
    """A labelled review."""

    text: str
    labels: tuple[str, ...]
    id: str = ""
    sentiment: dict[str, str] = field(default_factory=dict, hash=False)  # by label, where it is known


def read_aspects(source: Any, encoding: str = UTF8) -> list[Aspect]:
    """Read aspects from a YAML file, or from a list of names, dicts or aspects."""
    if is_location(source):
        file = StoragePath.at(source)
        return _checked(_yaml_entries(file, encoding), str(file))
    entries = [vars(entry) if isinstance(entry, Aspect) else entry for entry in source]
    return _checked([(f"aspect {number}", entry) for number, entry in enumerate(entries, 1)], "aspects")


def current_names(aspects: Iterable[Aspect]) -> dict[str, str]:
    """Map each aspect's name and earlier names, folded, to its name now."""
    return {fold(name): aspect.name for aspect in aspects for name in (aspect.name, *aspect.formerly)}


def suggest_nearest(word: str, choices: Iterable[str]) -> str:
    """Say which choice a mistyped word is nearest to."""
    return f"the nearest is {difflib.get_close_matches(word, list(choices), 1, 0)[0]!r}"


def _yaml_entries(file: StoragePath, encoding: str) -> list[tuple[str, Any]]:
    """List the entries under `aspects:`, each after its place in the file."""
    if not file.is_file():
        raise InputError(f"{file} does not exist")
    try:
        loader = yaml.BaseLoader("".join(lines(file, encoding)))  # to which `no`, `on` and `007` are text
        root = loader.get_single_node()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{file}{where}: not valid YAML: {getattr(error, 'problem', 'a bad character')}") from None
    lists = [value for key, value in root.value if key.value == "aspects"] if isinstance(root, yaml.MappingNode) else []
    if len(lists) != 1 or not isinstance(lists[0], yaml.SequenceNode):
        raise InputError(f"{file} has no aspects: it needs one key `aspects:` with a list, such as `- name: price`")
    entries = []
    for node in lists[0].value:
        place = f"{file}, line {node.start_mark.line + 1}"
        entry = loader.construct_object(node, deep=True)
        if isinstance(entry, dict) and len(entry) < len(node.value):
            raise InputError(f"{place}: a key is repeated; each aspect starts with `- name:`")
        entries.append((place, entry))
    return entries


def _checked(entries: Sequence[tuple[str, Any]], source: str) -> list[Aspect]:
    aspects: dict[str, Aspect] = {}
    owners: dict[str, str] = {}  # the aspect that has, or had, each name
    for place, entry in entries:
        aspect = _aspect_of(entry, place)
        if fold(aspect.name) in aspects:
            raise InputError(f"{place}: duplicate name {aspect.name!r}")
        for name in (aspect.name, *aspect.formerly):
            if (owner := owners.setdefault(fold(name), aspect.name)) != aspect.name:
                raise InputError(
                    f"{place}: {name!r} would mean both {owner!r} and {aspect.name!r}: remove it from `formerly`"
                )
        if aspect.catch_all and any(earlier.catch_all for earlier in aspects.values()):
            raise InputError(f"{place}: only one aspect can be the catch-all")
        aspects[fold(aspect.name)] = aspect
    if all(aspect.catch_all for aspect in aspects.values()):
        raise InputError(f"{source} has no aspects{' besides the catch-all' if aspects else ''}")
    if len(aspects) > MAX_ASPECTS:
        raise InputError(f"{source} has {len(aspects)} aspects, and the limit is {MAX_ASPECTS}")
    return list(aspects.values())


def _aspect_of(entry: Any, place: str) -> Aspect:
    fields = {fold(str(key)): value for key, value in entry.items()} if isinstance(entry, Mapping) else {"name": entry}
    for key, value in fields.items():
        if key not in _KEYS:
            raise InputError(f"{place}: unknown key {key!r}; {suggest_nearest(key, _KEYS)}")
        if key in _TEXT_KEYS and isinstance(value, (list, dict)):
            raise InputError(f"{place}: `{key}` must be text")
    name, description, catch_all = (" ".join(as_text(fields.get(key)).split()) for key in _TEXT_KEYS)
    if not name or ";" in name:
        raise InputError(f"{place}: an aspect needs a name, with no `;` in it")
    if catch_all.lower() not in _TRUTH:
        raise InputError(f"{place}: `catch_all` is true or false, not {catch_all!r}")
    return Aspect(name, description, _TRUTH[catch_all.lower()], _earlier_names(fields.get("formerly"), place))


def _earlier_names(value: Any, place: str) -> tuple[str, ...]:
    """Read `formerly`, which is one name or a list of names."""
    names = value if isinstance(value, (list, tuple)) else [value]
    if any(isinstance(name, (list, dict)) for name in names):
        raise InputError(f"{place}: `formerly` is a name, or a list of names")
    return tuple(filter(None, (" ".join(as_text(name).split()) for name in names)))
