"""`sortal train`: fine-tune a generator on Ray Train."""

from __future__ import annotations

import contextlib
import math
import threading
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace

from ..errors import InputError
from ..hashing import fingerprint
from ..models import ModelRef
from ..naming.folder import CARD, INPUT_FORMS, INPUT_TOKENS, Card, resolve_generator
from ..naming.recipe import Recipe
from ..storage import Place
from .bulk.source import Tasks
from .bulk.staging import Staged, stage
from .bulk.store import now
from .console import Progress, say
from .ingested import run_at
from .options import open_sets, settings_from
from .outputs import claim, share_model
from .report import write_report
from .report.charts import loss_curves
from .session import ray_session
from .sets import Sets
from .train_worker import Plan, survey, train


def run(args: Namespace, form: str = "") -> None:
    """`form` is the input to learn, if not the method's own."""
    recipe = settings_from(Recipe, args)
    ingested = run_at(args.sets, "ingest")
    sets, validation = open_sets(args, args.sets, named=True, split="train" if ingested else None), None
    if args.validation:
        validation = open_sets(args, args.validation, named=True)
    elif ingested and ingested["counts"]["validation_sets"]:
        validation = open_sets(args, args.sets, named=True, split="validation")
    start = resolve_generator(args.base, args.method)
    earlier, form = Card.read(start.fetch(weights=False), args.method), form or INPUT_FORMS[args.method]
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
        for name in ("sets", "validation"):
            (work / name).remove()
        staged = _staged(sets, runner, work / "sets")
        held_out = _staged(validation, runner, work / "validation") if validation else None
        plan = Plan(staged, held_out, args.min_members, share_model(start, work), card, recipe, compute, work)
        [(count, data)] = runner.map(survey, [(plan,)])
        if count < workers:
            raise InputError(f"{count} sets are left to train on, after --min-members and the validation names")
        steps = math.ceil(count / (workers * recipe.batch_size))
        settings = {**asdict(recipe), "learning_rate": recipe.rate, "input_tokens": card.input_tokens}
        entry = {"start": Place.at(start.name).name, "sets": count, "workers": workers, **settings}
        say(f"Training on {count:,} sets with {workers} worker(s) on {compute.device}, in {compute.precision}.")
        name = fingerprint(data, start.revision, form, entry)  # so other data or settings never resume this run
        with _watching(work, recipe.epochs * steps):
            run_training(lambda: train(plan, steps, entry), crew, work, name, log)
    (work / "model").copy_folder(out, last=CARD)
    work.remove()
    _report(out, start)
    print(f"The model is in {out}. Use it with: sortal suggest SETS --model {out} --method {args.method} --out DIR")


def _staged(sets: Sets, tasks: Tasks, folder: Place) -> Staged:
    staged = stage(sets, tasks, folder)
    staged.require_readable()
    if staged.counts["unreadable"]:
        say(f"Left out {staged.counts['unreadable']:,} sets, as in {staged.first_reject}")
    return staged


def _report(out: Place, start: ModelRef) -> None:
    settings = (out / CARD).read_json()["training"][-1]
    history, seconds, sets = (settings.pop(name) for name in ("history", "seconds", "sets"))
    run = {"command": "train", "finished": now(), "counts": {"sets": sets}, "seconds": {"train": seconds}}
    write_report(out, {**run, "models": {"base": start.describe()}, "settings": settings}, charts=loss_curves(history))


@contextlib.contextmanager
def _watching(work: Place, steps: int) -> Iterator[None]:
    """Show the steps and checkpoints that the first worker notes in `work`."""
    step_file, history_file, over = work / "step.json", work / "history.json", threading.Event()

    def watch() -> None:
        with Progress("train", steps, "steps") as progress:
            shown, last = 0, False
            while not last:
                last = over.wait(1)
                if step_file.is_file() and (step := step_file.read_json()) > progress.done:
                    progress.advance(step - progress.done)
                for entry in history_file.read_json()[shown:] if history_file.is_file() else ():
                    held_out = f", validation {entry['validation_loss']:.3f}" if entry["validation_loss"] else ""
                    say(f"step {entry['step']}: loss {entry['loss']:.3f}{held_out}")
                    shown += 1

    step_file.remove()
    history_file.remove()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
