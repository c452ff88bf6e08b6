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

# Gives the columns that are published, from the last stage's output, and the rows' ids and shown columns.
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
    outdated: Sequence[Shard] = ()  # the published cache, if it is of other models or settings


class Written(NamedTuple):
    results: int
    rejected: int
    computed: int
    changed: int  # rows that are as they were, and have another answer


class _Joined(NamedTuple):
    shards: list[Shard]
    computed: int
    changed: int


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
        joined = [shard for join in joins for shard in join.shards]
        cuts = [0, *sorted(set(self.staged.cuts))[1:]]
        orders = map(Bucket, cuts, [*cuts[1:], 2**63 - 1])
        write_range = self._within(Bucket(0, 0))._write_range
        sizes = runner.map(write_range, [(joined, index, bucket) for index, bucket in enumerate(orders)])
        results, rejected = map(sum, zip(*sizes))
        return Written(results, rejected, sum(join.computed for join in joins), sum(join.changed for join in joins))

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

    def _join(self, bucket: Bucket) -> _Joined:
        """Give each row its result, and cache those still wanted."""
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
        written = shards.write(pa.table(joined), self.scratch / "joined", bucket.start)
        return _Joined(written, pc.sum(is_fresh).as_py() or 0, self._count_changed(results, bucket))

    def _count_changed(self, results: pa.Table, bucket: Bucket) -> int:
        """Count the rows whose key had another answer in the outdated cache."""
        stage = self.computed.stage
        if not (stage.answer and self.computed.outdated):
            return 0
        column, answer_of = stage.answer
        outdated = shards.read(self.computed.outdated, bucket, pa.schema(map(stage.stored.field, ("key", column))))
        before = shards.look_up(results["key"], outdated)
        was_there = pc.and_(before["key"].is_valid(), results["key"].is_valid())
        old_values, new_values = (table[column].filter(was_there).to_pylist() for table in (before, results))
        return sum((old and answer_of(old)) != (new and answer_of(new)) for old, new in zip(old_values, new_values))

    def _write_range(self, joined: Sequence[Shard], index: int, orders: Bucket) -> tuple[int, int]:
        """Write one part of the results and one of the rejects. Returns their sizes."""
        source = self.staged.source
        rows = shards.read(joined, orders, pa.schema([*self._row_columns, *self._output_columns])).sort_by("order")
        good, bad = rows.filter(rows["reason"].is_null()), rows.filter(rows["reason"].is_valid())
        outputs = good.select(self._output_columns.names).drop_columns("reason")
        presented = self.present(outputs, good.select(["id", *source.shown]))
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
