"""Finding the themes that no aspect caught, in the sample that a run of `tag` keeps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import yaml

from sortal.aspects.definitions import Aspect
from sortal.discovery.themes import TaggedReview, Theme, find_themes
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference
from sortal.schemas import NAMES
from sortal.storage import StoragePath

from ..bulk.parts import rows_in
from ..console import printable

ALGORITHM = 2  # raised whenever the same sample and model would give other themes
THEMES = pa.schema(
    {"name": pa.string(), "description": pa.string(), "size": pa.int64(), "examples": NAMES, "new": pa.bool_()}
)


@dataclass(frozen=True)
class PublishedTheme:
    """A row of `THEMES`."""

    name: str
    description: str  # its words
    size: int  # reviews, estimated from the sample
    examples: list[str]
    new: bool

    @staticmethod
    def of(theme: Theme, reviews: int, earlier: Sequence[PublishedTheme]) -> PublishedTheme:
        """Describe a theme. It is new unless an earlier one has its name, or over half of its words."""
        words = {theme.name, *theme.words}
        was_found = any(
            other.name == theme.name or 2 * len(words & set(other.description.split(", "))) > len(words)
            for other in earlier
        )
        size = round(theme.share * reviews)
        return PublishedTheme(theme.name, ", ".join(theme.words), size, theme.passages[:5], not was_found)

    @property
    def yaml(self) -> str:
        """Its entry for the aspects file. What is not for the tagger goes in comments."""
        entry = yaml.safe_dump(
            [{"name": self.name, "description": self.description}], allow_unicode=True, sort_keys=False
        )
        quotes = (f"  {printable(example, 110)}" for example in self.examples[:3])
        comments = (f"  # {note}" for note in (f"about {self.size:,} reviews, such as:", *quotes))
        return "".join(f"  {line}\n" for line in (*entry.splitlines(), *comments))


def themes_in_sample(
    sample: StoragePath,
    aspects: list[Aspect],
    declined: list[str],
    model: ModelReference,
    compute: Compute,
    threads: int,
) -> list[Theme]:
    return find_themes(read_sample(sample), aspects, Encoder(model, compute, threads), declined)


def read_sample(sample: StoragePath) -> list[TaggedReview]:
    """Read the reviews that a run of `tag` kept. In a run of format 1 they have no weights, and count alike."""
    return [
        TaggedReview(row["text"], row["evidence"], row.get("weight", 1), row.get("is_frequent", False))
        for row in rows_in(sample)
    ]
