"""`sortal discover`: the categories that a corpus lacks, or the aspects that a run of `tag` lacks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice

import pyarrow as pa

from sortal.aspects.default.method import DefaultMethod
from sortal.aspects.methods import tagging_method
from sortal.aspects.state import TaggerState
from sortal.errors import InputError
from sortal.language.detection import foreign_language
from sortal.models.compute import Resources
from sortal.models.references import ModelReference
from sortal.naming.methods import DEFAULT_METHOD, TOP, Naming, naming_method
from sortal.storage import StoragePath
from sortal.tables import Reading

from ..bulk.parts import rows_in
from ..bulk.source import numbered
from ..cluster import session
from ..console import printable, say
from ..inputs.corpus import Corpus, SetColumns
from ..inputs.decisions import read_declined
from ..inputs.groups import mine_groups
from ..inputs.ingested import run_at, tree_files
from ..inputs.known import KnownNames
from ..report.names import proposals_report
from ..report.page import render
from ..runs import refresh
from ..runs.attempt import REPORT_FILE
from ..runs.folder import OutputFolder
from ..runs.life_cycle import started
from ..runs.options import BulkModelOptions, require_positive
from ..runs.record import Counts, Run
from ..steps import naming, themes
from ..steps.proposing import Proposer


@dataclass(frozen=True, kw_only=True)
class Options(BulkModelOptions):
    source: str  # a corpus, or a run of `tag`
    groups: int | None = None
    model: str | None = None
    known: str | None = None
    declined: str | None = None
    top: int = TOP
    columns: SetColumns = SetColumns()
    reading: Reading = Reading()

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "groups", "top")


def run(options: Options) -> Run:
    session.prepare(options.address)  # the source tells which kind of folder this is, and may be a URI
    tagged = run_at(options.source, "tag")
    return _discover_themes(options, tagged) if tagged else _discover_categories(options)


def _discover_categories(options: Options) -> Run:
    folder, method = OutputFolder(options, "discover"), naming_method(DEFAULT_METHOD)
    corpus = Corpus.open(options.source, options.columns, options.reading)
    folder.check_input(corpus.files, options.limit, "groups")
    declined = read_declined(options.declined, options.reading)
    known = KnownNames.open(options.known, options.columns.categories, options.reading) if options.known else None
    generator = method.resolve_generator(options.model, folder.pinned_revision("generator", options.model))
    _require_language(corpus, method.read_card(generator).languages)

    with started(folder) as job:
        with job.timed("mine"):
            groups = mine_groups(corpus, job.runner, job.scratch / "mining", options.groups)
        if job.previous and not options.allow_shrink:  # groups come and go: it is the corpus that must not shrink
            before = job.previous.counts.entities or 0
            refresh.require_little_loss(before - groups.entities, before, "entities")
        staged = refresh.read_input(job, groups.as_sets(), options.limit)
        compute = job.pin({"generator": generator.version}, naming.ALGORITHM, has_news=staged.has_news)
        namer = naming.with_shared_models(job, Naming(method, generator, None, compute, options.batch_tokens))
        computed = refresh.compute_missing(job, staged, naming.naming_stages(namer))
        counts = refresh.write_results(job, staged, computed, target=job.scratch / "named")
        previous = job.run_to_compare_with()
        earlier = previous.folder_of("results", job.out) if previous else None
        with job.timed("propose"):
            proposer = Proposer(groups, tree_files(options.source), known, declined, earlier, options.top)
            made = job.runner.call(proposer.write, job.scratch / "named", job.generation)
        counts = replace(
            counts, results=made.proposals, filtered=made.filtered, new_proposals=made.new, entities=groups.entities
        )
        record = job.record(counts, filtered=job.path_of("filtered"), top=options.top)
        with job.timed("report"):
            report = proposals_report(record, previous, job.out, job.runner)
        job.publish(record, report)

    refresh.say_counts(counts, "groups")
    say(f"{made.proposals:,} proposals from {groups.entities:,} entities, {made.new:,} of them new.")
    for row in islice(rows_in(record.folder_of("results", folder.path)), 5):
        best = row["suggestions"][0]
        similar = f"  (much like {printable(row['similar_to'])})" if row["similar_to"] else ""
        print(f"\n{best['score']:.2f}  {row['action']}: {printable(best['name'])}{similar}")
        print(f"      {printable(', '.join(row['titles']), 90)}")
    refresh.print_where(record, folder.path)
    return record


def _require_language(corpus: Corpus, known_codes: Sequence[str]) -> None:
    """Refuse a corpus whose first entities are mostly in a language that the model does not know."""
    texts = (article.entity["text"] for article in islice(corpus.articles(numbered(corpus.files)), 300))
    found = [foreign_language(text[:500], known_codes) for text in texts if text]
    if 2 * found.count(None) < len(found):
        language = max(filter(None, found), key=found.count)
        raise InputError(f"the corpus is in {language}, which the model does not know: give --model one trained on it")


def _discover_themes(options: Options, tagged: Run) -> Run:
    folder, source = OutputFolder(options, "discover themes"), StoragePath.at(options.source)
    for name in ("known", "groups", "limit"):
        if getattr(options, name):
            raise InputError(f"--{name} is for a corpus, and {source} is a run of `sortal tag`")
    declined = [name for name, _ in read_declined(options.declined, options.reading)]
    model = _theme_encoder(folder, options.model, tagged, source)

    with started(folder) as job:
        compute = job.pin({"model": model.version}, themes.ALGORITHM)
        with job.timed("themes"):
            resources = Resources(memory_gib=2, gpus=int(compute.uses_gpu))
            arguments = (tagged.folder_of("sample", source), tagged.aspects, declined, job.share(model), compute)
            found = job.runner.call_with_model(resources, themes.themes_in_sample, *arguments)
        previous = job.run_to_compare_with()
        earlier_rows = rows_in(previous.folder_of("results", job.out)) if previous else ()
        earlier = [themes.PublishedTheme(**row) for row in earlier_rows]
        published = [themes.PublishedTheme.of(theme, tagged.counts.results, earlier) for theme in found]
        job.write_table(pa.Table.from_pylist(list(map(asdict, published)), themes.THEMES))
        record = job.record(Counts(input=len(found), results=len(found), computed=len(found)))
        job.publish(record, render("themes", record, themes=published, previous=previous))
        (job.out / "themes.yaml").write("".join(["aspects:\n", *(theme.yaml for theme in published)]).encode())

    print("".join(theme.yaml for theme in published[:5]) or "No theme stands out among what the aspects left.\n")
    print(f"Themes: {folder.path / 'themes.yaml'}\nReport: {folder.path / REPORT_FILE}")
    return record


def _theme_encoder(folder: OutputFolder, asked: str | None, tagged: Run, source: StoragePath) -> ModelReference:
    """Pin the encoder that was asked for, or else the tagger's own, or else the default one."""
    if not asked and tagging_method(tagged.settings.method or "").model_is_encoder:
        if tagged.tagger:
            return TaggerState.read(source / tagged.tagger).model
        own = tagged.models["model"]
        if "://" in own.name:
            return ModelReference.of_folder(source.reach(own.name))
        return ModelReference.resolve(own.name, own.revision)
    name = asked or DefaultMethod.default_model
    return ModelReference.resolve(name, folder.pinned_revision("model", name))
