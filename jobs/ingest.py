"""`sortal ingest`: Wikipedia dumps to a corpus, its category tree, and the paper's three sets."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..actors.parser import ParserActor
from ..errors import InputError
from ..hashing import digest
from ..storage import Place
from ..wikipedia.tree import SPLITS, layers, split_of
from ..wikipedia.wikitext import page_name
from .bulk import shards
from .bulk.command import BulkCommand
from .bulk.refresh import Job
from .bulk.shards import Range, Shard
from .bulk.store import rows_in
from .bulk.worker import Stage
from .console import printable, say
from .dumps import CATEGORY_PAGES, Dumps
from .report import Findings

ALGORITHM = 1  # raised whenever the same lead would give other text
PARSER = Stage(
    "parser", ParserActor, pa.schema([("text", pa.string())]), 20_000, 2000, memory_gib=0.5, holds_model=False
)
_MEMBERSHIPS = pa.schema([("set", pa.string()), ("title", pa.string())])


def run(args: Namespace) -> None:
    dumps = Dumps.open(args.dumps)
    command = BulkCommand(args, dumps, ["text"])

    def complete(findings: Findings) -> dict[str, Any]:
        generation, scratch = findings.attempt.generation, findings.attempt.scratch
        tree = generation / "categories" / "part-000000.parquet"
        [pages] = findings.tasks.map(_write_tree, [(dumps, args.root and page_name(args.root), tree)])
        members = [shard for own in findings.over(findings.results, _memberships, scratch / "members") for shard in own]
        spans = enumerate(shards.buckets(members))
        items = [(members, i, span, tree, args.layers, args.members, generation / "sets") for i, span in spans]
        sizes = sum(findings.tasks.map(_write_sets, items), Counter[str]())
        findings.run["counts"] |= {"category_pages": pages, **{f"{split}_sets": sizes[split] for split in SPLITS}}
        findings.run["categories"] = tree.parent.relative_to(command.out)
        findings.run["sets"] = {split: (generation / "sets" / split).relative_to(command.out) for split in SPLITS}
        return {"articles": list(islice(rows_in(findings.results), 30))}

    published = command.run(lambda _: Job([PARSER], {}, {"algorithm": ALGORITHM}), complete)
    say(
        "Sets: {train_sets:,} to train, {validation_sets:,} to validate, {test_sets:,} to test.".format(
            **published["counts"]
        )
    )
    for row in islice(rows_in(command.out / published["results"]), 3):
        print(f"\n{printable(row['title'])}: {printable(row['text'], 80)}")
        print(f"  {printable('; '.join(row['categories']))}")
    command.say_where(published)


def _write_tree(dumps: Dumps, root: str | None, file: Place) -> int:
    """Category pages, and the parents that have no page, each with its layer."""
    pages = shards.distinct(dumps.categories(CATEGORY_PAGES.names), "name").to_pylist()
    hidden = {page["name"] for page in pages if page["hidden"]}
    parents = {page["name"]: [one for one in page["parents"] if one not in hidden] for page in pages}
    depths = layers({name: own for name, own in parents.items() if name not in hidden}, root)
    if root and len(depths) == 1:
        raise InputError(f"--root {root}: no category page of the dump names it as a parent")
    unwritten: list[Any] = [{"name": name, "hidden": False} for name in sorted(depths.keys() - parents.keys())]
    rows = [
        {**page, "parents": parents.get(page["name"], []), "layer": depths.get(page["name"])}
        for page in (*pages, *unwritten)
    ]
    shards.to_parquet(pa.Table.from_pylist(rows, CATEGORY_PAGES.append(pa.field("layer", pa.int32()))), file)
    return len(pages)


def _memberships(file: Place, folder: Place) -> list[Shard]:
    table = shards.open_parquet(file).read(["title", "categories"])
    lists = table["categories"].combine_chunks()
    names = lists.flatten().dictionary_encode()
    hashes = pa.array(map(digest, names.dictionary.to_pylist()), pa.binary(16)).take(names.indices)
    rows = {"set": lists.flatten(), "title": table["title"].take(pc.list_parent_indices(lists)), "hash": hashes}
    return shards.write(shards.slotted(pa.table(rows), "hash").drop_columns("hash"), folder, file.name.split(".")[0])


def _write_sets(
    members: Sequence[Shard], index: int, span: Range, tree: Place, chosen: range | None, sizes: range, folder: Place
) -> Counter[str]:
    """A set holds a category's own articles, and none of its subcategories."""
    grouped = shards.read(members, span, _MEMBERSHIPS).sort_by("title").group_by("set", use_threads=False)
    sets = grouped.aggregate([("title", "distinct")]).sort_by("set")
    size = pc.list_value_length(sets["title_distinct"])
    sets = sets.filter(pc.and_(pc.greater_equal(size, sizes.start), pc.less(size, sizes.stop)))
    if chosen:
        layer = shards.look_up(sets["set"], shards.open_parquet(tree).read(["name", "layer"]), "name")["layer"]
        sets = sets.filter(pc.and_(pc.greater_equal(layer, chosen.start), pc.less(layer, chosen.stop)))
    table = pa.table({"set": sets["set"], "titles": sets["title_distinct"], "category": sets["set"]})
    splits = pa.array(map(split_of, sets["set"].to_pylist()), pa.string())
    for split in SPLITS:
        shards.to_parquet(table.filter(pc.equal(splits, split)), folder / split / f"part-{index:06}.parquet")
    return Counter(splits.to_pylist())
