"""What each worker of `sortal train` does: take its share of the sets, train, checkpoint and export."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..actors.schemas import MEMBERS
from ..compute import Compute
from ..hashing import fingerprint
from ..models import ModelRef, load_tokenizer
from ..naming import patterns
from ..naming.entities import name_key
from ..naming.examples import Examples
from ..naming.folder import Card
from ..naming.generator import Generator
from ..naming.ranker import LEAST_TO_FIT, calibrate
from ..naming.recipe import Recipe
from ..storage import Place
from .bulk import shards
from .bulk.staging import Staged

RANKER_SETS = 2000
_NAMED = pa.schema([("key", pa.binary(16)), ("category", pa.string()), *MEMBERS])


@dataclass(frozen=True)
class Plan:
    """All that a worker needs."""

    sets: Staged
    validation: Staged | None
    least_members: int
    start: ModelRef
    card: Card  # of the model that training starts from, with the input that it is to learn
    recipe: Recipe
    compute: Compute
    work: Place


def _named_sets(staged: Staged | None, span: shards.Range = (0, shards.SLOTS)) -> pa.Table:
    rows = staged.readable(span, _NAMED) if staged else _NAMED.empty_table()
    return rows.sort_by([("key", "ascending"), ("category", "ascending")])


def _training_sets(plan: Plan, hidden: set[str]) -> Iterator[pa.Table]:
    for span in shards.buckets(plan.sets.shards):
        rows = _named_sets(plan.sets, span)
        fresh = pa.array([name_key(name) not in hidden for name in rows["category"].to_pylist()], pa.bool_())
        yield rows.filter(pc.and_(fresh, pc.greater_equal(pc.list_value_length(rows["members"]), plan.least_members)))


def _validation_names(plan: Plan) -> set[str]:
    return set(map(name_key, _named_sets(plan.validation)["category"].to_pylist()))


def survey(plan: Plan) -> tuple[int, str]:
    """How many sets there are to train on, and a hash of them and of the validation names. Writes their patterns."""
    hidden = _validation_names(plan)
    count, data = 0, fingerprint(sorted(hidden))
    profiles: dict[str, patterns.Profile] = {}
    for rows in _training_sets(plan, hidden):
        count += len(rows)
        data = fingerprint(data, [key.hex() for key in rows["key"].to_pylist()], rows["category"].to_pylist())
        for name, members in zip(rows["category"], rows["members"]):
            if plan.card.input == "digest" and len(profiles) < patterns.MOST_KNOWN:
                profiles[name.as_py()] = patterns.profile(members.as_py())
    earlier, stale = patterns.read_table(plan.start.fetch(weights=False)), hidden | set(map(name_key, profiles))
    kept = pa.array([name_key(name) not in stale for name in earlier["name"].to_pylist()], pa.bool_())
    known = pa.concat_tables([patterns.table_of(profiles), earlier.filter(kept)])[: patterns.MOST_KNOWN]
    shards.to_parquet(known, plan.work / patterns.FILE)
    return count, data


def _examples(rows: pa.Table, hidden: set[str], plan: Plan) -> Examples:
    tokenizer = load_tokenizer(plan.card.base_folder(plan.start.fetch()))
    names, members = rows["category"], rows["members"]
    known = patterns.Patterns(shards.open_parquet(plan.work / patterns.FILE).read())
    return Examples(len(rows), lambda i: (names[i].as_py(), members[i].as_py()), hidden, plan.card, tokenizer, known)


def train(plan: Plan, steps: int, entry: dict[str, Any]) -> None:
    import ray.train
    import torch

    from ..naming.training import Learner

    began = time.monotonic()
    context = ray.train.get_context()
    rank, size = context.get_world_rank(), context.get_world_size()
    hidden = _validation_names(plan)
    own, seen = [], 0
    for rows in _training_sets(plan, hidden):
        own.append(rows.take(pa.array(range((rank - seen) % size, len(rows), size), pa.int64())))
        seen += len(rows)
    validation = _examples(_named_sets(plan.validation), set(), plan) if plan.validation and rank == 0 else None
    learner = Learner(plan.start, plan.card, plan.recipe, plan.compute)
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            learner.load_checkpoint(Path(folder))
    resumed_at = learner.history[-1]["step"] if learner.history else 0
    examples, shown = _examples(pa.concat_tables(own), hidden, plan), 0.0
    for step, checkpoint_due in learner.train(examples, validation, steps, rank):
        if rank == 0 and (checkpoint_due or time.monotonic() > shown + 5):
            (plan.work / "step.json").write_json(step)
            shown = time.monotonic()
        if not checkpoint_due:
            continue
        with tempfile.TemporaryDirectory() as folder:
            if rank == 0:
                learner.save_checkpoint(Path(folder))
            ray.train.report(learner.history[-1], ray.train.Checkpoint.from_directory(folder) if rank == 0 else None)
        if rank == 0:
            (plan.work / "history.json").write_json(learner.history)
    if rank == 0:
        with tempfile.TemporaryDirectory() as folder:
            base = learner.export(Path(folder))
            entry = {**entry, "resumed_at": resumed_at, "seconds": round(time.monotonic() - began)}
            card = replace(plan.card, base=base, training=[*plan.card.training, {**entry, "history": learner.history}])
            card = replace(card, languages=sorted({*card.languages, *examples.languages()}))
            card.write(Place.at(folder))
            (Path(folder) / patterns.FILE).write_bytes((plan.work / patterns.FILE).read())
            if validation and validation.count >= LEAST_TO_FIT and card.input == "digest":
                generator = Generator(ModelRef.resolve(folder), "default", plan.compute, torch.get_num_threads())
                sets = [validation.shown(i) for i in range(min(validation.count, RANKER_SETS))]
                replace(card, ranker=calibrate(sets, generator.candidates)).write(Place.at(folder))
            (plan.work / "model").remove()
            Place.at(folder).copy_folder(plan.work / "model")
