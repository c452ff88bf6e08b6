"""Calls that are refused before Ray starts. They look their models up first."""

import pytest
from support import ASPECTS, EXAMPLES, LANGUAGE_MODEL, REVIEWS, SETS, write_jsonl


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["suggest", "nowhere.csv"], "nowhere.csv does not exist"),
        (["suggest", REVIEWS], "no column 'set'"),
        (["suggest", SETS, "--model", "./nowhere"], "unknown model"),
        (["suggest", SETS, "--model", LANGUAGE_MODEL], "not a sequence-to-sequence model"),
        (["suggest", SETS, "--known", "nowhere.txt"], "does not exist"),
        (["tag", REVIEWS, "--aspects", ASPECTS, "--text-column", "body"], "--text-column"),
        (["tag", REVIEWS, "--aspects", ASPECTS, "--keep", "id"], "a column of that name"),
        (["tag", REVIEWS, "--tagger", EXAMPLES], "is not a tagger"),
        (["fit", "--aspects", ASPECTS, "--method", "paper", "--template", "no blank"], "[MASK]"),
        (["tag", REVIEWS], "either --aspects or --tagger"),
        (["tag", REVIEWS, "--tagger", EXAMPLES, "--seed", 1], "--seed is for fitting"),
        (["suggest", SETS, "--top", 0], "--top must be above 0"),
        (["suggest", SETS, "--device", "cuda", "--precision", "int8"], "int8 is for CPUs"),
        (["experiment", EXAMPLES], "needs one table called pool"),
    ],
)
def test_a_wrong_call_is_one_line_and_starts_nothing(sortal, tmp_path, args, message):
    [line] = sortal(*args, "--out", tmp_path / "out", status=2).err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_a_folder_with_other_things_is_left_alone(sortal, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert "holds other things" in sortal("suggest", SETS, "--out", tmp_path, status=2).err
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_corpus_in_another_language_is_refused(sortal, tmp_path):
    rows = [{"title": "Titan", "text": "Titan ist der größte Mond des Saturn und hat eine dichte Atmosphäre."}]
    corpus = write_jsonl(tmp_path / "corpus.jsonl", rows)
    assert "German" in sortal("discover", corpus, "--out", tmp_path / "out", status=2).err
