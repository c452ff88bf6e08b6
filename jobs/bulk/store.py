"""A run's folder: ordered attempts, their committed chunks, and the published generations."""

from __future__ import annotations

import contextlib
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from ...errors import InputError, RunError, check_format
from ...storage import Place
from . import shards
from .shards import Shard

FORMAT = 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def read_run(out: Place) -> dict[str, Any]:
    """What `run.json` says, or nothing if no run has been published."""
    file = out / "run.json"
    if not file.is_file():
        return {}
    run = file.read_json()
    check_format(run.get("format"), FORMAT, file)
    return run


def published(out: Place) -> dict[str, Any]:
    if not (run := read_run(out)):
        raise InputError(f"{out} holds no results: there is no run.json")
    return run


def batches(folder: Place) -> Iterator[pa.RecordBatch]:
    """Of a Parquet file or a folder of them, such as a generation's results, in order."""
    if not (folder.is_folder() or folder.is_file()):
        raise InputError(f"{folder} is missing")
    for file in folder.files() if folder.is_folder() else [folder]:
        if file.name.endswith(".parquet"):
            yield from shards.open_parquet(file).iter_batches(4096)


def rows_in(folder: Place) -> Iterator[dict[str, Any]]:
    return (row for batch in batches(folder) for row in batch.to_pylist(maps_as_pydicts="lossy"))


class Attempt:
    """One try at bringing a folder up to date. Names sort by age, and only the newest attempt may publish.

    No lock is held, so a dead run blocks nothing. A new attempt deletes the older ones' scratch folders, and an attempt
    publishes by moving `run.json` out of its own: one that was overtaken has nothing left to move.
    """

    def __init__(self, out: Place) -> None:
        self.out = out
        last = max(self._known(), default="0")
        self.name = f"{int(last.partition('-')[0]) + 1:06}-{uuid.uuid4().hex[:8]}"
        self.marker = out / "work" / "attempts" / self.name
        self.scratch = out / "work" / "scratch" / self.name
        self.generation = out / "generations" / self.name
        self.marker.write(b"")
        self.remove_older(out / "work" / "scratch")
        self.previous = read_run(out)  # only now: no older attempt can publish any more
        self.remove_older(out / "generations", *self.previous.get("generations", ()))

    def _known(self) -> list[str]:
        names = [*(self.out / "work" / "attempts").names(), *(self.out / "generations").names()]
        return [name for name in names if name[:6].isdigit()]

    def require_newest(self) -> None:
        if max(self._known(), default="") > self.name:
            raise RunError(f"a newer run has taken over {self.out}, so this one stops")

    def remove_older(self, folder: Place, *but: str) -> None:
        for name in folder.names():
            if name[:6].isdigit() and name < self.name and name not in but:
                with contextlib.suppress(OSError):  # its owner may still be writing; a later run clears it
                    (folder / name).remove()

    def old_shards(self, part: str) -> list[Shard]:
        """The published generation's `cache` or `ledger`."""
        return shards.listed(self.out / "generations" / self.previous["generations"][0] / part) if self.previous else []

    def chunk_folder(self, fingerprint: str, stage: str) -> Place:
        return self.out / "work" / "chunks" / self.name / fingerprint / stage

    def earlier_chunks(self, fingerprint: str, stage: str) -> list[Shard]:
        """What attempts since the last publication committed."""
        root, since = self.out / "work" / "chunks", self.previous.get("generations", [""])[0]
        names = [name for name in root.names() if since < name < self.name]
        return [shard for name in names for shard in shards.listed(root / name / fingerprint / stage)]

    def publish(self, run: dict[str, Any]) -> dict[str, Any]:
        """Make this attempt's generation the current one, keep the one before it, and remove the rest."""
        kept = [self.name, *self.previous.get("generations", ())[:1]]
        folders = {part: (self.generation / part).relative_to(self.out) for part in ("results", "rejects")}
        run = {"format": FORMAT, **folders, **run, "generations": kept}
        (self.scratch / "run.json").write_json(run)
        (self.scratch / "report.html").write((self.generation / "report.html").read())
        self.require_newest()
        (self.scratch / "run.json").move(self.out / "run.json")
        (self.scratch / "report.html").move(self.out / "report.html")
        self.remove_older(self.out / "generations", *kept)
        self.remove_older(self.out / "work" / "attempts")
        self.remove_older(self.out / "work" / "chunks")
        self.remove_older(self.out / "work" / "scratch")
        (self.out / "work" / "chunks" / self.name).remove()
        return run

    def close(self) -> None:
        """Drop what only this attempt could use."""
        with contextlib.suppress(OSError):
            self.scratch.remove()
            if self.name not in read_run(self.out).get("generations", ()):
                self.generation.remove()
