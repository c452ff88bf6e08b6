"""`sortal tag`: the aspects of each review."""

from argparse import Namespace
from dataclasses import asdict, fields, replace
from functools import partial
from itertools import islice

from ..actors.scorer import ScorerActor
from ..aspects.decisions import tags_schema
from ..aspects.fitting import SAMPLE, Fit
from ..aspects.saved import CARD, Fitted, find_tagger
from ..aspects.settings import Settings
from ..compute import Compute
from ..errors import InputError
from ..hashing import fingerprint
from ..storage import Place
from .bulk.command import BulkCommand, describe
from .bulk.refresh import Job
from .bulk.staging import Staged, stage
from .bulk.store import rows_in
from .bulk.worker import Stage
from .console import printable, say
from .fit import fit_into, read_fit
from .options import open_reviews, settings_from
from .outputs import share_model
from .report.tags import survey_tags

ALGORITHM = 2  # raised whenever the same review, tagger and settings would give other labels
GROWTH = 4  # a tagger that saw less than a full sample is outgrown by an input this many times as large


def run(args: Namespace) -> None:
    command = BulkCommand(args, open_reviews(args, args.reviews), tags_schema([]).names)
    if args.tagger:
        for name in ("examples", "refit", *(field.name for field in fields(Settings))):
            if getattr(args, name) not in (None, False):
                raise InputError(f"--{name.replace('_', '-')} is for fitting: give it with --aspects, not --tagger")
        saved = Fitted.load(find_tagger(Place.at(args.tagger)))
    else:
        fit = read_fit(args, command.pinned("model", settings_from(Settings, args).model_name))

    def prepare(staged: Staged) -> Job:
        compute, own = command.compute(), None
        if args.tagger:
            fitted = saved
            if fitted.facts["sample"] and _outgrown(fitted, staged):
                say(
                    f"Warning: this tagger was fitted on only {fitted.facts['sample']:,} reviews. It would be better "
                    f"fitted again on these {staged.counts['input']:,}: sortal fit --reviews, or sortal tag --aspects."
                )
            fitted = replace(fitted, model=share_model(fitted.model, command.refresh.attempt.scratch))
        else:
            own = _own_tagger(command, fit, staged, compute)
            fitted = Fitted.load(own)
        models, settings = describe(compute, ALGORITHM, model=fitted.model if args.tagger else fit.model)
        models["tagger"] = {"name": str(own or Place.at(args.tagger)), "revision": fitted.revision()}
        notes = {
            "tagger": own and own.relative_to(command.out),
            "aspects": [asdict(aspect) for aspect in fitted.aspects],
            "words": {name: words[:30] for name, words in fitted.facts["words"].items()},
        }
        scorer = scorer_stage(fitted, compute, args.batch_tokens)
        return Job([scorer], models, {"method": fitted.settings.method, **settings}, notes=notes)

    published = command.run(prepare, survey_tags)
    _remove_old_taggers(command, published.get("tagger"))
    for row in islice(rows_in(command.out / published["results"]), 5):
        print(f"\n{printable(row['id'])}{'' if row['labels'] else ': no aspect'}")
        for label, sentence in row["evidence"].items():
            print(printable(f"  {row['scores'][label]:.2f}  {label}: {sentence}"))
    command.say_where(published)


def scorer_stage(fitted: Fitted, compute: Compute, batch_tokens: int | None) -> Stage:
    """On a GPU, several actors share the device, so that one prepares text while another's model runs."""
    large, on_gpu = fitted.settings.method == "paper", compute.device == "cuda"
    rows = (256 if large else 8192) * (16 if large and on_gpu else 1)
    share = (0.5 if large else 0.25) if on_gpu else 0
    load = partial(ScorerActor, fitted, compute, batch_tokens)
    return Stage(
        "scorer", load, tags_schema([a.name for a in fitted.aspects]), rows, rows // 8, share, 3 if large else 1
    )


def _outgrown(fitted: Fitted, staged: Staged) -> bool:
    sample = fitted.facts["sample"]
    grown = staged.counts["input"] > GROWTH * fitted.facts.get("reviews", sample)
    return fitted.settings.method == "default" and sample < SAMPLE and grown


def _own_tagger(command: BulkCommand, fit: Fit, staged: Staged, compute: Compute) -> Place:
    """The tagger that this folder has for these aspects, examples and settings, fitted now if need be."""
    attempt, taggers = command.refresh.attempt, command.out / "taggers"
    examples = sorted((example.text, sorted(example.labels)) for example in fit.examples)
    recipe = fingerprint([asdict(one) for one in fit.aspects], examples, asdict(fit.settings), fit.model.revision)[:12]
    ready = [taggers / name for name in taggers.names() if name.endswith(recipe) and (taggers / name / CARD).is_file()]
    if ready and not command.args.refit:
        if not _outgrown(Fitted.load(ready[-1]), staged):
            return ready[-1]
        say("The input has outgrown the sample that its tagger was fitted on.")
    folder = taggers / f"{attempt.name}-{recipe}"
    with command.refresh.timed("fit"):
        whole = stage(staged.source, command.runner, attempt.scratch / "whole") if command.args.limit else staged
        fit_into(folder, fit, whole, command.runner, compute, attempt.scratch)
    return folder


def _remove_old_taggers(command: BulkCommand, current: str | None) -> None:
    """The previous generation's stays, as does one that --tagger named."""
    attempt = command.refresh.attempt
    kept = [
        current,
        attempt.previous.get("tagger"),
        command.args.tagger and find_tagger(Place.at(command.args.tagger)).path,
    ]
    if current:
        attempt.remove_older(command.out / "taggers", *(path.rpartition("/")[2] for path in kept if path))
