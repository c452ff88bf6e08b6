"""From staged rows and their computed keys to a generation: the cache, then results and rejects in input order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import RunError
from ...storage import Place
from . import shards
from .shards import Range, Shard
from .source import ROW_BITS, short_names
from .staging import Staged
from .worker import KEYED, Stage


@dataclass(frozen=True)
class Publisher:
    staged: Staged
    stage: Stage  # the last
    finish: Callable[[pa.Table, pa.Table], pa.Table]  # from the stage's output and the shown columns, what is published
    done: Sequence[Shard]
    failed: Sequence[Shard]
    fresh: Sequence[Shard]  # what this attempt computed
    scratch: Place
    generation: Place

    @property
    def _row(self) -> pa.Schema:
        source = self.staged.source
        return pa.schema([source.schema.field(name) for name in ("order", "id", "kept", *source.shown)])

    @property
    def _output(self) -> pa.Schema:
        return pa.schema([field for field in self.stage.stored if field.name not in KEYED.names])

    def within(self, span: Range) -> Publisher:
        """With only the chunks that a task on this range reads, since there may be very many."""
        return replace(self, done=shards.touching(self.done, span), fresh=shards.touching(self.fresh, span))

    def join(self, span: Range) -> tuple[list[Shard], Counter[str]]:
        """Give each row of a bucket its result, and keep the results that are still wanted as the next cache."""
        rows = shards.read(self.staged.shards, span, pa.schema([*self._row, KEYED[1], ("reason", pa.string())]))
        wanted = rows["key"].filter(rows["reason"].is_null()).combine_chunks()
        done = shards.read(self.done, span, self.stage.stored)
        cache = shards.distinct(done.filter(pc.is_in(done["key"], value_set=wanted)))
        shards.write(cache, self.generation / "cache", span[0])
        failed = shards.read(self.failed, span, pa.schema([KEYED[1], ("reason", pa.string())]))
        results = shards.look_up(rows["key"], cache)
        reason = pc.coalesce(rows["reason"], results["reason"], shards.look_up(rows["key"], failed)["reason"])
        if pc.any(pc.and_(reason.is_null(), results["key"].is_null())).as_py():
            raise RunError("some rows have neither a result nor a reject: run the command again")
        joined = {
            "slot": rows["order"],
            **{name: rows[name] for name in self._row.names},
            **{name: results[name] for name in self._output.names},
            "reason": reason,
        }
        fresh = shards.read(self.fresh, span, KEYED)["key"].combine_chunks()
        computed = cache.select(["key"]).filter(pc.and_(pc.is_in(cache["key"], fresh), cache["reason"].is_null()))
        return shards.write(pa.table(joined), self.scratch / "joined", span[0]), Counter(computed=len(computed))

    def spans(self) -> list[Range]:
        cuts = [0, *sorted(set(self.staged.cuts))[1:]]
        return list(zip(cuts, [*cuts[1:], 2**63 - 1]))

    def write(self, joined: Sequence[Shard], index: int, span: Range) -> Counter[str]:
        source = self.staged.source
        rows = shards.read(joined, span, pa.schema([*self._row, *self._output])).sort_by("order")
        good, bad = rows.filter(rows["reason"].is_null()), rows.filter(rows["reason"].is_valid())
        finished = self.finish(good.select(self._output.names).drop_columns("reason"), good.select(list(source.shown)))
        results = {
            source.id_name: good["id"],
            **{name: finished[name] for name in finished.column_names},
            **{name: good[name] for name in source.shown},
            **{name: pc.list_element(good["kept"], i) for i, name in enumerate(source.keep)},
        }
        order = bad["order"].to_numpy()
        files = pa.array(short_names(source.files)).take(np.asarray(order >> ROW_BITS))
        rejects = {source.id_name: bad["id"], "file": files, "row": order % 2**ROW_BITS, "reason": bad["reason"]}
        for part, table in (("results", pa.table(results)), ("rejects", pa.table(rejects))):
            if len(table) or index == 0:
                shards.to_parquet(table, self.generation / part / f"part-{index:06}.parquet")
        return Counter(results=len(good), rejected=len(bad))
