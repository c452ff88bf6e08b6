"""Stored JSON documents, as typed records. Each has a format number, and older formats are upgraded as they load."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from .errors import InputError
from .storage import StoragePath

Record = TypeVar("Record")
Json = dict[str, Any]  # a document before it is checked


@dataclass(frozen=True)
class Format(Generic[Record]):
    """How one kind of record is stored. `upgrades[0]` turns format 1 into format 2, and so on."""

    record_type: type[Record]
    upgrades: Sequence[Callable[[Json], Json]] = ()

    @property
    def number(self) -> int:
        return 1 + len(self.upgrades)

    def read(self, file: StoragePath) -> Record:
        document = file.read_json()
        found = document.pop("format", 1) if isinstance(document, dict) else 1
        if found not in range(1, self.number + 1):
            raise InputError(f"{file} has format {found!r}, and this release reads up to {self.number}: upgrade Sortal")
        try:
            for upgrade in self.upgrades[found - 1 :]:
                document = upgrade(document)
            return msgspec.convert(document, self.record_type)
        except (msgspec.ValidationError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{file} is damaged: {error}") from None

    def write(self, record: Record, file: StoragePath) -> None:
        file.write_json({"format": self.number, **msgspec.to_builtins(record)})
