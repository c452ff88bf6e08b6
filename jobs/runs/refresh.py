"""The bulk path's steps in order: read the input, compute what no earlier run did, and write the generation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sortal.errors import InputError, RunError
from sortal.storage import StoragePath

from ..bulk import shards
from ..bulk.parts import rows_in
from ..bulk.planning import Planner
from ..bulk.publishing import Computed, Presenter, Publisher, as_computed
from ..bulk.shards import Shard
from ..bulk.source import Source
from ..bulk.staging import Ledgers, Staged, stage
from ..bulk.worker import Stage, StageFolders
from ..console import Progress, say
from .attempt import REPORT_FILE
from .life_cycle import Job
from .record import Counts, Run

_EDITS_WITHOUT_IDS = 20  # with no ids, an edited row looks like a removed one, so this many are not held against a file


class Context(NamedTuple):
    """What results depend on besides their rows and the fingerprint, and whose changes touch only some: a corpus."""

    hash: str = ""  # chunks are reused only under the same one
    still_standing: Callable[[list[Shard]], list[Shard]] = list  # gives the part of the published cache that holds


def read_input(job: Job, source: Source, limit: int | None) -> Staged:
    """Stage an input, and compare it with the published one."""
    with job.timed("read"):
        ledgers = Ledgers(_undamaged(job, job.attempt.published_shards("ledger")), job.generation / "ledger")
        return stage(source, job.runner, job.scratch, limit, ledgers)


def require_fit_to_publish(job: Job, staged: Staged, allow_shrink: bool) -> None:
    """Check that an input is mostly readable, and that it would not drop many published rows."""
    staged.require_readable()
    if not allow_shrink:
        _require_few_gone(job, staged, staged.counts.input - staged.counts.unreadable)


def require_few_results_lost(job: Job, staged: Staged, counts: Counts, allow_shrink: bool) -> None:
    """Check again once the model has run, since it may reject rows that had results."""
    if job.previous and not allow_shrink:
        rejected_before = max(0, staged.counts.before - job.previous.counts.results)
        more_rejects = counts.rejected - staged.counts.unreadable - rejected_before
        _require_few_gone(
            job, staged, counts.results, max(0, min(more_rejects, counts.changed + counts.changed_results))
        )


def _require_few_gone(job: Job, staged: Staged, left: int, turned_to_rejects: int = 0) -> None:
    read, published = staged.counts, job.previous.counts.results if job.previous else 0
    removed = read.removed if staged.source.has_ids or read.removed > _EDITS_WITHOUT_IDS else 0
    gone = min(published, max(removed + turned_to_rejects, published - left))
    require_little_loss(gone, published, staged.source.unit, _how_to_add(staged) if read.new and read.removed else "")


def _how_to_add(staged: Staged) -> str:
    """Say how an input that holds only the latest rows is added to the published ones."""
    unit = staged.source.unit
    overlap = " If the files overlap, --latest-by COLUMN keeps one row for each id." if unit == "reviews" else ""
    return (
        f"Each run reads the whole history. To add these {staged.counts.new:,} new {unit} to it, put this input in "
        "one folder with the earlier files, and give that folder as the input: only what is new is computed."
        f"{overlap if staged.source.has_ids else ''} "
    )


def require_little_loss(gone: int, before: int, unit: str, advice: str = "") -> None:
    """Refuse to drop over a fifth of the published rows. `advice` goes before the way to allow it."""
    if 5 * gone > before:
        raise InputError(
            f"{gone:,} of the {before:,} published {unit} would vanish, so nothing was changed. {advice}If this input "
            "is complete, give --allow-shrink"
        )


def compute_missing(job: Job, staged: Staged, stages: Sequence[Stage], context: Context = Context()) -> Computed:
    """Run each stage on the keys that neither the cache nor an earlier attempt's chunk holds."""
    attempt, fingerprint = job.attempt, job.pins.hash()
    published = _undamaged(job, attempt.published_shards("cache"))
    cache, outdated = (published, []) if job.previous and job.previous.fingerprint == fingerprint else ([], published)
    cache, fingerprint = context.still_standing(cache) if cache else [], fingerprint + context.hash
    chunks = [_undamaged(job, attempt.earlier_chunks(fingerprint, stage.name)) for stage in stages]
    failed: list[Shard] = []
    fresh: list[list[Shard]] = []
    for index, current in enumerate(stages):
        folders = StageFolders(attempt.chunk_folder(fingerprint, current.name), job.scratch / current.name)
        done = [*cache, *failed, *(shard for from_here_on in chunks[index:] for shard in from_here_on)]
        earlier = (stages[index - 1], chunks[index - 1]) if index else (None, ())
        with job.timed("plan"):
            units = Planner(staged, current, folders, done, *earlier).units(job.runner)
        if units:
            total = sum(unit.rows for unit in units)
            with job.timed(current.name), Progress(current.name, total, staged.source.unit) as progress:
                for rows in job.runner.compute(current, folders, units):
                    progress.advance(rows)
        fresh.append(shards.listed(folders.chunks))
        chunks[index] += fresh[index]
        failed += shards.listed(folders.failed)
    return Computed(stages[-1], [*cache, *chunks[-1]], failed, fresh[0], outdated)


def _undamaged(job: Job, stored: Sequence[Shard]) -> list[Shard]:
    """Leave out the shards that were damaged since an earlier run wrote them."""
    tasks = min(len(stored), job.runner.width())
    parts = job.runner.map(_sound_among, [(stored[start::tasks],) for start in range(tasks)])
    kept = [shard for part in parts for shard in part]
    if damaged := sorted({shard.file.path for shard in stored} - {shard.file.path for shard in kept}):
        more = f" and {len(damaged) - 1:,} more" if damaged[1:] else ""
        say(f"Damaged, and so made again: {damaged[0]}{more}.")
    return kept


def _sound_among(stored: Sequence[Shard]) -> list[Shard]:
    return [shard for shard in stored if shard.is_sound()]


def write_results(
    job: Job, staged: Staged, computed: Computed, present: Presenter = as_computed, target: StoragePath | None = None
) -> Counts:
    """Write the next cache, and `results` and `rejects` into `target`, which by default is the generation."""
    target, source, read = target or job.generation, staged.source, staged.counts
    with job.timed("publish"):
        written = Publisher(staged, computed, present, job.scratch, job.generation / "cache", target).write(job.runner)
    if written.results + written.rejected != read.input:
        raise RunError("the results and rejects do not add up to the input, so nothing was published")
    if 2 * written.rejected > read.input:
        first = "{file}, row {row}: {reason}".format(**next(rows_in(target / "rejects")))
        failure = RunError if computed.failed else InputError
        raise failure(f"{written.rejected:,} of {read.input:,} {source.unit} are rejected, as in {first}")
    if read.repeated_ids:
        say(f"{read.repeated_ids:,} {source.unit} repeat an earlier {source.id_name}; all are kept.")
    return Counts(
        input=read.input,
        results=written.results,
        rejected=written.rejected,
        computed=written.computed,
        reused=written.results - written.computed,
        new=read.new,
        changed=read.changed,
        changed_results=written.changed,
        removed=read.removed,
        repeated_ids=read.repeated_ids,
    )


def say_counts(counts: Counts, unit: str) -> None:
    filtered = f" and {counts.filtered:,} filtered" if counts.filtered else ""
    say(
        f"{counts.input:,} {unit}: {counts.results:,} results{filtered} "
        f"({counts.computed:,} computed, {counts.reused:,} reused), {counts.rejected:,} rejected. "
        f"Since the last run: {counts.new:,} new, {counts.changed:,} changed, {counts.removed:,} removed."
    )
    if counts.changed_results:
        say(f"Other models or settings changed the results of {counts.changed_results:,} {unit} that are as they were.")


def print_where(run: Run, out: StoragePath) -> None:
    print(f"\nResults: {run.folder_of('results', out)}  (or: sortal export {out})")
    if run.counts.rejected:
        print(f"Rejects: {run.folder_of('rejects', out)}  (or: sortal export {out} --rejects)")
    print(f"Report:  {out / REPORT_FILE}")
