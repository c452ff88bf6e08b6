"""What the workers of `sortal train` do: take their shards of the sets, train, checkpoint and export."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sortal.hashing import fingerprint
from sortal.models.compute import Compute
from sortal.models.loading import load_tokenizer
from sortal.models.references import ModelReference
from sortal.naming.default import patterns
from sortal.naming.default.ranker import LEAST_SETS_TO_FIT, fit_ranker
from sortal.naming.folder import GeneratorCard, TrainingRecord
from sortal.naming.generator import Generator
from sortal.naming.search.settings import Search
from sortal.naming.training.examples import Examples
from sortal.naming.training.recipe import Recipe, Schedule
from sortal.schemas import MEMBERS
from sortal.storage import StoragePath
from sortal.taxonomy.entities import NamedSet
from sortal.taxonomy.names import loose_key

from ..bulk import shards
from ..bulk.shards import Bucket
from ..bulk.staging import Staged
from .training_progress import PROGRESS_FORMAT, TrainingProgress

if TYPE_CHECKING:
    from sortal.naming.training.learner import Learner

ALGORITHM = 1  # raised whenever an earlier checkpoint can no longer be resumed
_RANKER_SETS = 2000
_SECONDS_BETWEEN_NOTES = 5
_NAMED_SETS = pa.schema([("key", pa.binary(16)), ("category", pa.string()), *MEMBERS])


class Survey(NamedTuple):
    sets: int  # that are left to train on
    fingerprint: str  # of them, and of the validation names


@dataclass(frozen=True)
class TrainingPlan:
    """All that a worker needs."""

    sets: Staged
    validation: Staged | None
    least_members: int
    start: ModelReference
    card: GeneratorCard  # of the model that training starts from, with the input that it is to learn
    recipe: Recipe
    compute: Compute
    scratch: StoragePath

    @property
    def progress_file(self) -> StoragePath:
        return self.scratch / "progress.json"

    def survey(self) -> Survey:
        """Count and hash the sets, and write the known sets that the model takes its patterns from."""
        hidden = self._validation_keys()
        count, total = 0, fingerprint(sorted(hidden))
        profiles: dict[str, patterns.Profile] = {}
        for rows in self._training_sets(hidden):
            count += len(rows)
            total = fingerprint(total, [key.hex() for key in rows["key"].to_pylist()], rows["category"].to_pylist())
            for name, members in zip(rows["category"], rows["members"]):
                if self.card.form.is_digest and len(profiles) < patterns.MOST_KNOWN_SETS:
                    profiles[name.as_py()] = patterns.profile(members.as_py())
        inherited, stale = (
            patterns.read_known_sets(self.start.fetch(weights=False)),
            hidden | set(map(loose_key, profiles)),
        )
        is_kept = pa.array([loose_key(name) not in stale for name in inherited["name"].to_pylist()], pa.bool_())
        known = pa.concat_tables([patterns.known_sets_table(profiles), inherited.filter(is_kept)])
        self._patterns_file.write_parquet(known[: patterns.MOST_KNOWN_SETS])
        return Survey(count, total)

    def train(self, schedule: Schedule, record: TrainingRecord, target: StoragePath, threads: int) -> None:
        """Be one worker of the run. The first worker also checkpoints, and writes the model into `target`."""
        import ray.train

        from sortal.naming.training.learner import Learner

        began, context = time.monotonic(), ray.train.get_context()
        rank, workers = context.get_world_rank(), context.get_world_size()
        known = patterns.Patterns(self._patterns_file.open_parquet().read())
        examples = self._deal(range(rank, schedule.shards, workers), schedule.shards, known)
        validation = (
            self._examples(_named_sets(self.validation), set(), known) if self.validation and rank == 0 else None
        )
        learner = Learner(self.start, self.card, self.recipe, self.compute)
        if checkpoint := ray.train.get_checkpoint():
            with checkpoint.as_directory() as folder:
                learner.load_checkpoint(Path(folder))
        resumed_at, last_note = learner.checkpointed_step, 0.0
        for step in learner.train(examples, validation, schedule):
            if is_due := step == learner.checkpointed_step:
                _report_checkpoint(learner, saves=rank == 0)
            if rank == 0 and (is_due or time.monotonic() > last_note + _SECONDS_BETWEEN_NOTES):
                PROGRESS_FORMAT.write(TrainingProgress(step, learner.history), self.progress_file)
                last_note = time.monotonic()
        if rank == 0:
            seconds = round(time.monotonic() - began)
            record = replace(record, resumed_at=resumed_at, seconds=seconds, history=learner.history)
            self._export(learner, record, examples[0], validation, target, threads)

    @property
    def _patterns_file(self) -> StoragePath:
        return self.scratch / patterns.PATTERNS_FILE

    def _validation_keys(self) -> set[str]:
        return set(map(loose_key, _named_sets(self.validation)["category"].to_pylist()))

    def _training_sets(self, hidden: set[str]) -> Iterator[pa.Table]:
        for bucket in shards.buckets(self.sets.shards):
            rows = _named_sets(self.sets, bucket)
            is_allowed = pa.array([loose_key(name) not in hidden for name in rows["category"].to_pylist()], pa.bool_())
            is_large = pc.greater_equal(pc.list_value_length(rows["members"]), self.least_members)
            yield rows.filter(pc.and_(is_allowed, is_large))

    def _deal(self, own_shards: range, shard_count: int, known: patterns.Patterns) -> dict[int, Examples]:
        """Deal the sets to the shards in turn, and keep this worker's."""
        hidden, dealt = self._validation_keys(), 0
        tables: dict[int, list[pa.Table]] = {shard: [] for shard in own_shards}
        for rows in self._training_sets(hidden):
            for shard, parts in tables.items():
                parts.append(
                    rows.take(pa.array(range((shard - dealt) % shard_count, len(rows), shard_count), pa.int64()))
                )
            dealt += len(rows)
        return {shard: self._examples(pa.concat_tables(parts), hidden, known) for shard, parts in tables.items()}

    def _examples(self, rows: pa.Table, hidden: set[str], known: patterns.Patterns) -> Examples:
        def get(row: int) -> NamedSet:
            return NamedSet(rows["category"][row].as_py(), rows["members"][row].as_py())

        return Examples(
            len(rows), get, hidden, self.card, load_tokenizer(self.card.base_folder(self.start.fetch())), known
        )

    def _export(
        self,
        learner: Learner,
        record: TrainingRecord,
        examples: Examples,
        validation: Examples | None,
        target: StoragePath,
        threads: int,
    ) -> None:
        """Write the best weights, the patterns and the card, with a ranker if there are enough sets to fit one."""
        with tempfile.TemporaryDirectory() as draft:
            folder, languages = Path(draft), sorted({*self.card.languages, *examples.languages()})
            card = replace(
                self.card, base=learner.export(folder), languages=languages, training=[*self.card.training, record]
            )
            (folder / patterns.PATTERNS_FILE).write_bytes(self._patterns_file.read())
            card.write(folder)
            if validation and validation.count >= LEAST_SETS_TO_FIT and card.form.is_digest:
                generator = Generator(ModelReference.resolve(folder), card, Search(), self.compute, threads)
                sets = [validation.shown(index) for index in range(min(validation.count, _RANKER_SETS))]
                replace(card, ranker=fit_ranker(sets, generator.candidates)).write(folder)
            StoragePath.at(folder).copy_folder(target)


def _named_sets(staged: Staged | None, bucket: Bucket = Bucket()) -> pa.Table:
    rows = staged.readable(bucket, _NAMED_SETS) if staged else _NAMED_SETS.empty_table()
    return rows.sort_by([("key", "ascending"), ("category", "ascending")])


def _report_checkpoint(learner: Learner, saves: bool) -> None:
    """Meet the other workers, one of which hands Ray Train the checkpoint."""
    import ray.train

    with tempfile.TemporaryDirectory() as folder:
        if saves:
            learner.save_checkpoint(Path(folder))
        checkpoint = ray.train.Checkpoint.from_directory(folder) if saves else None
        ray.train.report({"step": learner.checkpointed_step}, checkpoint)
