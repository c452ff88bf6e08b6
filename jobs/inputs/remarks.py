"""What tasks remark on as they read tables, carried to the driver and said there."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sortal.tables import Remarks

from ..bulk import shards
from ..bulk.shards import Bucket, Shard
from ..bulk.source import Gathered
from ..console import say


class Remarked(NamedTuple):
    """What one task gathered, and what it has to say."""

    gathered: Gathered
    remarks: Remarks


def say_remarks(parts: Sequence[Remarks]) -> None:
    """Say each kind of remark once, with its count over all parts."""
    for message in Remarks.join(parts).messages():
        say(message)


def join_and_say(parts: Sequence[Remarked]) -> Gathered:
    """Join what the tasks gathered, and say their remarks."""
    say_remarks([part.remarks for part in parts])
    return Gathered.join([part.gathered for part in parts])


def count_repeats(gathered: Sequence[Shard], bucket: Bucket, by: pa.Field, label: str, what: str) -> Remarks:
    """Count a bucket's rows that repeat another's value `by`, and name one of them by its text column `label`."""
    rows = shards.read(gathered, bucket, pa.schema({by.name: by.type, label: pa.string()}))
    counts, remarks = pc.value_counts(rows[by.name]), Remarks()
    if len(counts) < len(rows):
        repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
        example = shards.look_up(repeated[:1], rows, by.name)[label][0].as_py()
        remarks.add(what, repr(example[:80]), len(rows) - len(counts))
    return remarks
