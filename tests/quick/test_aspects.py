"""Aspects, examples, the few-shot protocol and the metrics."""

import pytest

from sortal import InputError
from sortal.aspects.definitions import Aspect, Example, read_aspects
from sortal.aspects.examples import read_examples
from sortal.aspects.metrics import AspectMetrics, Confusion, tag_metrics
from sortal.aspects.suites import Suite


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("aspects:\n  - name: a\n   description: b", r"line 3: not valid YAML"),
        ("aspects:\n  - name: a\n  - name: A", r"line 3: duplicate name 'A'"),
        ("aspects:\n  - name: a\n    name: b", r"line 2: a key is repeated"),
        ("aspects:\n  - name: a\n    descripton: b", r"line 2: unknown key 'descripton'; the nearest is 'description'"),
        ("aspects: []", "has no aspects"),
        ("", "has no aspects"),
        ("aspects:\n  - {name: a, catch_all: true}", "besides the catch-all"),
    ],
)
def test_bad_aspects_name_the_place(tmp_path, content, message):
    (tmp_path / "a.yaml").write_text(content)
    with pytest.raises(InputError, match=rf"a\.yaml.*{message}"):
        read_aspects(tmp_path / "a.yaml")


def test_names_stay_text(tmp_path):
    (tmp_path / "a.yaml").write_text("aspects:\n  - name: no\n  - name: on\n  - 007", encoding="utf-16")
    assert [aspect.name for aspect in read_aspects(tmp_path / "a.yaml")] == ["no", "on", "007"]


def test_labels_in_examples(tmp_path):
    file = tmp_path / "e.csv"
    file.write_text("text,labels\na,Food; price\nb,none\nc,\nd,[]\n")
    examples, unlabelled = read_examples(file, ["food", "price"])
    assert ([example.labels for example in examples], unlabelled) == ([("food", "price"), (), ()], 1)
    file.write_text("text,labels\na,food\nb,prise\n")
    with pytest.raises(InputError, match=r"e\.csv, row 3: 'prise' is not an aspect; the nearest is 'price'"):
        read_examples(file, ["food", "price"])


def test_training_draws_before_validation():
    pool = [Example(str(i), ("rare" if i < 3 else "common",)) for i in range(20)]
    suite = Suite("suite", [Aspect("common"), Aspect("rare")], pool, [])
    training, validation = suite.draw(2, seed=1)
    assert [sum("rare" in one.labels for one in part) for part in (training, validation)] == [2, 1]
    assert len({*training, *validation}) == 7
    assert suite.draw(2, seed=2) != (training, validation)


def test_metrics():
    metrics = tag_metrics([["a"], ["a"], ["b"], ["a", "b"]], [["a"], ["b"], ["b"], ["a"]], ["a", "b", "unused"])
    assert metrics.aspects["a"] == AspectMetrics(precision=100, recall=pytest.approx(200 / 3), f1=80, gold=3)
    assert (metrics.macro_f1, metrics.micro_f1) == (65, pytest.approx(200 / 3))
    assert Confusion(gold="a", predicted="b", count=1) in metrics.confusions
