"""`sortal suggest`: ranked category names for each set."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from ..actors.generator import GeneratorActor
from ..actors.reranker import RerankerActor
from ..actors.schemas import CANDIDATES, SUGGESTIONS
from ..discovery.overlap import Seen
from ..discovery.proposals import Named
from ..models import ModelRef
from ..naming.entities import name_key
from ..naming.folder import resolve_generator
from ..naming.suggester import LANGUAGE_MODEL, Naming
from ..storage import Place
from .bulk.command import BulkCommand, describe
from .bulk.refresh import Job
from .bulk.shards import open_parquet
from .bulk.staging import Staged
from .bulk.store import rows_in
from .bulk.worker import Stage
from .console import printable
from .declined import read_declined
from .known import Known
from .options import open_sets
from .outputs import share_model
from .report.names import survey_names

ALGORITHM = 2  # raised whenever the same set, models and settings would give other names


def run(args: Namespace) -> None:
    command = BulkCommand(args, open_sets(args, args.sets, split=args.split), SUGGESTIONS.names)
    declined = read_declined(args.declined, args.encoding)
    known = args.known and Known.open(args.known, args.categories_column or "categories", args.encoding)
    generator = resolve_generator(args.model, args.method, command.pinned("generator", args.model))
    language_model = None
    if args.method == "paper":
        name = args.language_model or LANGUAGE_MODEL
        language_model = ModelRef.resolve(name, command.pinned("language_model", name))

    def prepare(_: Staged) -> Job:
        scratch, compute = command.refresh.attempt.scratch, command.compute()
        keys = scratch / "known.parquet" if known else None
        if known:
            command.runner.map(known.write_keys, [(keys,)])
        shared = share_model(generator, scratch), language_model and share_model(language_model, scratch)
        naming = Naming(args.method, *shared, compute, args.batch_tokens)
        models, settings = describe(compute, ALGORITHM, generator=generator, language_model=language_model)
        notes = {"top": args.top, "known": bool(known)}
        finish = partial(best, args.top, keys, declined)
        return Job(stages(naming), models, {"method": args.method, **settings}, finish, notes)

    published = command.run(prepare, survey_names)
    for row in islice(rows_in(command.out / published["results"]), 5):
        print(f"\n{printable(row['set'])}: {printable(', '.join(row['titles']), 80)}")
        for one in row["suggestions"][:3]:
            print(f"  {one['score']:.2f}  {printable(one['name'])}{'  (exists)' if one['exists'] else ''}")
    command.say_where(published)


def stages(naming: Naming) -> list[Stage]:
    """On a GPU, several actors share the device, so that one prepares text while another's model runs."""
    on_gpu = naming.compute.device == "cuda"
    rows, share = (1024, 0.25) if on_gpu else (64, 0)
    generator = Stage("generator", partial(GeneratorActor, naming), CANDIDATES, rows, rows // 4, share, 2)
    load = partial(RerankerActor, naming)
    if naming.language_model:
        return [generator, Stage("reranker", load, SUGGESTIONS, rows, rows // 4, share, 2)]
    return [generator, Stage("reranker", load, SUGGESTIONS, 2048, 512, memory_gib=0.5)]


def best(top: int, known: Place | None, declined: Sequence[Named], results: pa.Table, sets: pa.Table) -> pa.Table:
    """The first `top` suggestions that were not declined for the set, each marked with whether it exists."""
    lists = results["suggestions"].combine_chunks()
    if declined:
        refused, rows = Seen(declined), zip(lists.to_pylist(), sets["titles"].to_pylist())
        kept = [[one for one in own if not refused.has_pair(one["name"], titles)] for own, titles in rows]
        lists = pa.array(kept, lists.type)
    lists = pc.list_slice(lists, 0, top)
    flat = lists.flatten()
    exists = pa.nulls(len(flat), pa.bool_())
    if known:
        keys = pa.array(map(name_key, flat.field("name").to_pylist()), pa.string())
        exists = pc.is_in(keys, value_set=open_parquet(known).read()["key"].combine_chunks())
    fields = {"name": None, "score": None, "exists": exists} | {f.name: flat.field(f.name) for f in flat.type}
    marked = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.table({"suggestions": pa.ListArray.from_arrays(lists.offsets, marked)})
