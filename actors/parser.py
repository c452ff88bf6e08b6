"""The one stage of `ingest`."""

import pyarrow as pa

from sortal.schemas import with_columns
from sortal.wikipedia.plain import plain_text


class ParserActor:
    """Adds `text` to a batch with `lead` and `namespaces`, whose links give no words.

    With no namespaces, the lead is plain text already.
    """

    def __init__(self, threads: int = 0) -> None:
        pass

    def __call__(self, batch: pa.Table) -> pa.Table:
        rows = zip(batch["lead"].to_pylist(), batch["namespaces"].to_pylist())
        texts = [plain_text(lead, frozenset(namespaces)) if namespaces else lead for lead, namespaces in rows]
        return with_columns(batch, pa.table({"text": pa.array(texts, pa.string())}))
