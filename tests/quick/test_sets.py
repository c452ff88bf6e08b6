"""The three shapes of sets give the same members."""

import random

import pytest
from support import write_jsonl
from support.bulk import InProcess

from sortal import InputError
from sortal.jobs.bulk import shards, source
from sortal.jobs.bulk.staging import stage
from sortal.jobs.inputs.sets import Sets
from sortal.storage import StoragePath
from sortal.taxonomy.entities import MOST_MEMBERS, from_records

CORPUS = [
    {"title": "Hekla", "text": "A volcano.", "categories": ["Volcanoes", "Iceland"]},
    {"title": "Mount Etna", "text": "Another volcano.", "categories": ["Volcanoes"]},
]


def staged(folder, rows, limit=None, **options):
    sets = Sets.open(str(write_jsonl(folder / "sets.jsonl", rows)), **options)
    written = stage(sets, InProcess(), StoragePath.at(folder / f"scratch{random.random()}"), limit).shards
    return {row["id"]: row for row in shards.read(written, shards.Bucket(), sets.schema).to_pylist()}


@pytest.fixture
def corpus(tmp_path):
    return str(write_jsonl(tmp_path / "corpus.jsonl", CORPUS))


def test_shapes_agree_and_hide_the_sets_own_name(tmp_path, corpus):
    found = [
        staged(tmp_path, CORPUS),
        staged(tmp_path, [{"set": "Volcanoes", **row} for row in CORPUS[::-1] * 2]),
        staged(tmp_path, [{"set": "Volcanoes", "titles": ["mount_Etna", "Hekla"]}], entities=corpus),
        staged(tmp_path, [{"set": "Volcanoes", "title": row["title"]} for row in CORPUS], entities=corpus),
    ]
    assert len({sets["Volcanoes"]["key"] for sets in found}) == 1
    assert sorted(member["categories"] for member in found[0]["Volcanoes"]["members"]) == [[], ["Iceland"]]


def test_the_gold_name_is_not_read_for_suggesting(tmp_path):
    rows = [{"set": "s", "category": "Secret", **CORPUS[0]}]
    assert staged(tmp_path, rows)["s"]["category"] == ""
    assert staged(tmp_path, rows, named=True)["s"]["category"] == "Secret"


def test_rejects_say_why(tmp_path, corpus):
    titles = {"empty": [], "unknown": ["Atlantis", "Hekla"], "mostly": ["Hekla", "Mount Etna", "Mu"]}
    sets = staged(tmp_path, [{"set": name, "titles": own} for name, own in titles.items()], entities=corpus)
    assert sets["empty"]["reason"] == "the set is empty"
    assert "1 of 2 are not in the corpus, such as 'Atlantis'" in sets["unknown"]["reason"]
    assert (sets["mostly"]["reason"], sets["mostly"]["unknown_titles"]) == (None, ["Mu"])
    with pytest.raises(InputError, match="--entities"):
        staged(tmp_path, [{"set": "a", "titles": ["Hekla"]}])


def test_a_huge_scattered_set_is_sampled_as_the_api_samples_it(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "FLUSH_BYTES", 100_000)
    rows = [{"set": "ab"[i % 2], "title": f"T{i}", "text": f"Text {i}"} for i in range(6000)]
    members = staged(tmp_path, rows)["a"]["members"]
    assert len(members) == MOST_MEMBERS
    assert members == from_records(rows[::2][::-1])


def test_limit_takes_whole_sets(tmp_path):
    sets = staged(tmp_path, [{"set": "abc"[i % 3], "title": f"T{i}", "text": "x"} for i in range(9)], limit=2)
    assert {name: len(row["members"]) for name, row in sets.items()} == {"a": 3, "b": 3}
