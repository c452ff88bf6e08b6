"""From staged rows and their computed keys to the next cache, and to results and rejects in input order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sortal.errors import RunError
from sortal.storage import StoragePath

from . import shards
from .parts import write_part
from .shards import Bucket, Shard
from .source import ROW_BITS, short_names
from .staging import Staged
from .tasks import Runner
from .worker import KEYED, Stage

# Gives the columns that are published, from the last stage's output and the source's shown columns.
Presenter = Callable[[pa.Table, pa.Table], pa.Table]

_KEY_AND_REASON = pa.schema([KEYED.field("key"), ("reason", pa.string())])


def as_computed(outputs: pa.Table, shown: pa.Table) -> pa.Table:
    return outputs


@dataclass(frozen=True)
class Computed:
    """Where the results of all keys lie."""

    stage: Stage  # the last
    done: Sequence[Shard]
    failed: Sequence[Shard]
    fresh: Sequence[Shard]  # what this attempt computed


class Written(NamedTuple):
    results: int
    rejected: int
    computed: int


@dataclass(frozen=True)
class Publisher:
    """Joins results to rows, one bucket of keys at a time, and then writes them, one range of orders at a time."""

    staged: Staged
    computed: Computed
    present: Presenter
    scratch: StoragePath
    cache: StoragePath
    target: StoragePath  # gets `results` and `rejects`

    def write(self, runner: Runner) -> Written:
        buckets = shards.buckets(self.staged.shards)
        joins = runner.map(Publisher._join, [(self._within(bucket), bucket) for bucket in buckets])
        joined = [shard for written, _ in joins for shard in written]
        cuts = [0, *sorted(set(self.staged.cuts))[1:]]
        orders = map(Bucket, cuts, [*cuts[1:], 2**63 - 1])
        write_range = self._within(Bucket(0, 0))._write_range
        sizes = runner.map(write_range, [(joined, index, bucket) for index, bucket in enumerate(orders)])
        results, rejected = map(sum, zip(*sizes))
        return Written(results, rejected, computed=sum(count for _, count in joins))

    @property
    def _row_columns(self) -> pa.Schema:
        source = self.staged.source
        return pa.schema([source.schema.field(name) for name in ("order", "id", "kept", *source.shown)])

    @property
    def _output_columns(self) -> pa.Schema:
        return pa.schema([field for field in self.computed.stage.stored if field.name not in KEYED.names])

    def _within(self, bucket: Bucket) -> Publisher:
        """Keep only the chunks that a task on this bucket reads, since there may be very many."""
        done, fresh = shards.touching(self.computed.done, bucket), shards.touching(self.computed.fresh, bucket)
        return replace(self, computed=replace(self.computed, done=done, fresh=fresh))

    def _join(self, bucket: Bucket) -> tuple[list[Shard], int]:
        """Give each row its result, and cache those still wanted. Returns the rows, and how many results are fresh."""
        rows = shards.read(self.staged.shards, bucket, pa.schema([*self._row_columns, *_KEY_AND_REASON]))
        wanted = rows["key"].filter(rows["reason"].is_null()).combine_chunks()
        done = shards.read(self.computed.done, bucket, self.computed.stage.stored)
        cache = shards.distinct(done.filter(pc.is_in(done["key"], value_set=wanted)))
        shards.write(cache, self.cache, bucket.start)
        results = shards.look_up(rows["key"], cache)
        failures = shards.look_up(rows["key"], shards.read(self.computed.failed, bucket, _KEY_AND_REASON))
        reasons = pc.coalesce(rows["reason"], results["reason"], failures["reason"])
        if pc.any(pc.and_(reasons.is_null(), results["key"].is_null())).as_py():
            raise RunError("some rows have neither a result nor a reject: run the command again")
        joined = {
            "slot": rows["order"],
            **{name: rows[name] for name in self._row_columns.names},
            **{name: results[name] for name in self._output_columns.names},
            "reason": reasons,
        }
        fresh_keys = shards.read(self.computed.fresh, bucket, KEYED)["key"].combine_chunks()
        is_fresh = pc.and_(pc.is_in(cache["key"], fresh_keys), cache["reason"].is_null())
        return shards.write(pa.table(joined), self.scratch / "joined", bucket.start), pc.sum(is_fresh).as_py() or 0

    def _write_range(self, joined: Sequence[Shard], index: int, orders: Bucket) -> tuple[int, int]:
        """Write one part of the results and one of the rejects. Returns their sizes."""
        source = self.staged.source
        rows = shards.read(joined, orders, pa.schema([*self._row_columns, *self._output_columns])).sort_by("order")
        good, bad = rows.filter(rows["reason"].is_null()), rows.filter(rows["reason"].is_valid())
        outputs = good.select(self._output_columns.names).drop_columns("reason")
        presented = self.present(outputs, good.select(list(source.shown)))
        results = {
            source.id_name: good["id"],
            **{name: presented[name] for name in presented.column_names},
            **{name: good[name] for name in source.shown},
            **{name: pc.list_element(good["kept"], place) for place, name in enumerate(source.keep)},
        }
        order = bad["order"].to_numpy()
        files = pa.array(short_names(source.files)).take(np.asarray(order >> ROW_BITS))
        rejects = {source.id_name: bad["id"], "file": files, "row": order % 2**ROW_BITS, "reason": bad["reason"]}
        for name, table in (("results", pa.table(results)), ("rejects", pa.table(rejects))):
            if len(table) or index == 0:
                write_part(table, self.target / name, index)
        return len(good), len(bad)
