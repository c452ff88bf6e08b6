"""The commands, with real models, on the session's Ray cluster."""

import csv
import json
import subprocess
import sys

import pytest
from browser import shown_in
from support import EXAMPLES, LANGUAGE_MODEL, read_csv, rows_of, run_of, write_jsonl

from sortal import Tagger

ASPECTS, REVIEWS, SETS = (EXAMPLES / name for name in ("aspects.yaml", "reviews.csv", "sets.csv"))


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


def test_the_command_line_imports_nothing_heavy():
    code = (
        "import sys, sortal.jobs.cli, sortal.jobs.tag, sortal.jobs.suggest, sortal.jobs.train, sortal.jobs.experiment"
    )
    check = "; assert not {'ray', 'torch', 'transformers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code + check], check=True)


def test_suggest_refresh_evaluate_and_export(cluster, sortal, tmp_path):
    out = tmp_path / "out"
    assert "Bridges in London" in sortal("suggest", SETS, "--out", out).out
    assert all(one["exists"] is None for row in rows_of(out) for one in row["suggestions"])
    metrics = json.loads(sortal("evaluate", out, "--gold", SETS, "--json").out)
    assert metrics["evaluated"] == 5
    assert metrics["exact@5"] >= 80

    (tmp_path / "known.txt").write_text("Category:Bridges_in_London\n")
    sortal("suggest", SETS, "--out", out, "--top", 2, "--known", tmp_path / "known.txt", "--keep", "category")
    assert run_of(out)["counts"]["computed"] == 0
    rows = [json.loads(line) for line in sortal("export", out).out.splitlines()]
    assert [(row["set"], len(row["suggestions"])) for row in rows] == [(f"set-{i}", 2) for i in range(1, 6)]
    existing = [row["category"] for row in rows if any(one["exists"] for one in row["suggestions"])]
    assert existing == ["Bridges in London"]
    assert "preview into another" in sortal("suggest", SETS, "--out", out, "--limit", 2, status=2).err

    sortal("suggest", SETS, "--out", out, "--method", "paper", "--language-model", LANGUAGE_MODEL)
    assert run_of(out)["counts"]["computed"] == 5
    assert set(run_of(out)["models"]) == {"generator", "language_model"}
    assert all(len(row["suggestions"]) == 5 for row in rows_of(out))


def test_tag_fits_on_the_whole_input_and_again_when_it_outgrows_that(cluster, sortal, tmp_path):
    out, rows = tmp_path / "out", read_csv(REVIEWS)
    command = ["tag", write_jsonl(tmp_path / "in.jsonl", rows[:3]), "--aspects", ASPECTS, "--out", out]
    assert "a sample of 3 reviews" in sortal(*command, "--limit", 1).err
    trial = run_of(out)["tagger"]
    sortal(*command)
    assert (run_of(out)["tagger"], run_of(out)["counts"]["computed"]) == (trial, 2)

    rows += [
        {"id": "=cmd()", "text": "+Dirty towels."},
        {"id": "de", "text": "Das Zimmer war leider sehr klein und dunkel."},
    ]
    write_jsonl(tmp_path / "in.jsonl", rows)
    assert "outgrown" in sortal(*command, "--keep", "text").err
    assert run_of(out)["counts"]["computed"] == 21
    assert "German" in json.loads(sortal("export", out, "--rejects").out)["reason"]
    api = Tagger.load(out).tag([row["text"] for row in rows[:-1]])
    assert [row["labels"] for row in rows_of(out)] == [tags.labels for tags in api]
    last = list(csv.DictReader(sortal("export", out, "--format", "csv").out.lstrip("\ufeff").splitlines(True)))[-1]
    assert (last["id"], last["text"], last["top"]) == ("'=cmd()", "'+Dirty towels.", "cleanliness")


def test_fit_then_tag_then_evaluate(cluster, sortal, tmp_path):
    labelled, tagger = EXAMPLES / "labelled.csv", tmp_path / "tagger"
    printed = sortal("fit", "--aspects", ASPECTS, "--examples", labelled, "--reviews", REVIEWS, "--out", tagger)
    assert "Cross-validated" in printed.err
    assert "Cross-validated" in shown_in(tagger)
    [sheet] = tagger.glob("label-next-*.csv")
    assert sum(bool(row["labels"]) for row in read_csv(sheet)) == len(read_csv(labelled))
    sheet.write_bytes(filled := sheet.read_bytes().replace(b",,", b",general,", 1))
    printed = sortal("fit", "--aspects", ASPECTS, "--examples", sheet, "--reviews", REVIEWS, "--out", tagger)
    assert "Fitted on 15 examples" in printed.err
    assert sheet.read_bytes() == filled
    sortal("tag", labelled, "--tagger", tagger, "--out", tmp_path / "out")
    assert json.loads(sortal("evaluate", tmp_path / "out", "--gold", labelled, "--json").out)["macro_f1"] > 85
    assert "precision" in sortal("evaluate", tmp_path / "out", "--gold", labelled).out


def test_experiment_runs_seeds_at_once_and_keeps_its_cells(cluster, sortal, tmp_path):
    suite, out = tmp_path / "suites" / "hotels", tmp_path / "out"
    suite.mkdir(parents=True)
    for name, source in (("aspects.yaml", ASPECTS), ("pool.csv", "labelled.csv"), ("test.csv", "labelled.csv")):
        (suite / name).write_bytes((EXAMPLES / source).read_bytes())
    command = ["experiment", suite.parent, "--shots", 1, "--seeds", 2, "--precision", "fp32", "--out", out]
    sortal(*command)
    cells = [json.loads(file.read_text()) for file in (out / "cells").iterdir()]
    assert max(cell["started"] for cell in cells) < min(cell["ended"] for cell in cells)
    a, b = (cell["macro_f1"] for cell in cells)
    mean, std = pytest.approx((a + b) / 2), pytest.approx(abs(a - b) / 2**0.5)
    assert rows_of(out) == [{"suite": "hotels", "shots": 1, "seeds": 2, "macro_f1": mean, "std": std}]
    sortal(*command)
    assert (run_of(out)["counts"]["computed"], run_of(out)["counts"]["reused"]) == (0, 2)
    assert f"hotels 1 2 {(a + b) / 2:.1f}" in shown_in(out)
