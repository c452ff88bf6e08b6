"""A theme's size counts the input's rows, however often a text is repeated."""

import pyarrow as pa
import pytest
from support import STORED, write_jsonl
from support.bulk import InProcess

from sortal.aspects.definitions import Aspect
from sortal.discovery import theme_sample
from sortal.jobs.bulk import shards
from sortal.jobs.bulk.staging import stage
from sortal.jobs.bulk.worker import KEYED, Stage
from sortal.jobs.inputs.reviews import Reviews
from sortal.jobs.steps import review_samples, tagging
from sortal.jobs.steps.themes import read_sample
from sortal.models.compute import Resources, Workload
from sortal.schemas import TEXT, tags_schema
from sortal.storage import StoragePath


def staged_from(texts, tmp_path):
    reviews = Reviews.open(str(write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])))
    return stage(reviews, InProcess(), StoragePath.at(tmp_path / "work"))


def untagged_sample_of(texts, tmp_path):
    """Draw the sample that `discover --reviews` reads."""
    folder = StoragePath.at(tmp_path / "sample")
    review_samples.write_weighted_sample(InProcess(), staged_from(texts, tmp_path), folder)
    return read_sample(folder)


def sample_of(texts, tmp_path):
    """Draw the sample of a run in which no aspect was found, and "refused" was rejected."""
    folder, runner, schema = StoragePath.at(tmp_path), InProcess(), tags_schema(["price"])
    staged, scorer = staged_from(texts, tmp_path), Stage("scorer", dict, schema, Workload(Resources(1), 1, 1))
    rows = shards.distinct(staged.readable(shards.Bucket(), pa.schema([*KEYED, *TEXT]))).to_pylist()
    tags = [row | {"evidence": [], "reason": "no" if row["text"] == "refused" else None} for row in rows]
    shards.write(pa.Table.from_pylist(tags, scorer.stored), folder / "cache", 0)
    tagging.write_sample(runner, staged, folder / "cache", scorer, [Aspect("price")], folder / "sample.parquet")
    return read_sample(folder / "sample.parquet")


def size_of(word, reviews, results):
    sample = theme_sample.ThemeSample(reviews)
    return round(results * sample.share_with(passage for passage in sample.passages if word in passage))


@pytest.mark.parametrize("most_frequent", [1, 500])
def test_sizes_are_exact_when_every_review_is_sampled(tmp_path, monkeypatch, most_frequent):
    monkeypatch.setattr(tagging, "_FREQUENT_REVIEWS", most_frequent)
    texts = [f"Sauna {index} was cold" for index in range(8)] + ["Nothing"] * 200 + ["Slow lift"] * 7 + ["Tiny lift"]
    reviews = sample_of([*texts, *["refused"] * 9, ""], tmp_path)
    assert [size_of(word, reviews, len(texts)) for word in ("Sauna", "lift", "Nothing")] == [8, 8, 200]


@pytest.mark.parametrize("texts", [["Slow lift"] * 3, ["Slow lift", "Old lift", "New lift"]])
@pytest.mark.parametrize("draw", [sample_of, untagged_sample_of])
def test_all_reviews_or_none_may_be_repeats(tmp_path, texts, draw):
    assert size_of("lift", draw(texts, tmp_path), 3) == 3


@pytest.mark.parametrize("draw", [sample_of, untagged_sample_of])
def test_much_repeated_reviews_do_not_skew_a_partial_sample(tmp_path, monkeypatch, draw):
    monkeypatch.setattr(review_samples, "_WEIGHTED", 600)
    monkeypatch.setattr(shards, "BUCKET_BYTES", 60_000)
    monkeypatch.setattr(tagging, "_SAMPLED_REVIEWS", 150)
    monkeypatch.setattr(theme_sample, "MOST_PASSAGES", 100)
    texts = [f"{thing} {index} was cold" for thing in ("Sauna", "Soup") for index in range(400)]
    texts += ["Nothing"] * 2000 + ["Slow lift"] * 300
    reviews = draw(texts, tmp_path)
    assert len(reviews) < 200
    sizes = [size_of(word, reviews, len(texts)) for word in ("Nothing", "lift", "cold")]
    assert sizes == pytest.approx([2000, 300, 800], rel=0 if draw is sample_of else 0.2)
    assert size_of("Sauna", reviews, len(texts)) == pytest.approx(400, rel=0.3)


def test_reviews_in_a_sample_of_format_1_count_alike():
    [file] = (STORED / "format-1" / "tags").rglob("sample.parquet")
    assert {(review.weight, review.is_frequent) for review in read_sample(StoragePath.at(file))} == {(1, False)}
