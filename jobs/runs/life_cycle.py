"""What every command that writes a folder goes through.

folder = OutputFolder(options, "tag")     look, and check the call; nothing is changed
with started(folder) as job:              claim the folder, connect to Ray, and begin an attempt
    compute = job.pin(models, algorithm)  choose the device, and note it with the models' revisions
    ...                                   the command's own steps, which write into the attempt's generation
    job.publish(job.record(counts), page) make that generation the current one, in one move
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sortal import s3
from sortal.errors import OutageError
from sortal.models.compute import AUTO, Compute, check_choices
from sortal.models.references import ModelReference, ModelVersion, copy_model

from ..bulk.parts import readable_rows, write_part
from ..cluster.session import connected
from .attempt import Attempt
from .folder import OutputFolder
from .options import BulkModelOptions, BulkOptions, ModelOptions
from .record import PINS_FORMAT, Asked, Counts, Pins, Run, RunSettings

if TYPE_CHECKING:
    from ..cluster.runner import RayRunner


class Job:
    """A command at work on its folder."""

    pins: Pins  # once `pin` has been called

    def __init__(self, folder: OutputFolder, attempt: Attempt, runner: RayRunner) -> None:
        self.folder, self.attempt, self.runner = folder, attempt, runner
        self.out, self.scratch, self.generation = attempt.out, attempt.scratch, attempt.generation
        self.previous = attempt.previous
        self.seconds: dict[str, float] = {}
        self._compute: Compute | None = None

    @contextlib.contextmanager
    def timed(self, step: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.seconds[step] = round(self.seconds.get(step, 0) + time.monotonic() - began, 2)

    def pin(
        self, models: Mapping[str, ModelVersion], algorithm: int, method: str | None = None, has_news: bool = True
    ) -> Compute:
        """Settle all that decides the results, and note it for the next run. Gives the device and the precision.

        `has_news` is false if no row is new or changed. Then, with the same models too, no GPU is asked for.
        """
        options, settings = self.folder.options, RunSettings(algorithm, method)
        self.pins = Pins(models=dict(models), settings=settings)
        if isinstance(options, ModelOptions):
            asked = self._asked(options)
            self._compute = self._compute or self._choose_compute(asked, has_news)
            self.pins = replace(self.pins, settings=replace(settings, compute=self._compute), asked=asked)
        PINS_FORMAT.write(self.pins, self.folder.pins_file)
        return self._compute or Compute()

    def share(self, model: ModelReference) -> ModelReference:
        """Make a model readable on every node. One on the driver's own disk is copied into the output folder."""
        if self.runner.cluster.session.is_private:
            model.fetch()  # here, where the user sees the download's progress
        elif model.folder and not model.folder.scheme:
            copy = self.scratch / "models" / model.revision
            copy_model(model.folder, copy)
            return replace(model, folder=copy)
        return model

    def run_to_compare_with(self) -> Run | None:
        """Give the published run, unless its results are lost or damaged."""
        if not self.previous:
            return None
        results = self.previous.folder_of("results", self.out)
        readable = sum(self.runner.map(readable_rows, [(file,) for file in results.files()]))
        return self.previous if results.files() and readable == self.previous.counts.results else None

    def path_of(self, part: str) -> str:
        """Give the path from the output folder to a part of this generation."""
        return (self.generation / part).relative_to(self.out)

    def write_table(self, results: pa.Table) -> None:
        """Write results that are one small table, with no rejects."""
        write_part(results, self.generation / "results")
        write_part(pa.table({"reason": pa.array([], pa.string())}), self.generation / "rejects")

    def record(self, counts: Counts, has_rows: bool = True, **particulars: Any) -> Run:
        """Describe the finished run. `particulars` are the fields of `Run` that only its command has."""
        options = self.folder.options
        is_preview = isinstance(options, BulkOptions) and options.limit == counts.input
        return Run(
            command=self.folder.owner.split()[0],
            finished=datetime.now(UTC).isoformat(timespec="seconds"),
            generations=self.attempt.kept_generations,
            counts=counts,
            seconds=self.seconds,
            models=self.pins.models,
            settings=self.pins.settings,
            asked=self.pins.asked,
            fingerprint=self.pins.hash(),
            results=self.path_of("results") if has_rows else None,
            rejects=self.path_of("rejects") if has_rows else None,
            limit=counts.input if is_preview else None,
            **particulars,
        )

    def publish(self, run: Run, report: str) -> None:
        self.attempt.publish(run, report)

    def _asked(self, options: ModelOptions) -> Asked:
        """Read `auto` as the folder's last device, unless that was CPUs for want of a GPU."""
        last, device = self.folder.pins, options.device
        if device == AUTO and last and last.settings.compute:
            device = "cuda" if last.settings.compute.uses_gpu else last.asked.device
        check_choices(device, options.precision)
        return Asked(device, options.precision)

    def _choose_compute(self, asked: Asked, has_news: bool) -> Compute:
        """Keep to the last run's precision on the same kind of device, since another would re-key every row."""
        pins = self.folder.pins
        last = pins.settings.compute if pins and pins.asked.precision == asked.precision else None
        if last and asked.device == last.device:
            return last
        as_last_time = replace(self.pins, settings=replace(self.pins.settings, compute=last))
        is_up_to_date = not has_news and self.previous and self.previous.fingerprint == as_last_time.hash()
        if last and asked.device == AUTO and is_up_to_date:
            return last
        chosen = self.runner.cluster.choose_compute(asked.device, asked.precision)
        return last if last and last.device == chosen.device else chosen


@contextlib.contextmanager
def started(folder: OutputFolder) -> Iterator[Job]:
    """Claim the folder, connect to Ray, and begin an attempt. However the job ends, what was published stays whole."""
    options = folder.options
    folder.claim()
    with connected(options.address) as session:
        from ..cluster.nodes import Cluster
        from ..cluster.runner import RayRunner, SharedFolder

        attempt, cluster, storage_is_down = Attempt(folder.path), Cluster(session, options.wait_minutes), False
        try:
            cluster.require_workers(attempt.marker, folder.path)
            most_actors = options.actors if isinstance(options, BulkOptions) else None
            gpu_share = options.gpu_share if isinstance(options, BulkModelOptions) else None
            yield Job(
                folder, attempt, RayRunner(cluster, SharedFolder(folder.path, attempt.marker), most_actors, gpu_share)
            )
        except Exception as error:
            storage_is_down = bool(folder.path.scheme) and (isinstance(error, OutageError) or s3.is_outage(error))
            if not storage_is_down:
                with contextlib.suppress(OSError):
                    attempt.require_newest()  # being overtaken breaks things in many ways, and is the real cause
            elif not isinstance(error, OutageError):
                raise s3.outage_error(error) from None
            raise
        finally:
            if not storage_is_down:  # each call would wait for it again, and the next run tidies up
                attempt.close()
                if session.log:
                    with contextlib.suppress(OSError):
                        (folder.path / "ray.log").write(session.log.read_bytes())
