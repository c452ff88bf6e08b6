"""Keeping a history from week to week: a file of only new rows, and an aspect that is renamed."""

import pytest
from support import write_jsonl
from support.bulk import refresh

from sortal import InputError
from sortal.aspects.definitions import read_aspects
from sortal.aspects.examples import read_examples


def test_a_file_of_only_new_rows_is_told_how_to_join_the_history(tmp_path):
    (exports := tmp_path / "exports").mkdir()
    first, second = (
        write_jsonl(exports / f"{week}.jsonl", [{"id": f"{week}-{row}", "text": f"{week} {row}"} for row in range(9)])
        for week in (1, 2)
    )
    refresh(first, tmp_path / "out")
    with pytest.raises(InputError, match=r"To add these 9 new reviews .* one folder .*--latest-by.*--allow-shrink"):
        refresh(second, tmp_path / "out", allow_shrink=False)
    counts = refresh(exports, tmp_path / "out", allow_shrink=False).counts
    assert (counts.results, counts.computed) == (18, 9)


def test_examples_follow_a_renamed_aspect(tmp_path):
    rows = [{"text": "Rude.", "labels": "Staff: negative"}, {"text": "Dear.", "labels": "cost", "sentiment": "cost: -"}]
    with pytest.raises(InputError, match="formerly"):
        read_examples(rows, ["service", "cost"])
    (file := tmp_path / "aspects.yaml").write_text(
        "aspects:\n  - {name: service, formerly: staff}\n  - {name: price, formerly: [cost, value]}\n"
    )
    aspects = read_aspects(file)
    assert read_aspects(aspects) == aspects
    examples = read_examples(rows, aspects).labelled
    assert [(example.labels, example.sentiment) for example in examples] == [
        (("service",), {"service": "negative"}),
        (("price",), {"price": "negative"}),
    ]


def test_an_earlier_name_cannot_be_another_aspects():
    with pytest.raises(InputError, match="'staff' would mean both 'service' and 'staff'"):
        read_aspects([{"name": "service", "formerly": "staff"}, "staff"])
