"""A membership model as a folder: a card, and every array in one safetensors file."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, get_type_hints

import numpy as np
import pyarrow as pa
import safetensors.numpy

from ..documents import Format
from ..errors import InputError
from ..hashing import checksum
from ..storage import StoragePath
from .matrices import Matrix
from .model import MembershipModel

CARD_FILE = "placer.json"
_MATRIX_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True)
class PlacerCard:
    arrays: str  # the file's name, which ends in its checksum, so that a save never overwrites the arrays in use
    revision: str  # of what was learnt
    entities: int
    categories: int


_CARD_FORMAT = Format(PlacerCard)


def write_model(model: MembershipModel, folder: StoragePath) -> PlacerCard:
    """Write the model, its card last, and then remove the one that it replaces."""
    earlier = read_card(folder).arrays if (folder / CARD_FILE).is_file() else None
    data = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in _arrays(model, "")})
    sizes = (len(model.corpus.entities), len(model.corpus.hierarchy.names))
    card = PlacerCard(f"placer.{checksum([data])}.safetensors", model.revision(), *sizes)
    (folder / card.arrays).write(data)
    _CARD_FORMAT.write(card, folder / CARD_FILE)
    if earlier in set(folder.names()) - {card.arrays}:
        (folder / str(earlier)).remove()
    return card


def read_card(folder: StoragePath) -> PlacerCard:
    if not (folder / CARD_FILE).is_file():
        raise InputError(f"{folder} is not a placer: it has no {CARD_FILE}")
    return _CARD_FORMAT.read(folder / CARD_FILE)


def read_model(folder: StoragePath) -> MembershipModel:
    """Read a placer's folder. A run of `sortal place` stands for the model that it fitted."""
    run = (folder / "run.json").read_json() if (folder / "run.json").is_file() else {}
    folder = folder / run["placer"] if run.get("placer") else folder
    return _record(MembershipModel, safetensors.numpy.load(sound_arrays(folder)), "")


def sound_arrays(folder: StoragePath) -> bytes:
    """Read the arrays' file, and check it."""
    file = folder / read_card(folder).arrays
    data = file.read() if file.is_file() else b""
    if not file.name.endswith(f".{checksum([data])}.safetensors"):
        raise InputError(f"{file} is missing or damaged")
    return data


def _arrays(value: Any, path: str) -> Iterator[tuple[str, np.ndarray]]:
    """Flatten a record, naming each array by its path. Text is stored as the bytes of JSON."""
    if is_dataclass(value):
        for field in fields(value):
            yield from _arrays(getattr(value, field.name), f"{path}/{field.name}")
    elif isinstance(value, Matrix):
        yield from ((f"{path}/{part}", np.asarray(getattr(value, part))) for part in _MATRIX_PARTS)
    elif isinstance(value, np.ndarray):
        yield path, value
    elif isinstance(value, dict) and any(isinstance(array, np.ndarray) for array in value.values()):
        yield from ((f"{path}/{name}", array) for name, array in value.items())
    else:
        plain = value.to_pylist() if isinstance(value, pa.Array) else value
        yield path, np.frombuffer(json.dumps(plain, ensure_ascii=False).encode(), np.uint8)


def _record(kind: Any, arrays: Mapping[str, np.ndarray], path: str) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: _record(hint, arrays, f"{path}/{name}") for name, hint in get_type_hints(kind).items()})
    if kind is Matrix:
        *parts, shape = (arrays[f"{path}/{part}"] for part in _MATRIX_PARTS)
        return Matrix(tuple(parts), tuple(shape.tolist()))
    if kind is np.ndarray:
        return arrays[path]
    if kind == dict[str, np.ndarray]:
        return {name.removeprefix(f"{path}/"): array for name, array in arrays.items() if name.startswith(f"{path}/")}
    plain = json.loads(arrays[path].tobytes())
    return pa.array(plain, pa.large_string()) if kind is pa.Array else plain
