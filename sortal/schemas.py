"""The Arrow columns that actors read and write."""

from collections.abc import Sequence

import pyarrow as pa

NAMES = pa.list_(pa.string())
ENTITY = pa.struct([("title", pa.string()), ("text", pa.string()), ("categories", NAMES)])
MEMBERS = pa.schema([("members", pa.list_(ENTITY))])

_CANDIDATE = pa.struct([("name", pa.string()), ("log_probability", pa.float64()), ("tokens", pa.int32())])
CANDIDATES = pa.schema([("candidates", pa.list_(_CANDIDATE))])

SUGGESTION = pa.struct([("name", pa.string()), ("score", pa.float64()), ("evidence", NAMES), ("misfits", NAMES)])
PUBLISHED_SUGGESTION = pa.struct([*list(SUGGESTION)[:2], ("exists", pa.bool_()), *list(SUGGESTION)[2:]])
SUGGESTIONS = pa.schema([("suggestions", pa.list_(SUGGESTION)), ("reason", pa.string())])

ITEM = pa.struct([("id", pa.string()), *ENTITY])
_REASONS_FOR = pa.struct([("words", NAMES), ("members", NAMES)])
_REASONS_AGAINST = pa.struct([("missing_words", NAMES), ("members", NAMES)])
PLACEMENTS = pa.schema(
    (column, pa.list_(pa.struct([("name", pa.string()), ("score", pa.float64()), ("evidence", evidence)])))
    for column, evidence in (("suggestions", _REASONS_FOR), ("doubtful", _REASONS_AGAINST))
)
# With the sum of the neighbours' squared cosines, by which a refresh tells whether a new category is near enough.
MEASURED_PLACEMENTS = PLACEMENTS.append(pa.field("crowding", pa.float32()))

TEXT = pa.schema([("text", pa.string())])
LEADS = pa.schema([("lead", pa.string()), ("namespaces", NAMES)])


def tags_schema(aspect_names: Sequence[str]) -> pa.Schema:
    return pa.schema(
        [
            ("labels", NAMES),
            ("top", pa.string()),
            ("scores", pa.struct([(name, pa.float64()) for name in aspect_names])),
            ("evidence", pa.map_(pa.string(), pa.string())),
            ("sentiment", pa.map_(pa.string(), pa.string())),  # by label; null where the tagger has none
            ("reason", pa.string()),  # why the review has no result
        ]
    )


def with_columns(batch: pa.Table, columns: pa.Table) -> pa.Table:
    """Add columns to a batch, in place of any with the same names."""
    return pa.table({name: table[name] for table in (batch, columns) for name in table.column_names})
