"""`sortal discover`: the categories that a corpus lacks. For a run of `tag`, see `themes`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from ..actors.schemas import NAMES, PUBLISHED_SUGGESTION
from ..discovery.proposals import Named, Wiki, name_of, propose
from ..errors import InputError
from ..language import foreign_language
from ..naming.entities import name_key
from ..naming.folder import Card, resolve_generator
from ..naming.suggester import Naming
from ..storage import Place
from . import themes
from .bulk.command import BulkCommand, describe
from .bulk.refresh import Job, require_little_loss
from .bulk.shards import to_parquet
from .bulk.staging import Staged
from .bulk.store import rows_in
from .console import printable, say
from .corpus import Corpus
from .declined import read_declined
from .groups import Groups
from .ingested import run_at, tree_files
from .known import Known
from .options import settings_from
from .outputs import share_model
from .report import Findings
from .report.names import survey_proposals
from .sets import SetColumns
from .suggest import ALGORITHM, stages

PROPOSALS = pa.schema(
    {
        "set": pa.string(),
        "suggestions": pa.list_(PUBLISHED_SUGGESTION),
        "action": pa.string(),
        "parent": pa.string(),
        "titles": NAMES,
        "new": pa.bool_(),
    }
)
_REJECTS = pa.schema({"set": pa.string(), "reason": pa.string()})


class _Discovery(BulkCommand):
    def read(self) -> Staged:
        """Groups come and go, and there may be none. It is the corpus that must not shrink."""
        staged, attempt = self.refresh.stage(), self.refresh.attempt
        self.entities = (attempt.scratch / "entities.json").read_json()
        if not self.entities:
            raise InputError(f"{self.source.files[0]} holds no entities")
        if not self.args.allow_shrink:
            before = attempt.previous.get("counts", {}).get("entities", 0)
            require_little_loss(before - self.entities, before, "entities")
        return staged


def run(args: Namespace) -> None:
    declined = read_declined(args.declined, args.encoding)
    if tagged := run_at(args.source, "tag"):
        themes.run(args, tagged, declined)
        return
    columns = settings_from(SetColumns, args, "_column")
    corpus = Corpus.open(args.source, columns.title, columns.text, columns.categories, args.encoding)
    command = _Discovery(args, Groups(corpus.files, "titles", columns, args.encoding, corpus, (), most=args.groups), ())
    known = args.known and Known.open(args.known, columns.categories, args.encoding)
    generator = resolve_generator(args.model, "default", command.pinned("generator", args.model))
    _require_language(corpus, Card.read(generator.fetch(weights=False), "default").languages)

    def prepare(_: Staged) -> Job:
        compute, shared = command.compute(), share_model(generator, command.refresh.attempt.scratch)
        models, settings = describe(compute, ALGORITHM, generator=generator)
        naming = Naming("default", shared, None, compute, args.batch_tokens)
        return Job(stages(naming), models, settings, notes={"top": args.top})

    def complete(findings: Findings) -> dict[str, Any]:
        attempt, counts = findings.attempt, findings.run["counts"]
        earlier = attempt.out / attempt.previous["results"] if attempt.previous else None
        item = (attempt.generation, attempt.scratch, tree_files(args.source), known, declined, earlier, args.top)
        [own] = findings.tasks.map(_propose, [item])
        counts |= {"rejected": counts["input"] - own["results"], **own, "entities": command.entities}
        return survey_proposals(findings)

    published = command.run(prepare, complete)
    say(
        "{results:,} proposals from {entities:,} entities, {new_proposals:,} of them new.".format(**published["counts"])
    )
    for row in islice(rows_in(command.out / published["results"]), 5):
        print(f"\n{row['suggestions'][0]['score']:.2f}  {row['action']}: {printable(name_of(row))}")
        print(f"      {printable(', '.join(row['titles']), 90)}")
    command.say_where(published)


def _require_language(corpus: Corpus, known: Sequence[str]) -> None:
    first = islice(corpus.entities(list(enumerate(corpus.files))), 300)
    found = [foreign_language(entity["text"][:500], known) for _, entity in first if entity["text"]]
    if 2 * found.count(None) < len(found):
        language = max(filter(None, found), key=found.count)
        raise InputError(f"the corpus is in {language}, which the model does not know: give --model one trained on it")


def _wiki(used: Place, tree: Sequence[Place], known: Known | None) -> Wiki:
    names = {name_key(name): name for name in (known.names() if known else ())}
    names.update((name_key(row["name"]), row["name"]) for row in rows_in(used))
    pages = [row for file in tree for row in rows_in(file)]
    for page in sorted(pages, key=lambda page: not page["redirect"]):  # a real page wins over a redirect of its name
        names[name_key(page["name"])] = page["redirect"] or page["name"]
    return Wiki(names, {page["name"]: page["parents"] for page in pages})


def _propose(
    generation: Place,
    scratch: Place,
    tree: Sequence[Place],
    known: Known | None,
    declined: Sequence[Named],
    earlier: Place | None,
    top: int,
) -> dict[str, int]:
    """Put proposals in place of the named groups. A group that gave none joins the rejects."""
    results, rejects = generation / "results", generation / "rejects"
    suggestions = {row["set"]: row["suggestions"] for row in rows_in(results)}
    groups = (row for row in rows_in(scratch / "groups.parquet") if row["set"] in suggestions)
    named: Any = ((group, suggestions[group["set"]]) for group in groups)
    wiki = _wiki(scratch / "names", tree, known)
    proposals, dropped = propose(named, wiki, declined, list(rows_in(earlier)) if earlier else [])
    rows = [{**one, "suggestions": one["suggestions"][:top]} for one in proposals]
    reasons = [*dropped, *((row["set"], row["reason"]) for row in rows_in(rejects))]
    unnamed = pa.table({"set": [one for one, _ in reasons], "reason": [why for _, why in reasons]}, schema=_REJECTS)
    for folder, table in ((results, pa.Table.from_pylist(rows, PROPOSALS)), (rejects, unnamed)):
        folder.remove()
        to_parquet(table, folder / "part-000000.parquet")
    return {"results": len(rows), "new_proposals": sum(one["new"] for one in rows)}
