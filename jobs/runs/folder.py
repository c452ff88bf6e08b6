"""An `--out` folder before a job starts: whose it is, what it has published, and what it is pinned to."""

from __future__ import annotations

import errno
import os
import uuid
from collections.abc import Sequence

import pyarrow as pa

from sortal.errors import InputError
from sortal.storage import OUTPUT_MARKER, StoragePath, raise_if_outage

from ..bulk.source import Source
from ..cluster import session
from .attempt import REPORT_FILE
from .options import JobOptions
from .record import PINS_FORMAT, RUN_FILE, Pins, read_run


class OutputFolder:
    """A command makes this first, since it also sets the environment for Ray and for storage. It changes no file."""

    def __init__(self, options: JobOptions, owner: str) -> None:
        session.prepare(options.address)
        self.options, self.owner, self.path = options, owner, StoragePath.at(options.out)
        self._check_owner()
        self.previous = read_run(self.path)
        if not self.previous:
            self._require_nothing_published()
        self.pins_file = self.path / "work" / "pins.json"  # what a first run chose, should it not finish
        self.pins: Pins | None = self.previous
        if not self.previous and self.pins_file.is_file():
            self.pins = PINS_FORMAT.read(self.pins_file)

    def pinned_revision(self, role: str, name: str | None) -> str | None:
        """Give the revision that the folder has been using for a model, so that an edit on the hub re-keys nothing."""
        model = self.pins.models.get(role) if self.pins else None
        return model.revision if model and model.name == name else None

    def check_input(self, files: Sequence[StoragePath], limit: int | None, unit: str) -> None:
        """Refuse an input that lies in the folder, and a preview that would replace more rows than it has."""
        if any(file.path.startswith(f"{self.path.path}/") for file in files):
            raise InputError(f"--out {self.path} holds the input: give a folder of its own")
        if limit and self.previous and limit < (held := self.previous.counts.input):
            raise InputError(
                f"--limit {limit} would replace the {held:,} {unit} in {self.path}: preview into another --out"
            )

    def claim(self) -> None:
        """Mark the folder as this command's, and check that it allows all that publishing does."""
        trial = self.path / f".trial-{uuid.uuid4().hex}"
        moved = self.path / f"{trial.name}-moved"
        try:
            trial.write(f"{self.owner}\n".encode())
            trial.move(moved)
            if not (self.path / OUTPUT_MARKER).is_file():
                (self.path / OUTPUT_MARKER).write(moved.read())
            moved.remove()
        except (OSError, pa.ArrowException) as error:
            raise_if_outage(error)
            if getattr(error, "errno", None) == errno.ENOSPC:  # no fault of the call
                raise
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot write, move and delete files in --out {self.path}: {reason}") from None

    def _require_nothing_published(self) -> None:
        """Refuse a folder that has lost its record, since a new run would take its generations for leftovers."""
        generations = self.path / "generations"
        has_results = any((generations / name / "results").is_folder() for name in generations.names())
        if has_results and (self.path / REPORT_FILE).is_file():
            raise InputError(f"{self.path / RUN_FILE} is missing: restore it from a copy, or give another --out")

    def _check_owner(self) -> None:
        out, marker = self.path, self.path / OUTPUT_MARKER
        if session.is_submitted() and not out.scheme and "/runtime_resources/" in os.path.realpath(out.path):
            raise InputError(
                f"--out {out} is in the job's working folder, which Ray deletes: give a shared path, or a URI"
            )
        if marker.is_file():
            if (owner := marker.read().decode().strip()) != self.owner:
                raise InputError(f"--out {out} holds the output of `sortal {owner}`: give another folder")
        elif out.is_file():
            raise InputError(f"--out {out} is a file: give a new or empty folder")
        elif others := [name for name in out.names() if not name.startswith(".") and name != "lost+found"]:
            raise InputError(f"--out {out} holds other things, such as {others[0]}: give a new or empty folder")


def check_kept_columns(source: Source, result_columns: Sequence[str]) -> None:
    taken = [source.id_name, *result_columns, *source.shown]
    for name in source.keep:
        if source.keep.count(name) > 1:
            raise InputError(f"--keep {name} is given twice: give it once")
        if name in taken:
            raise InputError(
                f"--keep {name}: the results have a column of that name already. Leave the option out, or rename the "
                f"input's column, such as to own_{name}, and keep that"
            )
