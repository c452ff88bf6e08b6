"""A theme's size counts the input's rows, however often a text is repeated."""

import numpy as np
import pyarrow as pa
import pytest
from support import STORED, write_jsonl
from support.bulk import InProcess

from sortal.aspects.definitions import Aspect
from sortal.discovery import themes
from sortal.jobs.bulk import shards
from sortal.jobs.bulk.staging import stage
from sortal.jobs.bulk.worker import KEYED, Stage
from sortal.jobs.inputs.reviews import Reviews
from sortal.jobs.steps import tagging
from sortal.jobs.steps.themes import read_sample
from sortal.models.compute import Resources, Workload
from sortal.schemas import TEXT, tags_schema
from sortal.storage import StoragePath


def sample_of(texts, tmp_path):
    """Draw the sample of a run in which no aspect was found, and "refused" was rejected."""
    folder, runner, schema = StoragePath.at(tmp_path), InProcess(), tags_schema(["price"])
    reviews = Reviews.open(str(write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])))
    staged, scorer = (
        stage(reviews, runner, folder / "work"),
        Stage("scorer", dict, schema, Workload(Resources(1), 1, 1)),
    )
    rows = shards.distinct(staged.readable(shards.Bucket(), pa.schema([*KEYED, *TEXT]))).to_pylist()
    tags = [row | {"evidence": [], "reason": "no" if row["text"] == "refused" else None} for row in rows]
    shards.write(pa.Table.from_pylist(tags, scorer.stored), folder / "cache", 0)
    tagging.write_sample(runner, staged, folder / "cache", scorer, [Aspect("price")], folder / "sample.parquet")
    return read_sample(folder / "sample.parquet")


def size_of(word, reviews, results):
    sample = themes._Sample(reviews)
    is_member = np.array([word in text for text in sample.texts])
    return round(results * sample.theme(word, is_member, np.zeros(len(is_member))).share)


@pytest.mark.parametrize("most_frequent", [1, 500])
def test_sizes_are_exact_when_every_review_is_sampled(tmp_path, monkeypatch, most_frequent):
    monkeypatch.setattr(tagging, "_FREQUENT_REVIEWS", most_frequent)
    texts = [f"Sauna {index} was cold" for index in range(8)] + ["Nothing"] * 200 + ["Slow lift"] * 7 + ["Tiny lift"]
    reviews = sample_of([*texts, *["refused"] * 9, ""], tmp_path)
    assert [size_of(word, reviews, len(texts)) for word in ("Sauna", "lift", "Nothing")] == [8, 8, 200]


@pytest.mark.parametrize("texts", [["Slow lift"] * 3, ["Slow lift", "Old lift", "New lift"]])
def test_all_reviews_or_none_may_be_repeats(tmp_path, texts):
    assert size_of("lift", sample_of(texts, tmp_path), 3) == 3


def test_much_repeated_reviews_do_not_skew_a_partial_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "BUCKET_BYTES", 60_000)
    monkeypatch.setattr(tagging, "_SAMPLED_REVIEWS", 150)
    monkeypatch.setattr(themes, "MOST_PASSAGES", 100)
    texts = [f"{thing} {index} was cold" for thing in ("Sauna", "Soup") for index in range(400)]
    texts += ["Nothing"] * 2000 + ["Slow lift"] * 300
    reviews = sample_of(texts, tmp_path)
    assert [size_of(word, reviews, len(texts)) for word in ("Nothing", "lift", "cold")] == [2000, 300, 800]
    assert size_of("Sauna", reviews, len(texts)) == pytest.approx(400, rel=0.3)


def test_reviews_in_a_sample_of_format_1_count_alike():
    [file] = (STORED / "format-1" / "tags").rglob("sample.parquet")
    assert {(review.weight, review.is_frequent) for review in read_sample(StoragePath.at(file))} == {(1, False)}
