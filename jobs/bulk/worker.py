"""One actor's side of a keyed stage: compute a unit of rows, commit it, and single out rows that crash the model."""

from __future__ import annotations

import math
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ...errors import InputError, RunError
from ...storage import Place
from . import shards

KEYED = pa.schema([("slot", pa.int64()), ("key", pa.binary(16))])
PARTS = 16  # that a crashed batch is split into
MOST_FAILURES = 8  # in one unit; more than that is the machine's fault, not the rows'


@dataclass(frozen=True)
class Stage:
    name: str
    load: Callable[..., Callable[[pa.Table], pa.Table]]  # called with `threads=`, gives the actor
    output: pa.Schema  # a `reason` column, if there is one, rejects the rows where it is set
    unit_rows: int  # a few minutes' work at most
    least_rows: int  # fewer are not worth another actor
    gpu_share: float = 0
    memory_gib: float = 1
    holds_model: bool = True  # if not, plain tasks run it, and no process need start

    @property
    def stored(self) -> pa.Schema:
        own = [field for field in self.output if field.name != "reason"]
        return pa.schema([*KEYED, *own, ("reason", pa.string())])


@dataclass(frozen=True)
class Unit:
    file: Place
    group: int
    rows: int
    name: str  # unique within the stage
    chunks: Place  # where results are committed
    scratch: Place  # this attempt's own: notes on what was tried, and rows that failed


class Worker:
    def __init__(self, stage: Stage, threads: int, node: str, live_nodes: Callable[[], set[str]]) -> None:
        self.stage, self.threads, self.node, self.live_nodes = stage, threads, node, live_nodes
        self.model: Any = None

    def commit(self, unit: Unit) -> int:
        if self.model is None:
            self._load(unit)
        self._commit(unit, shards.open_parquet(unit.file).read_row_group(unit.group), unit.name)
        return unit.rows

    def _load(self, unit: Unit) -> None:
        notes = unit.scratch / "tries" / unit.name / "load"
        if len(self._crashes(notes)) >= 4:
            raise RunError(f"the {self.stage.name} keeps dying as it loads its model: is the node short of memory?")
        self._note(notes)
        for name in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
            os.environ[name] = str(self.threads)
        self.model = self.stage.load(threads=self.threads)
        notes.remove()

    def _note(self, notes: Place) -> Place:
        """Left behind if this process dies."""
        note = notes / f"{self.node}.{uuid.uuid4().hex}"
        note.write(b"")
        return note

    def _crashes(self, notes: Place) -> list[str]:
        """Earlier tries that failed while their node lived on. A pre-empted node's do not count."""
        names = [name for name in notes.names() if "." in name[1:]]
        live = self.live_nodes() if names else set()
        return [name for name in names if name.partition(".")[0] in live]

    def _commit(self, unit: Unit, rows: pa.Table, name: str) -> None:
        notes = unit.scratch / "tries" / name
        while not (notes / "done").is_file():
            crashes = self._crashes(notes)
            if crashes and len(rows) > 1:
                size = math.ceil(len(rows) / PARTS)
                for start in range(0, len(rows), size):
                    self._commit(unit, rows.slice(start, size), f"{name}_{start}")
                return
            if len(crashes) >= 2:
                self._give_up(unit, rows, name, (notes / crashes[-1]).read().decode() or "its process died")
            elif not self._try(unit, rows, name, self._note(notes)):
                continue
            (notes / "done").write(b"")

    def _try(self, unit: Unit, rows: pa.Table, name: str, note: Place) -> bool:
        try:
            results = self.model(rows.drop_columns(KEYED.names))
        except (InputError, RunError):
            raise
        except Exception as error:
            note.write(f"{type(error).__name__}: {error}"[:300].encode(errors="replace"))
            return False
        note.remove()
        shards.write(self._keyed(rows, results), unit.chunks, name)
        return True

    def _give_up(self, unit: Unit, row: pa.Table, name: str, cause: str) -> None:
        """The reject belongs to this attempt only, so the next run tries the row again."""
        reason = f"crashed the {self.stage.name} twice when run alone: {cause}"
        failed = unit.scratch / "failed" / unit.name
        if len(failed.names()) >= MOST_FAILURES:
            raise RunError(f"the {self.stage.name} fails on one row after another: {cause}")
        shards.write(self._keyed(row, pa.table({"reason": [reason]})), failed, name)

    def _keyed(self, rows: pa.Table, results: pa.Table) -> pa.Table:
        found = {name: table[name] for table in (results, rows.select(KEYED.names)) for name in table.column_names}
        columns = [found.get(field.name, pa.nulls(len(rows), field.type)) for field in self.stage.stored]
        return pa.table(columns, schema=self.stage.stored)
