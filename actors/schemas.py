"""The Arrow columns that actors read and write."""

import pyarrow as pa

NAMES = pa.list_(pa.string())
ENTITY = pa.struct([("title", pa.string()), ("text", pa.string()), ("categories", NAMES)])
MEMBERS = pa.schema([("members", pa.list_(ENTITY))])

_CANDIDATE = pa.struct([("name", pa.string()), ("log_probability", pa.float64()), ("tokens", pa.int32())])
CANDIDATES = pa.schema([("candidates", pa.list_(_CANDIDATE))])

SUGGESTION = pa.struct([("name", pa.string()), ("score", pa.float64()), ("evidence", NAMES), ("misfits", NAMES)])
PUBLISHED_SUGGESTION = pa.struct([*list(SUGGESTION)[:2], ("exists", pa.bool_()), *list(SUGGESTION)[2:]])
SUGGESTIONS = pa.schema([("suggestions", pa.list_(SUGGESTION)), ("reason", pa.string())])

REVIEWS = pa.schema([("text", pa.string())])
LEADS = pa.schema([("lead", pa.string()), ("namespaces", NAMES)])


def extended(batch: pa.Table, results: pa.Table) -> pa.Table:
    """The batch with the results' columns, so that a pipeline's own columns pass through."""
    return pa.table({name: table[name] for table in (batch, results) for name in table.column_names})
