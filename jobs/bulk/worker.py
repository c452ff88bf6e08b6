"""One actor's side of a stage: compute a unit of rows, commit it, and single out rows that crash the model."""

from __future__ import annotations

import math
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from sortal.errors import InputError, OutageError, RunError
from sortal.models import cuda
from sortal.models.compute import Workload
from sortal.schemas import with_columns
from sortal.storage import StoragePath

from . import shards

KEYED = pa.schema([("slot", pa.int64()), ("key", pa.binary(16))])
_PIECES = 16  # that a crashed batch is split into
_MOST_FAILED_ROWS = 8  # in one unit; more than that is the machine's fault, not the rows'
_MOST_FAILED_LOADS = 4

Actor = Callable[[pa.Table], pa.Table]


class Answer(NamedTuple):
    """The part of a result that a user acts on. A result has changed if this has, whatever its scores do."""

    column: str
    of_value: Callable[[Any], object]


@dataclass(frozen=True)
class Stage:
    """A step that gives each row a result of its own."""

    name: str
    load: Callable[..., Actor]  # called with `threads=`
    output: pa.Schema  # a `reason` column, if there is one, rejects the rows where it is set
    workload: Workload
    holds_model: bool = True  # if not, plain tasks run it, and no process need start
    answer: Answer | None = None

    @property
    def stored(self) -> pa.Schema:
        """The columns of its chunks."""
        outputs = [field for field in self.output if field.name != "reason"]
        return pa.schema([*KEYED, *outputs, ("reason", pa.string())])


@dataclass(frozen=True)
class StageFolders:
    chunks: StoragePath  # committed results, which a later attempt may use
    scratch: StoragePath  # this attempt's own

    @property
    def failed(self) -> StoragePath:
        return self.scratch / "failed"

    def todo(self, bucket_start: int) -> StoragePath:
        return self.scratch / "todo" / f"{bucket_start}.parquet"


class Unit(NamedTuple):
    """One row group of a bucket's file of rows to compute."""

    bucket_start: int
    row_group: int
    rows: int

    @property
    def name(self) -> str:
        return f"{self.bucket_start}_{self.row_group}"


class SpoiledProcess(Exception):
    """This process can do no more work. Whoever runs the worker ends it, and gives the unit to another."""


class Worker:
    """Commits units. It leaves a note before each try, so that after a crash the next worker knows of it."""

    def __init__(
        self, stage: Stage, folders: StageFolders, threads: int, node: str, live_nodes: Callable[[], set[str]]
    ) -> None:
        self.stage, self.folders, self.threads, self.node, self.live_nodes = stage, folders, threads, node, live_nodes
        self.actor: Actor | None = None

    def commit(self, unit: Unit) -> int:
        if self.actor is None:
            self.actor = self._load(self.folders.scratch / "tries" / unit.name / "load")
        rows = self.folders.todo(unit.bucket_start).open_parquet().read_row_group(unit.row_group)
        self._commit(unit, rows, unit.name)
        return unit.rows

    def _load(self, notes: StoragePath) -> Actor:
        if len(causes := self._earlier_failures(notes)) >= _MOST_FAILED_LOADS:
            cause = max(causes) or "its process died: is the node short of memory?"
            raise RunError(f"the {self.stage.name} keeps failing to load its model: {cause}")
        note = self._leave_note(notes)
        os.environ.update(OMP_NUM_THREADS=str(self.threads), RAYON_NUM_THREADS=str(self.threads))
        try:
            if share := self.stage.workload.resources.gpus:
                cuda.limit_memory(share)
            actor = self.stage.load(threads=self.threads)
        except RuntimeError as error:
            if cuda.is_out_of_memory(error):
                raise RunError(f"the {self.stage.name} does not fit its share of the GPU: raise --gpu-share") from None
            if not (isinstance(error, OutageError) or cuda.spoils_process(error)):
                raise
            note.write(_describe(error))  # another node may have the model, or a sound GPU
            raise SpoiledProcess from error
        notes.remove()
        return actor

    def _commit(self, unit: Unit, rows: pa.Table, name: str) -> None:
        """Commit rows. After a failure they are split, until the row at fault is alone and has failed twice."""
        notes = self.folders.scratch / "tries" / name
        while not (notes / "done").is_file():
            causes = self._earlier_failures(notes)
            if causes and len(rows) > 1:
                size = math.ceil(len(rows) / _PIECES)
                for start in range(0, len(rows), size):
                    self._commit(unit, rows.slice(start, size), f"{name}_{start}")
                return
            if len(causes) >= 2:
                self._reject(unit, rows, name, max(causes) or "its process died")
            elif not self._try(rows, name, self._leave_note(notes)):
                continue
            (notes / "done").write(b"")

    def _try(self, rows: pa.Table, name: str, note: StoragePath) -> bool:
        assert self.actor
        try:
            results = self.actor(rows.drop_columns(KEYED.names))
        except (InputError, RunError):
            raise
        except Exception as error:
            note.write(_describe(error))
            if cuda.spoils_process(error):  # any other row would fail here too, through no fault of its own
                raise SpoiledProcess from error
            return False
        note.remove()
        shards.write(self._keyed(rows, results), self.folders.chunks, name)
        return True

    def _reject(self, unit: Unit, row: pa.Table, name: str, cause: str) -> None:
        """Reject a row for this attempt only, so that the next run tries it again."""
        failed = self.folders.failed / unit.name
        if len(failed.names()) >= _MOST_FAILED_ROWS:
            raise RunError(f"the {self.stage.name} fails on one row after another: {cause}")
        reason = f"crashed the {self.stage.name} twice when run alone: {cause}"
        shards.write(self._keyed(row, pa.table({"reason": [reason]})), failed, name)

    def _leave_note(self, notes: StoragePath) -> StoragePath:
        note = notes / f"{self.node}.{uuid.uuid4().hex}"
        note.write(b"")
        return note

    def _earlier_failures(self, notes: StoragePath) -> list[str]:
        """Give the cause of each try that failed while its node lived on. It is empty if the process died."""
        names = [name for name in notes.names() if "." in name[1:]]
        live = self.live_nodes() if names else set()
        return [(notes / name).read().decode() for name in names if name.partition(".")[0] in live]

    def _keyed(self, rows: pa.Table, results: pa.Table) -> pa.Table:
        found = with_columns(results, rows.select(KEYED.names))
        columns = [
            found[field.name] if field.name in found.column_names else pa.nulls(len(rows), field.type)
            for field in self.stage.stored
        ]
        return pa.table(columns, schema=self.stage.stored)


def _describe(error: Exception) -> bytes:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300].encode(errors="replace")
