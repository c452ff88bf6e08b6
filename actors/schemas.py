"""The Arrow columns that actors read and write."""

import pyarrow as pa

NAMES = pa.list_(pa.string())
ENTITY = pa.struct([("title", pa.string()), ("text", pa.string()), ("categories", NAMES)])
MEMBERS = pa.schema([("members", pa.list_(ENTITY))])
