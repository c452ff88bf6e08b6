"""Publishing a run whose results are one small table."""

from typing import Any

import pyarrow as pa

from .bulk.shards import to_parquet
from .bulk.store import Attempt, now
from .report import write_report


def publish_table(attempt: Attempt, results: pa.Table, run: dict[str, Any], page: str = "", **shown: Any) -> None:
    for part, table in (("results", results), ("rejects", pa.table({"reason": pa.array([], pa.string())}))):
        to_parquet(table, attempt.generation / part / "part-000000.parquet")
    run = {**run, "finished": now()}
    write_report(attempt.generation, run, page, **shown)
    attempt.publish(run)
