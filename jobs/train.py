"""`sortal train`: fine-tune a generator on Ray Train."""

from __future__ import annotations

import math
import tempfile
import threading
import time
from argparse import Namespace
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..actors.schemas import MEMBERS
from ..compute import Compute
from ..errors import InputError
from ..hashing import fingerprint
from ..models import ModelRef, load_tokenizer
from ..naming.entities import name_key
from ..naming.examples import Examples
from ..naming.folder import CARD, INPUT_FORMS, INPUT_TOKENS, Card, resolve_generator
from ..naming.recipe import Recipe
from ..storage import Place
from .bulk import shards
from .bulk.staging import Staged, stage
from .console import Progress, say
from .options import open_sets, settings_from
from .outputs import claim, share_model
from .session import ray_session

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


def run(args: Namespace) -> None:
    recipe = settings_from(Recipe, args)
    sets = open_sets(args, args.sets, named=True)
    validation = open_sets(args, args.validation, named=True) if args.validation else None
    start = resolve_generator(args.base, args.method)
    earlier, form = Card.read(start.fetch(weights=False), args.method), INPUT_FORMS[args.method]
    card = replace(earlier, input=form, input_tokens=args.input_tokens or INPUT_TOKENS[form], ranker=None)
    out = Place.at(args.out)
    if (out / CARD).is_file():
        raise InputError(f"{out} holds a trained model already: remove it, or give another --out")
    marker = claim(out, "train")
    with ray_session(args.address, out / "ray.log") as log:
        from .bulk.runner import RayRunner
        from .cluster import capacity, choose_compute
        from .trainer import Crew, largest_node, run_training

        runner, work = RayRunner(marker, out), out / "work"
        compute = choose_compute(args.device, args.precision)
        on_gpu = compute.device == "cuda"
        workers = args.workers or (max(1, int(min(capacity("GPU"), 8))) if on_gpu else 1)
        crew = Crew(compute, workers, 1 if on_gpu else max(1, int(largest_node("CPU")) // workers))
        staged = [source and stage(source, runner, work / name) for name, source in (("a", sets), ("b", validation))]
        for one in filter(None, staged):
            one.require_readable()
            if one.counts["unreadable"]:
                say(f"Left out {one.counts['unreadable']:,} sets, as in {one.first_reject}")
        assert staged[0]
        plan = Plan(staged[0], staged[1], args.min_members, share_model(start, work), card, recipe, compute, work)
        [(count, data)] = runner.map(_survey, [(plan,)])
        if count < workers:
            raise InputError(f"{count} sets are left to train on, after --min-members and the validation names")
        steps = math.ceil(count / (workers * recipe.batch_size))
        settings = {**asdict(recipe), "learning_rate": recipe.rate, "input_tokens": card.input_tokens}
        entry = {"start": Place.at(start.name).name, "sets": count, "workers": workers, **settings}
        say(f"Training on {count:,} sets with {workers} worker(s) on {compute.device}, in {compute.precision}.")
        name = fingerprint(data, start.revision, form, entry)  # so other data or settings never resume this run
        with _Watcher(work / "history.json", recipe.epochs * steps):
            run_training(lambda: _train(plan, steps, entry), crew, work, name, log)
    (work / "model").copy_folder(out, last=CARD)
    work.remove()
    print(f"The model is in {out}. Use it with: sortal suggest SETS --model {out} --method {args.method} --out DIR")


def _named_sets(staged: Staged | None, span: shards.Range = (0, shards.SLOTS)) -> pa.Table:
    rows = staged.readable(span, _NAMED) if staged else _NAMED.empty_table()
    return rows.sort_by([("key", "ascending"), ("category", "ascending")])


def _training_sets(plan: Plan, hidden: set[str]) -> Any:
    for span in shards.buckets(plan.sets.shards):
        rows = _named_sets(plan.sets, span)
        fresh = pa.array([name_key(name) not in hidden for name in rows["category"].to_pylist()], pa.bool_())
        yield rows.filter(pc.and_(fresh, pc.greater_equal(pc.list_value_length(rows["members"]), plan.least_members)))


def _validation_names(plan: Plan) -> set[str]:
    return set(map(name_key, _named_sets(plan.validation)["category"].to_pylist()))


def _survey(plan: Plan) -> tuple[int, str]:
    """How many sets there are to train on, and a hash of them and of the validation names."""
    hidden = _validation_names(plan)
    count, data = 0, fingerprint(sorted(hidden))
    for rows in _training_sets(plan, hidden):
        count += len(rows)
        data = fingerprint(data, [key.hex() for key in rows["key"].to_pylist()], rows["category"].to_pylist())
    return count, data


def _examples(rows: pa.Table, hidden: set[str], plan: Plan) -> Examples:
    tokenizer = load_tokenizer(plan.card.base_folder(plan.start.fetch()))
    names, members = rows["category"], rows["members"]
    return Examples(len(rows), lambda i: (names[i].as_py(), members[i].as_py()), hidden, plan.card, tokenizer)


def _train(plan: Plan, steps: int, entry: dict[str, Any]) -> None:
    import ray.train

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
    for _ in learner.train(_examples(pa.concat_tables(own), hidden, plan), validation, steps, rank):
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
            card.write(Place.at(folder))
            (plan.work / "model").remove()
            Place.at(folder).copy_folder(plan.work / "model")


class _Watcher(threading.Thread):
    """Shows each checkpoint that the first worker notes in `file`."""

    def __init__(self, file: Place, steps: int) -> None:
        super().__init__(daemon=True)
        self.file, self.steps, self.over = file, steps, threading.Event()

    def run(self) -> None:
        with Progress("train", self.steps, "steps") as progress:
            last = False
            while not last:
                last = self.over.wait(1)
                for entry in self.file.read_json() if self.file.is_file() else ():
                    if entry["step"] > progress.done:
                        held_out = entry["validation_loss"]
                        say(
                            f"step {entry['step']}: loss {entry['loss']:.3f}"
                            + f", validation {held_out or 0:.3f}" * bool(held_out)
                        )
                        progress.advance(entry["step"] - progress.done)

    def __enter__(self) -> None:
        self.file.remove()
        self.start()

    def __exit__(self, *_: object) -> None:
        self.over.set()
        self.join()
