"""Runs that earlier releases stored open whole, and refresh."""

import shutil

import pyarrow.parquet as pq
import pytest
from support import ASPECTS, EXAMPLES, LABELLED, REVIEWS, SETS, STORED, parse_jsonl, rows_of, run_of
from support.example_runs import example_suite

from sortal import Tagger

FORMAT_1 = STORED / "format-1"
FP32 = ["--precision", "fp32"]
COMMANDS = {
    "names": ["suggest", SETS, "--keep", "category", *FP32],
    "tags": [
        "tag",
        REVIEWS,
        "--aspects",
        ASPECTS,
        "--examples",
        LABELLED,
        "--keep",
        "hotel",
        "--keep",
        "rating",
        *FP32,
    ],
    "wiki": ["ingest", EXAMPLES / "wiki.xml"],
    "missing": ["discover", FORMAT_1 / "wiki", *FP32],
    "themes": ["discover", FORMAT_1 / "price-tags", *FP32],
    "experiment": ["experiment", "--shots", "0,1", "--seeds", 1, *FP32],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_run_of_format_1_exports_whole_and_refreshes(models_in_this_process, sortal, tmp_path, name):
    out = shutil.copytree(FORMAT_1 / name, tmp_path / name)
    before = run_of(out)
    stored = pq.read_table(out / before["results"]).to_pylist(maps_as_pydicts="strict")
    assert parse_jsonl(sortal("export", out).out) == stored != []

    printed = sortal(*COMMANDS[name], *([example_suite(tmp_path)] if name == "experiment" else []), "--out", out)
    after = run_of(out)
    assert (after["format"], after["generations"][1:], after.get("tagger")) == (
        2,
        before["generations"],
        before.get("tagger"),
    )
    read_anew = len(stored) if name == "wiki" else 0  # more is read of each page than format 1 kept
    assert [after["counts"][count] for count in ("new", "changed", "removed")] == [0, read_anew, 0]
    if name == "themes":  # they are chosen in another way than format 1's were
        assert "location" in [row["name"] for row in rows_of(out)]
        return
    first_column = next(iter(stored[0]))
    assert [row[first_column] for row in rows_of(out)] == [row[first_column] for row in stored]
    revisions = [{role: model["revision"] for role, model in run["models"].items()} for run in (before, after)]
    if (before["settings"]["algorithm"], revisions[0]) == (after["settings"]["algorithm"], revisions[1]):
        assert after["counts"]["computed"] == 0
    assert not any(row.get("new") for row in rows_of(out))
    if name == "tags":
        assert "Give --refit once" in printed.err
        assert [(row["labels"], row["sentiment"]) for row in rows_of(out)] == [(row["labels"], None) for row in stored]
        assert "--refit" not in sortal(*COMMANDS[name], "--out", out).err
        sortal(*COMMANDS[name], "--refit", "--out", out)
        assert all(list(dict(row["sentiment"])) == row["labels"] for row in rows_of(out))


def test_decisions_that_a_report_of_format_1_saved_are_read(models_in_this_process, sortal, tmp_path):
    out, decisions = shutil.copytree(FORMAT_1 / "names", tmp_path / "names"), FORMAT_1 / "decisions"
    options = ["--known", decisions / "accepted.jsonl", "--declined", decisions / "declined.jsonl"]
    sortal(*COMMANDS["names"], *options, "--out", out)
    exists = {suggestion["name"]: suggestion["exists"] for row in rows_of(out) for suggestion in row["suggestions"]}
    assert [name for name in exists if exists[name]] == ["Moons of Saturn"]
    assert "Bridges in London" not in exists


def test_a_tagger_of_format_1_can_be_fitted_again_in_its_folder(cluster, sortal, tmp_path):
    out = shutil.copytree(FORMAT_1 / "tagger", tmp_path / "tagger")
    (tmp_path / "aspects.yaml").write_text("aspects:\n  - name: parking\n")
    sortal("fit", "--aspects", tmp_path / "aspects.yaml", "--out", out)
    assert Tagger.load(out).tag(["There was no parking."])[0].labels == ["parking"]
