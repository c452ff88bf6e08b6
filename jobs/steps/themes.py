"""Finding themes in a stored sample of reviews, and what a run publishes of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import yaml

from sortal.aspects.default.packaged import FOLDER, OpinionEncoder, packaged_name
from sortal.aspects.definitions import Aspect
from sortal.aspects.scorer import review_fault
from sortal.discovery.theme_sample import SampledReview, ThemeSample
from sortal.discovery.themes import Theme, ThemeFinder
from sortal.language.cleaning import clean
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference
from sortal.schemas import NAMES
from sortal.storage import StoragePath

from ..bulk.parts import rows_in
from ..console import printable

ALGORITHM = 3  # raised whenever the same sample and model would give other themes
THEMES = pa.schema(
    {
        "name": pa.string(),
        "description": pa.string(),
        "size": pa.int64(),
        "examples": NAMES,
        "new": pa.bool_(),
        "words": NAMES,
    }
)
_TELLING_QUOTE = 40  # characters; the most typical passages are often as short as "Great staff."
CATCH_ALL = Aspect("general", "Overall opinion, background or anything else", catch_all=True)  # of a first list


@dataclass(frozen=True)
class ThemeSearch:
    """Where themes are sought."""

    sample: StoragePath
    reviews: int  # that the sample stands for
    model: ModelReference
    aspects: Sequence[Aspect] = ()  # that the reviews were tagged with
    languages: Sequence[str] = ()  # that the model knows; empty for any


class FoundThemes(NamedTuple):
    themes: list[Theme]
    sampled: int  # reviews that the model read
    readable_share: float  # of all reviews
    first_fault: str | None  # why a review was not readable


@dataclass(frozen=True)
class PublishedTheme:
    """A row of `THEMES`."""

    name: str
    description: str
    size: int  # reviews, estimated from the sample
    examples: list[str]
    new: bool
    words: list[str] = field(default_factory=list)  # before algorithm 3, the description listed them

    @staticmethod
    def of(theme: Theme, reviews: float, earlier: Sequence[PublishedTheme]) -> PublishedTheme:
        """Describe a theme. It is new unless an earlier one has its name, or over half of its words."""
        words = theme.words[:8]
        known_by = {theme.name, *words}
        was_found = any(
            other.name == theme.name
            or 2 * len(known_by.intersection(other.words or other.description.split(", "))) > len(known_by)
            for other in earlier
        )
        size = round(theme.share * reviews)
        examples = sorted(theme.passages[:20], key=lambda passage: len(passage) < _TELLING_QUOTE)[:5]
        return PublishedTheme(theme.name, theme.description, size, examples, not was_found, words)

    @property
    def yaml(self) -> str:
        """Its entry for the aspects file. What is not for the tagger goes in comments."""
        quotes = (f"  {printable(example, 110)}" for example in self.examples[:3])
        comments = (f"    # {note}\n" for note in (f"about {self.size:,} reviews, such as:", *quotes))
        return "".join([yaml_entry(Aspect(self.name, self.description)), *comments])


def yaml_entry(aspect: Aspect) -> str:
    """Write an aspect as an item of the list under `aspects:`."""
    given = {name: value for name, value in vars(aspect).items() if value}
    entry = yaml.safe_dump([given], allow_unicode=True, sort_keys=False, width=math.inf)
    return "".join(f"  {line}\n" for line in entry.splitlines())


def aspects_file(themes: Sequence[PublishedTheme], tagged_with: Sequence[Aspect]) -> str:
    """Write themes as a file for `--aspects`. A first list gets a catch-all, and no list is left empty."""
    if not themes:
        entries = ["  # No theme stands out, so these are the aspects as they were.\n", *map(yaml_entry, tagged_with)]
    else:
        entries = [*(theme.yaml for theme in themes), *([] if tagged_with else [yaml_entry(CATCH_ALL)])]
    return "".join(["aspects:\n", *entries])


def themes_in_sample(search: ThemeSearch, declined: Sequence[str], compute: Compute, threads: int) -> FoundThemes:
    """Find the themes of the sampled reviews that the model can read."""
    reviews = read_sample(search.sample)
    faults = [review_fault(clean(review.text), search.languages) for review in reviews]
    readable = [review for review, fault in zip(reviews, faults) if not fault]
    readable_share = sum(review.weight for review in readable) / (sum(review.weight for review in reviews) or 1)
    sample, start = ThemeSample(readable), OpinionEncoder.read(FOLDER / packaged_name(search.model))
    finder = ThemeFinder(sample, start, Encoder(search.model, compute, threads, adapter=start.adapter))
    themes = finder.find(search.aspects or [CATCH_ALL], sample.caught, declined)
    return FoundThemes(themes, sample.review_count, readable_share, next(filter(None, faults), None))


def read_sample(sample: StoragePath) -> list[SampledReview]:
    """Read sampled reviews. Only those of `tag` have evidence, and in a run of format 1 they all count alike."""
    return [
        SampledReview(row["text"], row.get("evidence", ()), row.get("weight", 1), row.get("is_frequent", False))
        for row in rows_in(sample)
    ]
