"""Naming sets on the bulk path, for `suggest` and `discover`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sortal.actors.generator import GeneratorActor
from sortal.actors.reranker import RerankerActor
from sortal.models.references import ModelReference
from sortal.naming.methods import Naming
from sortal.schemas import CANDIDATES, PUBLISHED_SUGGESTION, SUGGESTIONS
from sortal.storage import StoragePath
from sortal.taxonomy.likeness import LikenessIndex, NamedTitles
from sortal.taxonomy.names import name_key

from ..bulk.worker import Answer, Stage
from ..inputs.known import KnownNames
from ..runs.life_cycle import Job

ALGORITHM = 3  # raised whenever the same set, models and settings would give other names
_BEST_NAME = Answer("suggestions", lambda suggestions: suggestions[0]["name"])


def naming_stages(naming: Naming) -> list[Stage]:
    method, compute = naming.method, naming.compute
    return [
        Stage("generator", partial(GeneratorActor, naming), CANDIDATES, method.generator_workload(compute)),
        Stage(
            "reranker", partial(RerankerActor, naming), SUGGESTIONS, method.ranker_workload(compute), answer=_BEST_NAME
        ),
    ]


def with_shared_models(job: Job, naming: Naming) -> Naming:
    """Make the models readable on every node, the generator's base among them."""
    if naming.card.base:
        job.share(ModelReference.on_hub(naming.card.base))
    language_model = job.share(naming.language_model) if naming.language_model else None
    return replace(naming, generator=job.share(naming.generator), language_model=language_model)


def write_known_keys(known: KnownNames, file: StoragePath) -> StoragePath:
    file.write_parquet(pa.table({"key": pa.array(sorted(set(map(name_key, known.names()))), pa.string())}))
    return file


@dataclass(frozen=True)
class BestSuggestions:
    """Presents the first `top` suggestions that were not declined for a set, each marked with whether it exists."""

    top: int
    known_keys: StoragePath | None
    declined: Sequence[NamedTitles]

    def __call__(self, outputs: pa.Table, sets: pa.Table) -> pa.Table:
        lists = outputs["suggestions"].combine_chunks()
        if self.declined:
            refused = LikenessIndex(self.declined)
            kept = [
                [suggestion for suggestion in suggestions if not refused.has_pair(suggestion["name"], titles)]
                for suggestions, titles in zip(lists.to_pylist(), sets["titles"].to_pylist())
            ]
            lists = pa.array(kept, lists.type)
        lists = pc.list_slice(lists, 0, self.top)
        flat = lists.flatten()
        exists = pa.nulls(len(flat), pa.bool_())
        if self.known_keys:
            keys = pa.array(map(name_key, flat.field("name").to_pylist()), pa.string())
            exists = pc.is_in(keys, value_set=self.known_keys.open_parquet().read()["key"].combine_chunks())
        columns = [exists if field.name == "exists" else flat.field(field.name) for field in PUBLISHED_SUGGESTION]
        marked = pa.StructArray.from_arrays(columns, fields=list(PUBLISHED_SUGGESTION))
        return pa.table({"suggestions": pa.ListArray.from_arrays(lists.offsets, marked)})
