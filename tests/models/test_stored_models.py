"""Taggers and generators that earlier releases stored give what they gave then."""

import pytest
from support import REVIEWS, STORED, assert_close, example_sets, parse_jsonl, read_csv

from sortal import Suggester, Tagger

FORMAT_1 = STORED / "format-1"


def stored_output(name):
    return parse_jsonl((FORMAT_1 / "outputs" / f"{name}.jsonl").read_text())


@pytest.mark.parametrize("name", ["tagger", "paper-tagger", "own-model-tagger", "tags"])
def test_a_tagger_of_format_1_gives_the_same_labels_also_when_saved_again(name, tmp_path):
    Tagger.load(FORMAT_1 / name, precision="fp32").save(tmp_path / "again")
    for folder in (FORMAT_1 / name, tmp_path / "again"):
        found = Tagger.load(folder, precision="fp32").tag([row["text"] for row in read_csv(REVIEWS)])
        assert_close([{"labels": tags.labels, "scores": tags.scores} for tags in found], stored_output(name))


def test_a_generator_of_format_1_gives_the_same_names():
    found = Suggester.load(FORMAT_1 / "generator", precision="fp32").suggest(example_sets()["Moons of Saturn"], top=3)
    assert_close(
        [{"name": suggestion.name, "score": suggestion.score} for suggestion in found], stored_output("generator")
    )
