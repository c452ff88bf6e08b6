"""Keeping a folder's membership model up to date with its corpus.

The corpus is read anew whenever it differs. What was learnt is kept, and with it most results, until a fifth of the
entities have changed since it was learnt.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np
import pyarrow as pa

from sortal.documents import Format
from sortal.errors import InputError
from sortal.hashing import fingerprint
from sortal.models.compute import Resources
from sortal.models.loading import use_threads
from sortal.placing.changes import Changes
from sortal.placing.corpus import Corpus
from sortal.placing.duplicates import find_duplicates
from sortal.placing.folder import read_model, sound_arrays, write_model
from sortal.placing.items import Item
from sortal.placing.model import MembershipModel
from sortal.storage import StoragePath

from ..bulk import shards
from ..bulk.parts import rows_in, write_part
from ..bulk.shards import Bucket
from ..bulk.staging import Staged
from ..console import say
from ..inputs.trees import TreeFiles
from ..runs.life_cycle import Job

_MOST_DRIFT = 0.2
_BATCH = 4000
_HISTORY_FILE = "history.json"
_DUPLICATES = pa.schema(
    dict.fromkeys(["name", "duplicates", "reason"], pa.string())
    | dict.fromkeys(["members", "other_members", "shared_members"], pa.int64())
)


@dataclass(frozen=True)
class _History:
    """What a refresh needs to know of the model before it."""

    corpus: str  # a hash of the entities and the tree
    drift: int  # the entities that have changed since the model was fitted
    settled_sizes: list[float]  # see `Changes.between`
    changes: Changes | None  # since the model before; None if this one was fitted afresh


_HISTORY_FORMAT = Format(_History)


@dataclass(frozen=True)
class CurrentModel:
    folder: StoragePath
    corpus: str  # its hash
    is_as_published: bool


def model_resources(corpus: Staged) -> Resources:
    """Ask for the memory that an actor needs to hold the model. Fitting needs three times that."""
    return Resources(memory_gib=1 + corpus.counts.input / 160_000)


def current_model(job: Job, corpus: Staged, tree: TreeFiles, algorithm: int, refit: bool) -> CurrentModel:
    """Find the folder's model, bring it up to date, or fit one."""
    parts = job.runner.map(_sum_of_keys, [(corpus, bucket) for bucket in shards.buckets(corpus.shards)])
    corpus_hash = fingerprint(sum(parts) % 2**64, job.runner.call(_tree_hash, tree))
    previous = job.previous if job.previous and job.previous.settings.algorithm == algorithm and not refit else None
    earlier = job.out / previous.placer if previous and previous.placer else None
    earlier_hash = job.runner.call(_corpus_hash_if_sound, earlier) if earlier else None
    if earlier and earlier_hash == corpus_hash:
        return CurrentModel(earlier, corpus_hash, is_as_published=True)
    if earlier and not earlier_hash:
        say(f"Damaged, and so made again: {earlier}.")
    folder, resources = job.out / "placers" / job.attempt.name, Resources(3 * model_resources(corpus).memory_gib)
    with job.timed("fit"):
        arguments = (corpus, tree, corpus_hash, earlier if earlier_hash else None, folder)
        was_refitted = job.runner.call_with_model(resources, _write_model, *arguments)
    if earlier_hash and was_refitted:
        say("Over a fifth of the corpus has changed since the model was fitted, so it was fitted again.")
    return CurrentModel(folder, corpus_hash, is_as_published=False)


def read_changes(folder: StoragePath) -> Changes | None:
    return _HISTORY_FORMAT.read(folder / _HISTORY_FILE).changes


def _write_model(
    staged: Staged, tree: TreeFiles, corpus_hash: str, earlier: StoragePath | None, folder: StoragePath, threads: int
) -> bool:
    """Write the model of this corpus, with its duplicates and its history. Says whether it was fitted afresh."""
    corpus, sample = Corpus.read(_entities(staged), tree.read())
    model, history = None, _History(corpus_hash, 0, corpus.categories.sizes.tolist(), None)
    if earlier:
        old, old_history = read_model(earlier), _HISTORY_FORMAT.read(earlier / _HISTORY_FILE)
        changes, settled_sizes = Changes.between(old.corpus, corpus, np.array(old_history.settled_sizes))
        if (drift := old_history.drift + changes.entities) <= _MOST_DRIFT * len(corpus.entities):
            model, history = replace(old, corpus=corpus), _History(corpus_hash, drift, settled_sizes.tolist(), changes)
    if model is None:
        use_threads(threads)
        model = MembershipModel.fit(corpus, sample)
    write_model(model, folder)
    write_part(pa.Table.from_pylist(list(map(asdict, find_duplicates(corpus))), _DUPLICATES), folder / "duplicates")
    _HISTORY_FORMAT.write(history, folder / _HISTORY_FILE)
    return history.changes is None


def _entities(corpus: Staged) -> Iterator[list[Item]]:
    for bucket in shards.buckets(corpus.shards):
        for batch in corpus.readable(bucket, corpus.source.payload).to_batches(_BATCH):
            yield batch["item"].to_pylist()


def _sum_of_keys(corpus: Staged, bucket: Bucket) -> int:
    keys = corpus.readable(bucket, pa.schema([corpus.source.schema.field("key")]))["key"]
    return int(shards.hash_halves(keys)[:, 0].sum())


def _tree_hash(files: TreeFiles) -> str:
    tree = files.read()
    return fingerprint(tree.parents, tree.redirects)


def _corpus_hash_if_sound(folder: StoragePath) -> str | None:
    try:
        sound_arrays(folder)
        list(rows_in(folder / "duplicates"))
        return _HISTORY_FORMAT.read(folder / _HISTORY_FILE).corpus
    except (InputError, FileNotFoundError):
        return None
