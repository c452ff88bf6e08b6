"""`sortal suggest`: ranked category names for each set."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from sortal.models.references import ModelReference
from sortal.naming.methods import DEFAULT_METHOD, LANGUAGE_MODEL, TOP, Naming, naming_method
from sortal.schemas import SUGGESTIONS
from sortal.storage import StoragePath
from sortal.tables import Reading

from ..bulk.parts import rows_in
from ..console import printable
from ..inputs.corpus import Corpus, SetColumns
from ..inputs.decisions import read_declined
from ..inputs.known import KnownNames
from ..inputs.members import ID_COLUMN, MemberIds
from ..inputs.sets import Sets
from ..report.names import suggestions_report
from ..runs import refresh
from ..runs.folder import OutputFolder, check_kept_columns
from ..runs.life_cycle import started
from ..runs.options import BulkModelOptions, require_positive
from ..runs.record import Run
from ..steps.naming import ALGORITHM, BestSuggestions, naming_stages, with_shared_models, write_known_keys


@dataclass(frozen=True, kw_only=True)
class Options(BulkModelOptions):
    sets: str
    entities: str | None = None
    split: str | None = None
    method: str = DEFAULT_METHOD
    model: str | None = None
    language_model: str = LANGUAGE_MODEL
    known: str | None = None
    declined: str | None = None
    top: int = TOP
    keep: Sequence[str] = ()
    columns: SetColumns = SetColumns()
    id_column: str = ID_COLUMN  # of the members, for saved decisions
    reading: Reading = Reading()

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "top")


def run(options: Options) -> Run:
    folder, method = OutputFolder(options, "suggest"), naming_method(options.method)
    sets = Sets.open(
        options.sets, options.entities, options.columns, options.reading, options.keep, split=options.split
    )
    check_kept_columns(sets, SUGGESTIONS.names)
    folder.check_input(sets.files, options.limit, sets.unit)
    ids = _member_ids(sets, options)
    declined = read_declined(options.declined, options.reading)
    known = KnownNames.open(options.known, options.columns.categories, options.reading) if options.known else None
    models = {"generator": method.resolve_generator(options.model, folder.pinned_revision("generator", options.model))}
    if method.uses_language_model:
        revision = folder.pinned_revision("language_model", options.language_model)
        models["language_model"] = ModelReference.resolve(options.language_model, revision)

    with started(folder) as job:
        staged = refresh.read_input(job, sets, options.limit)
        refresh.require_fit_to_publish(job, staged, options.allow_shrink)
        compute = job.pin(
            {role: model.version for role, model in models.items()}, ALGORITHM, method.name, staged.has_news
        )
        naming = Naming(method, models["generator"], models.get("language_model"), compute, options.batch_tokens)
        known_keys = job.runner.call(write_known_keys, known, job.scratch / "known.parquet") if known else None
        computed = refresh.compute_missing(job, staged, naming_stages(with_shared_models(job, naming)))
        counts = refresh.write_results(job, staged, computed, BestSuggestions(options.top, known_keys, declined))
        refresh.require_few_results_lost(job, staged, counts, options.allow_shrink)
        record = job.record(counts, keep=list(options.keep), top=options.top, known=bool(known))
        with job.timed("report"):
            report = suggestions_report(record, job.run_to_compare_with(), job.out, job.runner, sets, ids)
        job.publish(record, report)

    refresh.say_counts(counts, sets.unit)
    _print_first_sets(record.folder_of("results", folder.path))
    refresh.print_where(record, folder.path)
    return record


def _member_ids(sets: Sets, options: Options) -> MemberIds | None:
    """Find the members' ids beside their text. There are none if that column holds the sets' ids."""
    if options.id_column == options.columns.set:
        return None
    files = sets.corpus.files if isinstance(sets.corpus, Corpus) else sets.files
    return MemberIds.open(files, options.columns.title, options.id_column, options.reading)


def _print_first_sets(results: StoragePath) -> None:
    for row in islice(rows_in(results), 5):
        print(f"\n{printable(row['set'])}: {printable(', '.join(row['titles']), 80)}")
        for name in row["suggestions"][:3]:
            print(f"  {name['score']:.2f}  {printable(name['name'])}{'  (exists)' if name['exists'] else ''}")
