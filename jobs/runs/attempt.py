"""One try at bringing a folder up to date: its place among other tries, its chunks, and its publication."""

from __future__ import annotations

import contextlib
import re
import uuid

from sortal.errors import RunError
from sortal.storage import StoragePath

from ..bulk import shards
from ..bulk.shards import Shard
from .record import RUN_FILE, Run, read_run, write_run

REPORT_FILE = "report.html"
_ATTEMPT_NAME = re.compile(r"\d{6}-[0-9a-f]{8}(-[0-9a-f]{12})?")  # a tagger's has a third part


class Attempt:
    """Names sort by age, and only the newest attempt may publish.

    No lock is held, so a dead run blocks nothing. A new attempt deletes the older ones' scratch folders, and an attempt
    publishes by moving `run.json` out of its own: one that was overtaken has nothing left to move.
    """

    def __init__(self, out: StoragePath) -> None:
        self.out, self.work = out, out / "work"
        last = max(self._known_attempts(), default="0")
        self.name = f"{int(last.partition('-')[0]) + 1:06}-{uuid.uuid4().hex[:8]}"
        self.marker = self.work / "attempts" / self.name
        self.scratch = self.work / "scratch" / self.name
        self.generation = out / "generations" / self.name
        self.marker.write(b"")
        self.remove_older(self.work / "scratch")
        self.previous = read_run(out)  # only now: no older attempt can publish any more
        self.published_generations = self.previous.generations if self.previous else []
        self.remove_older(out / "generations", *self.published_generations)

    @property
    def kept_generations(self) -> list[str]:
        """The generations that there will be once it has published."""
        return [self.name, *self.published_generations[:1]]

    def require_newest(self) -> None:
        if max(self._known_attempts(), default="") > self.name:
            raise RunError(f"a newer run has taken over {self.out}, so this one stops")

    def remove_older(self, folder: StoragePath, *kept: str) -> None:
        """Remove what older attempts left in a folder, apart from the names that are kept."""
        for name in folder.names():
            if _is_attempts(name) and name < self.name and name not in kept:
                with contextlib.suppress(OSError):  # its owner may still be writing; a later run clears it
                    (folder / name).remove()

    def published_shards(self, part: str) -> list[Shard]:
        """List the published generation's `cache` or `ledger`."""
        return shards.listed(self.out / "generations" / self.published_generations[0] / part) if self.previous else []

    def chunk_folder(self, fingerprint: str, stage: str) -> StoragePath:
        return self.work / "chunks" / self.name / fingerprint / stage

    def earlier_chunks(self, fingerprint: str, stage: str) -> list[Shard]:
        """List what the attempts since the last publication committed."""
        root, since = self.work / "chunks", next(iter(self.published_generations), "")
        names = [name for name in root.names() if since < name < self.name]
        return [shard for name in names for shard in shards.listed(root / name / fingerprint / stage)]

    def publish(self, run: Run, report: str) -> None:
        """Make this attempt's generation the current one, keep the one before it, and remove the rest."""
        for folder in (self.generation, self.scratch):
            (folder / REPORT_FILE).write(report.encode())
        write_run(run, self.scratch / RUN_FILE)
        self.require_newest()
        for name in (RUN_FILE, REPORT_FILE):
            (self.scratch / name).move(self.out / name)
        self.remove_older(self.out / "generations", *run.generations)
        for name in ("attempts", "chunks", "scratch"):
            self.remove_older(self.work / name)
        (self.work / "chunks" / self.name).remove()

    def close(self) -> None:
        """Drop what only this attempt could use."""
        with contextlib.suppress(OSError):
            self.scratch.remove()
            current = read_run(self.out)
            if not current or self.name not in current.generations:
                self.generation.remove()

    def _known_attempts(self) -> list[str]:
        return list(filter(_is_attempts, [*(self.work / "attempts").names(), *(self.out / "generations").names()]))


def _is_attempts(name: str) -> bool:
    """Whether a file or a folder is named after an attempt."""
    return bool(_ATTEMPT_NAME.fullmatch(name))
