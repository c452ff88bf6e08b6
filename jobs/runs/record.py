"""What `run.json` says of a published run, and how earlier formats of it are upgraded."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from typing import Any

import msgspec

from sortal.aspects.definitions import Aspect
from sortal.aspects.settings import Settings
from sortal.documents import Format, Json
from sortal.errors import InputError
from sortal.hashing import fingerprint
from sortal.models.compute import AUTO, Compute
from sortal.models.references import ModelVersion
from sortal.storage import StoragePath

from ..bulk.parts import require_rows

RUN_FILE = "run.json"


@dataclass(frozen=True)
class Counts:
    """`input` is always `results` + `rejected` + `filtered`. Counts that a command does not have are None."""

    input: int = 0
    results: int = 0
    rejected: int = 0  # something was wrong with the row
    filtered: int = 0  # nothing was wrong, and there was nothing to say
    computed: int = 0
    reused: int = 0
    new: int = 0
    changed: int = 0
    changed_results: int = 0  # of rows that did not change, so through other models or settings
    removed: int = 0
    repeated_ids: int = 0
    # ingest
    category_pages: int | None = None
    train_sets: int | None = None
    validation_sets: int | None = None
    test_sets: int | None = None
    # discover and place
    entities: int | None = None
    new_proposals: int | None = None
    placed: int | None = None  # results with a suggestion
    placed_surely: int | None = None
    doubtful: int | None = None  # results with a doubtful category
    duplicates: int | None = None  # pairs of categories
    # fit and train; `reviews_sampled` is of themes too
    examples: int | None = None
    reviews_sampled: int | None = None
    sets: int | None = None

    def sets_in(self, split: str) -> int:
        return getattr(self, f"{split}_sets") or 0


@dataclass(frozen=True)
class RunSettings:
    algorithm: int  # raised whenever the same row, models and settings would give another result
    method: str | None = None
    compute: Compute | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Asked:
    """The device and the precision as the user asked for them."""

    device: str = AUTO
    precision: str = AUTO


@dataclass(frozen=True, kw_only=True)
class Pins:
    """All that decides a result besides its row. A folder keeps to it from one run to the next."""

    models: dict[str, ModelVersion]  # by role
    settings: RunSettings
    asked: Asked = Asked()

    def hash(self) -> str:
        """Give the fingerprint that results are stored under."""
        return fingerprint({role: model.revision for role, model in self.models.items()}, self.settings.given())


@dataclass(frozen=True, kw_only=True)
class Run(Pins):
    """A published run. Paths are relative to its folder."""

    command: str
    finished: str
    generations: list[str]  # the current one, and the one before
    counts: Counts
    seconds: dict[str, float]  # by step
    fingerprint: str | None = None
    results: str | None = None  # `fit` and `train` have none
    rejects: str | None = None
    filtered: str | None = None
    limit: int | None = None  # set if the run is a preview
    keep: list[str] = field(default_factory=list)
    # suggest, discover and place
    top: int | None = None
    known: bool | None = None
    placer: str | None = None
    duplicates: str | None = None
    # tag
    tagger: str | None = None  # if the run fitted its own
    aspects: list[Aspect] | None = None
    words: dict[str, list[str]] | None = None
    label_counts: dict[str, int] | None = None
    sample: str | None = None
    # ingest
    categories: str | None = None
    sets: dict[str, str] | None = None  # by split
    # experiment
    tagger_settings: Settings | None = None
    trials: list[str] | None = None  # a file for each fit

    def folder_of(self, part: str, out: StoragePath) -> StoragePath:
        """Find a part of the run, such as its "results", in the run's folder."""
        if (path := getattr(self, part)) is None:
            raise InputError(f"{out} is a run of `sortal {self.command}`, which has no {part} rows")
        return out / path

    def require_whole(self, out: StoragePath) -> None:
        """Check that no file of the run's rows has gone."""
        counts: dict[str, int | None] = {
            "results": self.counts.results,
            "rejects": self.counts.rejected,
            "filtered": self.counts.filtered,
        }
        if self.command == "experiment":  # it counts fits, and has a row for each cell of the grid
            counts["results"] = None
        for part, count in counts.items():
            if getattr(self, part):
                require_rows(self.folder_of(part, out), count)


def _from_format_1(document: Json) -> Json:
    """Format 1 did not say whether CPUs were asked for or fallen back to, so they are not taken as pinned."""
    document["asked"] = {"device": AUTO, "precision": document.pop("precision_asked", AUTO)}
    if document.get("command") == "experiment":
        document["tagger_settings"] = {setting.name: document["settings"][setting.name] for setting in fields(Settings)}
    return document


PINS_FORMAT = Format(Pins, [_from_format_1])
RUN_FORMAT = Format(Run, [_from_format_1])


def write_run(run: Run, file: StoragePath) -> None:
    """Write the record, without the fields and counts that its command does not have."""

    def present(record: Json) -> Json:
        return {name: value for name, value in record.items() if value is not None or name in ("limit", "tagger")}

    document = present(msgspec.to_builtins(run))
    file.write_json(
        {
            "format": RUN_FORMAT.number,
            **document,
            "counts": present(document["counts"]),
            "settings": run.settings.given(),
        }
    )


def read_run(out: StoragePath) -> Run | None:
    """Read a folder's published run, if it has one."""
    return RUN_FORMAT.read(out / RUN_FILE) if (out / RUN_FILE).is_file() else None


def published_run(out: StoragePath) -> Run:
    if not (run := read_run(out)):
        raise InputError(f"{out} holds no results: there is no {RUN_FILE}")
    run.require_whole(out)
    return run
