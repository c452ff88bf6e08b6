"""An ingested corpus's category tree, and the paper's three sets of categories."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sortal.errors import InputError
from sortal.hashing import digest
from sortal.storage import StoragePath
from sortal.taxonomy.tree import SPLITS, layers, split_of
from sortal.wikipedia.site import page_name

from ..bulk import shards
from ..bulk.parts import write_part
from ..bulk.shards import Bucket, Shard
from ..bulk.tasks import Runner
from ..inputs.dumps import CATEGORY_PAGES, Dumps

_TREE = CATEGORY_PAGES.append(pa.field("layer", pa.int32()))
_MEMBERSHIPS = pa.schema([("set", pa.string()), ("title", pa.string())])


def write_tree(dumps: Dumps, root: str | None, folder: StoragePath) -> int:
    """Write the category pages, and the parents that have no page, each with its layer. Returns how many pages."""
    pages = dumps.read_category_pages(CATEGORY_PAGES.names).to_pylist()
    hidden = {page["name"] for page in pages if page["hidden"]}
    parents = {page["name"]: [parent for parent in page["parents"] if parent not in hidden] for page in pages}
    if root:  # its first letter stays small only on a wiki that has such a category
        as_written = page_name(root, capitalize=False)
        root = as_written if any(as_written in above for above in parents.values()) else page_name(root)
    depths = layers({name: above for name, above in parents.items() if name not in hidden}, root)
    if root and len(depths) == 1:
        raise InputError(f"--root {root}: no category page of the dump names it as a parent")
    unwritten: list[Any] = [{"name": name, "hidden": False} for name in sorted(depths.keys() - parents.keys())]
    rows = [
        {**page, "parents": parents.get(page["name"], []), "layer": depths.get(page["name"])}
        for page in (*pages, *unwritten)
    ]
    write_part(pa.Table.from_pylist(rows, _TREE), folder)
    return len(pages)


@dataclass(frozen=True)
class SetWriter:
    """Writes a set for each chosen category. It holds the category's own articles, and none of its subcategories'."""

    tree: StoragePath
    sizes: range
    layers: range | None
    folder: StoragePath  # gets a folder for each split

    def write(self, runner: Runner, articles: StoragePath, scratch: StoragePath) -> Counter[str]:
        """Returns how many sets each split has."""
        written = runner.map(_write_memberships, [(file, scratch) for file in articles.files()])
        memberships = [shard for of_file in written for shard in of_file]
        calls = [(memberships, index, bucket) for index, bucket in enumerate(shards.buckets(memberships))]
        return sum(runner.map(self._write_bucket, calls), Counter[str]())

    def _write_bucket(self, memberships: Sequence[Shard], index: int, bucket: Bucket) -> Counter[str]:
        grouped = shards.read(memberships, bucket, _MEMBERSHIPS).sort_by("title").group_by("set", use_threads=False)
        sets = grouped.aggregate([("title", "distinct")]).sort_by("set")
        sets = sets.filter(_is_in(pc.list_value_length(sets["title_distinct"]), self.sizes))
        if self.layers:
            tree = pa.concat_tables(file.open_parquet().read(["name", "layer"]) for file in self.tree.files())
            sets = sets.filter(_is_in(shards.look_up(sets["set"], tree, "name")["layer"], self.layers))
        table = pa.table({"set": sets["set"], "titles": sets["title_distinct"], "category": sets["set"]})
        splits = pa.array(map(split_of, sets["set"].to_pylist()), pa.string())
        for split in SPLITS:
            write_part(table.filter(pc.equal(splits, split)), self.folder / split, index)
        return Counter(splits.to_pylist())


def _write_memberships(file: StoragePath, folder: StoragePath) -> list[Shard]:
    """Write a row for each category of each article in a file, slotted by category."""
    articles = file.open_parquet().read(["title", "categories"])
    lists = articles["categories"].combine_chunks()
    names = lists.flatten().dictionary_encode()
    hashes = pa.array(map(digest, names.dictionary.to_pylist()), pa.binary(16)).take(names.indices)
    rows = pa.table({"set": lists.flatten(), "title": articles["title"].take(pc.list_parent_indices(lists))})
    return shards.write(shards.slotted(rows, hashes), folder, file.name.split(".")[0])


def _is_in(numbers: pa.ChunkedArray, allowed: range) -> pa.ChunkedArray:
    return pc.and_(pc.greater_equal(numbers, allowed.start), pc.less(numbers, allowed.stop))
