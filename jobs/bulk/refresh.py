"""One attempt, from input to published results. It knows nothing of Ray: a runner places the work."""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pyarrow as pa

from ...errors import InputError, RunError
from ...hashing import fingerprint
from ..console import Progress, say
from . import shards
from .planning import Todo
from .publishing import Publisher
from .shards import Shard
from .source import Source, Tasks
from .staging import Staged, stage
from .store import Attempt, batches, now
from .worker import Stage, Unit


class Runner(Tasks, Protocol):
    def compute(self, stage: Stage, units: Sequence[Unit]) -> Iterator[int]: ...


def _whole(results: pa.Table, shown: pa.Table) -> pa.Table:
    return results


@dataclass(frozen=True)
class Job:
    stages: Sequence[Stage]
    models: dict[str, dict[str, str]]  # by role: name and revision
    settings: dict[str, Any]  # with the revisions, all that decides a result besides the row itself
    finish: Callable[[pa.Table, pa.Table], pa.Table] = _whole
    notes: dict[str, Any] = field(default_factory=dict)  # more for run.json

    @property
    def fingerprint(self) -> str:
        return fingerprint({role: model["revision"] for role, model in self.models.items()}, self.settings)


def require_little_loss(gone: int, before: int, unit: str) -> None:
    if 5 * gone > before:
        raise InputError(
            f"{gone:,} of the {before:,} published {unit} would vanish, so nothing was changed. If this input is "
            "complete, give --allow-shrink"
        )


class Refresh:
    def __init__(self, attempt: Attempt, runner: Runner, source: Source, limit: int | None = None) -> None:
        self.attempt, self.runner, self.source, self.limit = attempt, runner, source, limit
        self.seconds: dict[str, float] = {}

    @contextlib.contextmanager
    def timed(self, step: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.seconds[step] = round(self.seconds.get(step, 0) + time.monotonic() - began, 2)

    def stage(self) -> Staged:
        attempt = self.attempt
        with self.timed("read"):
            ledger, old_ledger = attempt.generation / "ledger", attempt.old_shards("ledger")
            return stage(self.source, self.runner, attempt.scratch, self.limit, ledger, old_ledger)

    def read(self, allow_shrink: bool = False) -> Staged:
        """Stage an input, and check that it is fit to replace the published one."""
        staged = self.stage()
        staged.require_readable()
        counts = staged.counts
        # With no ids, an edited row looks like a removed one, so a few of those are not held against a small file.
        gone = counts["removed"] if self.source.has_ids or counts["removed"] > 20 else 0
        gone = max(gone, counts["before"] - (counts["input"] - counts["unreadable"]))
        if not allow_shrink and not self.attempt.previous.get("limit"):
            require_little_loss(gone, counts["before"], self.source.unit)
        return staged

    def finish(self, staged: Staged, job: Job, command: str) -> dict[str, Any]:
        """Compute what is missing, and write the generation. Returns what `run.json` is to say of it."""
        attempt, key = self.attempt, job.fingerprint
        cache = attempt.old_shards("cache") if attempt.previous.get("fingerprint") == key else []
        chunks = [attempt.earlier_chunks(key, one.name) for one in job.stages]
        failed: list[Shard] = []
        fresh = []
        for i, one in enumerate(job.stages):
            done = [*cache, *failed, *(shard for later in chunks[i:] for shard in later)]
            earlier = (job.stages[i - 1], chunks[i - 1]) if i else None
            folder, scratch = attempt.chunk_folder(key, one.name), attempt.scratch / one.name
            self._compute(Todo(staged, one, done, earlier, folder, scratch))
            fresh.append(shards.listed(folder))
            chunks[i] += fresh[i]
            failed += shards.listed(scratch / "failed")
        done = [*cache, *chunks[-1]]
        publisher = Publisher(
            staged, job.stages[-1], job.finish, done, failed, fresh[0], attempt.scratch, attempt.generation
        )
        with self.timed("publish"):
            counts = self._write(publisher)
        return {
            "command": command,
            "finished": now(),
            "counts": counts,
            "limit": self.limit if self.limit == counts["input"] else None,
            "models": job.models,
            "settings": job.settings,
            "fingerprint": key,
            "keep": list(self.source.keep),
            "seconds": self.seconds,
            **job.notes,
        }

    def _compute(self, todo: Todo) -> None:
        spans = shards.buckets(todo.staged.shards)
        least = -(-8 * self.runner.width() // len(spans))  # units from each bucket, so that every actor gets several
        with self.timed("plan"):
            parts = self.runner.map(Todo.units, [(todo.within(span), span, least) for span in spans])
        if units := [unit for part in parts for unit in part]:
            name, total = todo.stage.name, sum(unit.rows for unit in units)
            with self.timed(name), Progress(name, total, self.source.unit) as progress:
                for rows in self.runner.compute(todo.stage, units):
                    progress.advance(rows)

    def _write(self, publisher: Publisher) -> dict[str, int]:
        staged = publisher.staged
        parts = self.runner.map(Publisher.join, [(publisher.within(s), s) for s in shards.buckets(staged.shards)])
        joined = [shard for written, _ in parts for shard in written]
        light = publisher.within((0, 0))
        totals = self.runner.map(light.write, [(joined, i, span) for i, span in enumerate(publisher.spans())])
        counts = sum([*totals, *(counted for _, counted in parts)], Counter(staged.counts))
        if counts["results"] + counts["rejected"] != counts["input"]:
            raise RunError("the results and rejects do not add up to the input, so nothing was published")
        if 2 * counts["rejected"] > counts["input"]:
            first = next(batch for batch in batches(self.attempt.generation / "rejects") if len(batch))
            where = "{file}, row {row}: {reason}".format(**first.slice(0, 1).to_pylist()[0])
            failure = RunError if publisher.failed else InputError
            raise failure(
                f"{counts['rejected']:,} of {counts['input']:,} {self.source.unit} are rejected, as in {where}"
            )
        counts["reused"] = counts["results"] - counts["computed"]
        if counts["repeated_ids"]:
            say(f"{counts['repeated_ids']:,} {self.source.unit} repeat an earlier {self.source.id_name}; all are kept.")
        names = ("input", "results", "rejected", "computed", "reused", "new", "changed", "removed", "repeated_ids")
        return {name: counts[name] for name in names}
