"""`sortal discover`: the categories that a corpus lacks, or aspects for reviews and for a run of `tag`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from sortal.errors import InputError
from sortal.language.detection import foreign_language
from sortal.language.english import FIRST_PERSON
from sortal.naming.methods import DEFAULT_METHOD, TOP, Naming, naming_method
from sortal.storage import StoragePath
from sortal.tables import first_table

from ..bulk.parts import rows_in
from ..bulk.source import numbered
from ..cluster import session
from ..console import printable, say
from ..inputs.corpus import Corpus, SetColumns
from ..inputs.decisions import read_accepted_names, read_declined_decisions
from ..inputs.groups import mine_groups
from ..inputs.ingested import corpus_files, run_at, tree_files
from ..inputs.known import KnownNames
from ..inputs.members import MemberIds
from ..report.names import proposals_report
from ..runs import refresh
from ..runs.folder import OutputFolder
from ..runs.life_cycle import started
from ..runs.options import flag_of, require_positive
from ..runs.record import Run
from ..steps import naming
from ..steps.proposing import Proposer
from ..steps.theme_runs import ThemeOptions, discover_first_aspects, discover_further_aspects

_FOR_A_CORPUS = ("known", "groups")
_FOR_REVIEWS = ("languages", "latest_by")
_POINTER_TO_REVIEWS = "If these are reviews, `sortal discover --reviews REVIEWS` gives a first list of aspects"


@dataclass(frozen=True, kw_only=True)
class Options(ThemeOptions):
    source: str | None = None  # a corpus, or a run of `tag`
    reviews: str | None = None  # in its place
    groups: int | None = None
    known: str | None = None
    top: int = TOP
    columns: SetColumns = SetColumns()

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "groups", "top")
        if bool(self.source) == bool(self.reviews):
            raise InputError("give either CORPUS or --reviews")


def run(options: Options) -> Run:
    session.prepare(options.address)  # the source tells which kind of folder this is, and may be a URI
    source = options.source or options.reviews
    assert source
    if tagged := run_at(source, "tag"):
        folder = StoragePath.at(source)
        _refuse(options, [*_FOR_A_CORPUS, "limit"], f"is for a corpus, and {folder} is a run of `sortal tag`")
        _refuse(options, ["reviews", *_FOR_REVIEWS], f"is for a table, and {folder} is a run of `sortal tag`")
        return discover_further_aspects(options, folder, tagged)
    if options.reviews:
        _refuse(options, _FOR_A_CORPUS, "is for a corpus, not for --reviews")
        return discover_first_aspects(options, source)
    _refuse(options, _FOR_REVIEWS, "is for --reviews, not for a corpus")
    return _discover_categories(options, source)


def _refuse(options: Options, field_names: Sequence[str], reason: str) -> None:
    """Refuse the first of these options that is given."""
    for name in field_names:
        if getattr(options, name) != getattr(Options, name):
            raise InputError(f"{flag_of(name)} {reason}")


def _discover_categories(options: Options, source: str) -> Run:
    folder, method = OutputFolder(options, "discover"), naming_method(DEFAULT_METHOD)
    corpus = _open_corpus(source, options)
    folder.check_input(corpus.files, options.limit, "groups")
    ids = MemberIds.open(corpus.files, options.columns.title, options.review_columns.id, options.reading)
    declined = read_declined_decisions(options.declined, options.reading)
    accepted = read_accepted_names(options.declined, options.reading)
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
        filtered = previous.folder_of("filtered", job.out) if previous and previous.filtered else None
        with job.timed("propose"):
            proposer = Proposer(groups, tree_files(source), known, declined, accepted, earlier, filtered, options.top)
            made = job.runner.call(proposer.write, job.scratch / "named", job.generation)
        counts = replace(
            counts, results=made.proposals, filtered=made.filtered, new_proposals=made.new, entities=groups.entities
        )
        record = job.record(counts, filtered=job.path_of("filtered"), top=options.top)
        with job.timed("report"):
            report = proposals_report(record, previous, job.out, job.runner, ids)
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


def _open_corpus(source: str, options: Options) -> Corpus:
    """Open a corpus, and point to `--reviews` if it lacks a corpus's columns, or if its writers speak of themselves."""
    columns = options.columns
    table = first_table(corpus_files(source), columns.title, options.reading)
    try:
        corpus = Corpus.open(source, columns, options.reading)
    except InputError as error:
        if table.columns() and not table.has(columns.categories):
            raise InputError(f"{error}. {_POINTER_TO_REVIEWS}") from None
        raise
    texts = _first_texts(corpus)
    if not corpus.has_categories and 4 * sum(bool(FIRST_PERSON.search(text)) for text in texts) > len(texts):
        say(f"Warning: these texts read like reviews, and are taken as a corpus. {_POINTER_TO_REVIEWS}.")
    return corpus


def _first_texts(corpus: Corpus) -> list[str]:
    texts = (article.entity["text"] for article in islice(corpus.articles(numbered(corpus.files)), 300))
    return [text[:500] for text in texts if text]


def _require_language(corpus: Corpus, known_codes: Sequence[str]) -> None:
    """Refuse a corpus whose first entities are mostly in a language that the model does not know."""
    found = [foreign_language(text, known_codes) for text in _first_texts(corpus)]
    if 2 * found.count(None) < len(found):
        language = max(filter(None, found), key=found.count)
        raise InputError(f"the corpus is in {language}, which the model does not know: give --model one trained on it")
