"""A bulk command from end to end: checks that need no Ray, the refresh on Ray, the report and the summary."""

from __future__ import annotations

import contextlib
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ...compute import Compute
from ...errors import InputError
from ...models import ModelRef
from ...storage import Place
from ..console import say
from ..outputs import claim
from ..report import Findings, write_report
from ..session import ray_session
from .refresh import Job, Refresh
from .source import Source
from .staging import Staged
from .store import Attempt, read_run

if TYPE_CHECKING:
    from .runner import RayRunner


class BulkCommand:
    runner: RayRunner
    refresh: Refresh

    def __init__(self, args: Namespace, source: Source, result_names: Sequence[str]) -> None:
        self.args, self.source, self.out = args, source, Place.at(args.out)
        taken = [source.id_name, *result_names, *source.shown, *source.keep]
        for name in source.keep:
            if taken.count(name) > 1:
                raise InputError(f"--keep {name}: the results have a column of that name already")
        if any(file.path.startswith(f"{self.out.path}/") for file in source.files):
            raise InputError(f"--out {self.out} holds the input: give a folder of its own")
        previous = read_run(self.out)
        if args.limit and args.limit < previous.get("counts", {}).get("input", 0):
            held = f"{previous['counts']['input']:,} {source.unit}"
            raise InputError(f"--limit {args.limit} would replace the {held} in {self.out}: preview into another --out")
        pins = self.out / "work" / "pins.json"  # left by a first run that did not finish
        self.pins: dict[str, Any] = previous or (pins.read_json() if pins.is_file() else {})

    def pinned(self, role: str, name: str) -> str | None:
        """The revision that this folder has been using for the model, so that an edit on the hub re-keys nothing."""
        model = self.pins.get("models", {}).get(role, {})
        return model.get("revision") if model.get("name") == name else None

    def compute(self) -> Compute:
        """As last time unless the user says otherwise, so that a cluster scaled to zero GPUs re-keys nothing."""
        from ..cluster import choose_compute

        device, precision = self.args.device, self.args.precision
        if last := self.pins.get("settings", {}).get("compute"):
            if device in ("auto", last["device"]) and precision == self.pins["precision_asked"]:
                return Compute(**last)
            device = last["device"] if device == "auto" else device
        return choose_compute(device, precision)

    def read(self) -> Staged:
        return self.refresh.read(self.args.allow_shrink)

    def run(self, prepare: Callable[[Staged], Job], complete: Callable[[Findings], dict[str, Any]]) -> dict[str, Any]:
        """`prepare` is called once the input is read and found fit.

        `complete` does the steps that need all results, before they are published. It gives what the report shows.
        """
        args = self.args
        claim(self.out, args.command)
        with ray_session(args.address, self.out / "ray.log"):
            from .runner import RayRunner

            attempt = Attempt(self.out)
            try:
                self.runner = RayRunner(attempt.marker, self.out, args.actors, args.gpu_share)
                self.refresh = Refresh(attempt, self.runner, self.source, args.limit)
                staged = self.read()
                job = prepare(staged)
                pins = {"models": job.models, "settings": job.settings, "precision_asked": args.precision}
                (self.out / "work" / "pins.json").write_json(pins)
                run = self.refresh.finish(staged, job, args.command) | pins
                with self.refresh.timed("report"):
                    findings = Findings(attempt, run, staged, job.stages[-1].stored, self.runner)
                    shown = complete(findings)
                    write_report(attempt.generation, run, rejects=findings.rejects(), **shown)
                run = attempt.publish(run)
            except Exception:
                with contextlib.suppress(OSError):
                    attempt.require_newest()  # being overtaken breaks things in many ways, and is the real cause
                raise
            finally:
                attempt.close()
        self._summarise(run)
        return run

    def _summarise(self, run: dict[str, Any]) -> None:
        counts = run["counts"]
        say(
            "{input:,} {unit}: {results:,} results ({computed:,} computed, {reused:,} reused), {rejected:,} rejected. "
            "Since the last run: {new:,} new, {changed:,} changed, {removed:,} removed.".format(
                unit=self.source.unit, **counts
            )
        )

    def say_where(self, run: dict[str, Any]) -> None:
        print(f"\nResults: {self.out / run['results']}  (or: sortal export {self.out})")
        if run["counts"]["rejected"]:
            print(f"Rejects: {self.out / run['rejects']}  (or: sortal export {self.out} --rejects)")
        print(f"Report:  {self.out / 'report.html'}")


def describe(compute: Compute, algorithm: int, **models: ModelRef | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """A job's models, and the settings that every job has."""
    named = {role: model.describe() for role, model in models.items() if model}
    return named, {"algorithm": algorithm, "compute": asdict(compute)}
