"""`sortal ingest`: Wikipedia dumps to a corpus, its category tree, and the paper's three sets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from sortal.actors.parser import ParserActor
from sortal.models.compute import Resources, Workload
from sortal.schemas import TEXT
from sortal.taxonomy.tree import SPLITS
from sortal.wikipedia.files import FoundDumps, find_dumps

from ..bulk.parts import rows_in
from ..bulk.source import short_names
from ..bulk.worker import Stage
from ..console import printable, say
from ..inputs.dumps import Dumps
from ..report.page import render
from ..report.rejects import rows_without_results
from ..runs import refresh
from ..runs.folder import OutputFolder
from ..runs.life_cycle import started
from ..runs.options import BulkOptions
from ..runs.record import Run
from ..steps.category_sets import SetWriter, write_tree

ALGORITHM = 2  # raised whenever the same lead would give other text
_MOST_FILES_NAMED = 100  # for each reason to skip them
_PARSER = Stage("parser", ParserActor, TEXT, Workload(Resources(memory_gib=0.5), 20_000, 2000), holds_model=False)


@dataclass(frozen=True, kw_only=True)
class Options(BulkOptions):
    dumps: Sequence[str]
    members: range = range(5, 101)  # that a category must have to be a set
    layers: range | None = None  # below the root; None is any
    root: str | None = None


def run(options: Options) -> Run:
    folder, found = OutputFolder(options, "ingest"), find_dumps(options.dumps)
    folder.check_input(found.dumps, options.limit, Dumps.unit)
    _say_skipped_files(found)

    with started(folder) as job:
        dumps, tree = Dumps(found.dumps, job.scratch / "set-aside"), job.generation / "categories"
        staged = refresh.read_input(job, dumps, options.limit)
        _say_skipped_pages(dumps.count_skipped())
        refresh.require_fit_to_publish(job, staged, options.allow_shrink)
        job.pin({}, ALGORITHM)
        counts = refresh.write_results(job, staged, refresh.compute_missing(job, staged, [_PARSER]))
        refresh.require_few_results_lost(job, staged, counts, options.allow_shrink)
        with job.timed("sets"):
            pages = job.runner.call(write_tree, dumps, options.root, tree)
            writer = SetWriter(tree, options.members, options.layers, job.generation / "sets")
            sets = writer.write(job.runner, job.generation / "results", job.scratch / "memberships")
        counts = replace(counts, category_pages=pages, **{f"{split}_sets": sets[split] for split in SPLITS})
        split_paths = {split: job.path_of(f"sets/{split}") for split in SPLITS}
        record = job.record(counts, categories=job.path_of("categories"), sets=split_paths)
        with job.timed("report"):
            articles = list(islice(rows_in(job.generation / "results"), 30))
            without_results = rows_without_results(record, job.out, job.runner)
        job.publish(record, render("ingest", record, articles=articles, without_results=without_results))

    refresh.say_counts(counts, dumps.unit)
    say(f"Category pages: {pages:,}.")
    say(f"Sets: {sets['train']:,} to train, {sets['validation']:,} to validate, {sets['test']:,} to test.")
    for article in articles[:3]:
        print(f"\n{printable(article['title'])}: {printable(article['text'], 80)}")
        print(f"  {printable('; '.join(article['categories']))}")
    refresh.print_where(record, folder.path)
    return record


def _say_skipped_files(found: FoundDumps) -> None:
    for reason, files in found.skipped.items():
        names = ", ".join(printable(name, 200) for name in short_names(files)[:_MOST_FILES_NAMED])
        rest = f" and {len(files) - _MOST_FILES_NAMED:,} more" if len(files) > _MOST_FILES_NAMED else ""
        say(f"Skipped as {reason}: {names}{rest}")


def _say_skipped_pages(counts: Counter[str]) -> None:
    if counts:
        say(f"Skipped pages: {'; '.join(f'{count:,} {reason}' for reason, count in counts.most_common())}.")
