"""The commands, with real models, on the shared cluster."""

import csv
import json
import shutil

import openpyxl
import pytest
from support import (
    ASPECTS,
    LABELLED,
    REVIEWS,
    SETS,
    STORED,
    example_sets,
    parse_jsonl,
    read_csv,
    rows_of,
    run_of,
    write_jsonl,
)
from support.example_runs import example_suite
from support.guessing import MeetingMethod
from support.hub import local_hub
from support.tiny import save_tiny_model

from sortal import Suggester, Tagger
from sortal.jobs.commands import experiment
from sortal.models.references import ModelReference


def test_suggest_refresh_evaluate_and_export(example_run, sortal, tmp_path):
    out = shutil.copytree(example_run("names"), tmp_path / "out")
    assert all(suggestion["exists"] is None for row in rows_of(out) for suggestion in row["suggestions"])
    metrics = json.loads(sortal("evaluate", out, "--gold", SETS, "--json").out)
    assert metrics["evaluated"] == 5
    assert metrics["exact@5"] >= 80
    assert "most confident fifth" in sortal("evaluate", out, "--gold", SETS).out

    (tmp_path / "known.txt").write_text("Category:Bridges_in_London\n")
    options = ["--top", 2, "--known", tmp_path / "known.txt", "--keep", "category", "--precision", "fp32"]
    assert "Bridges in London  (exists)" in sortal("suggest", SETS, "--out", out, *options).out
    assert run_of(out)["counts"]["computed"] == 0
    rows = parse_jsonl(sortal("export", out).out)
    assert [(row["set"], len(row["suggestions"])) for row in rows] == [(f"set-{i}", 2) for i in range(1, 6)]
    assert [row["category"] for row in rows if any(name["exists"] for name in row["suggestions"])] == [
        "Bridges in London"
    ]
    assert "name_2,score_2,exists_2,titles" in sortal("export", out, "--format", "csv").out
    assert "preview into another" in sortal("suggest", SETS, "--out", out, "--limit", 2, status=2).err

    sortal("suggest", SETS, "--out", out)  # in another precision
    assert run_of(out)["counts"]["computed"] == 5


def test_tag_fits_on_the_whole_input_and_again_when_it_outgrows_that_or_is_told_to(
    models_in_this_process, sortal, tmp_path
):
    out, rows = tmp_path / "out", read_csv(REVIEWS)
    command = ["tag", write_jsonl(tmp_path / "in.jsonl", rows[:3]), "--aspects", ASPECTS, "--out", out]
    assert "a sample of 3 reviews" in sortal(*command, "--limit", 1).err
    trial = run_of(out)["tagger"]
    header, *totals = map(str.split, sortal(*command).out.strip().split("\n\n")[0].splitlines())
    assert header[:2] == ["aspect", "complaints"]
    assert {row[0]: int(row[-2]) for row in totals} == run_of(out)["label_counts"]
    assert (run_of(out)["tagger"], run_of(out)["counts"]["computed"]) == (trial, 2)

    german = {"id": "de", "text": "Das Zimmer war leider sehr klein und dunkel."}
    rows += [{"id": "=cmd()", "text": "+Dirty towels."}, german]
    write_jsonl(tmp_path / "in.jsonl", rows)
    assert "outgrown" in sortal(*command, "--keep", "text").err
    assert run_of(out)["counts"]["computed"] == 21
    assert "German" in json.loads(sortal("export", out, "--rejects").out)["reason"]
    in_process = Tagger.load(out).tag([row["text"] for row in rows[:-1]])
    assert [row["labels"] for row in rows_of(out)] == [tags.labels for tags in in_process]
    last = list(csv.DictReader(sortal("export", out, "--format", "csv").out.lstrip("\ufeff").splitlines(True)))[-1]
    assert (last["id"], last["text"], last["top"]) == ("'=cmd()", "'+Dirty towels.", "cleanliness")

    sortal("export", out, "--to", tmp_path / "tags.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tags.xlsx")
    assert [row[1] for row in book["Reviews"].values][1:] == [row["text"] for row in rows[:-1]]
    assert list(book["Rejects"].values)[1][-1] == german["text"]

    grown = run_of(out)["tagger"]
    assert "Fitting the tagger" in sortal(*command, "--refit").err
    kept = {f"taggers/{folder.name}" for folder in (out / "taggers").iterdir()}
    assert kept == {grown, run_of(out)["tagger"]}
    assert len(kept) == 2


def test_a_renamed_aspect_keeps_its_examples_and_its_history(example_run, models_in_this_process, sortal, tmp_path):
    out = shutil.copytree(example_run("tags"), tmp_path / "out")
    renamed = ASPECTS.read_text().replace("name: staff", "name: service\n    formerly: staff")
    (aspects := tmp_path / "aspects.yaml").write_text(renamed)
    before = [{"service" if label == "staff" else label for label in row["labels"]} for row in rows_of(out)]
    said = sortal("tag", REVIEWS, "--aspects", aspects, "--examples", LABELLED, "--precision", "fp32", "--out", out).err
    assert "Fitted on 14 examples" in said
    changed = sum(set(row["labels"]) != labels for row, labels in zip(rows_of(out), before))
    assert run_of(out)["counts"]["changed_results"] == changed
    assert "service <small>formerly staff" in (out / "report.html").read_text()


def test_fit_offers_reviews_to_label_and_its_tagger_is_evaluated_on_others(cluster, sortal, tmp_path):
    tagger, out = tmp_path / "tagger", tmp_path / "out"
    printed = sortal("fit", "--aspects", ASPECTS, "--examples", LABELLED, "--reviews", REVIEWS, "--out", tagger)
    assert "learning from the examples: 14 of 14 examples" in printed.err
    assert "Cross-validated" in printed.err
    assert "Cross-validated" in (tagger / "report.html").read_text()
    [sheet] = tagger.glob("label-next-*.csv")
    assert sum(bool(row["labels"]) for row in read_csv(sheet)) == len(read_csv(LABELLED))
    assert read_csv(sheet)[0]["id"] in {row["id"] for row in read_csv(REVIEWS)}
    sheet.write_bytes(filled := sheet.read_bytes().replace(b",,,", b",general,positive,", 1))
    printed = sortal("fit", "--aspects", ASPECTS, "--examples", sheet, "--reviews", REVIEWS, "--out", tagger)
    assert "Fitted on 15 examples" in printed.err
    assert sheet.read_bytes() == filled
    assert "which has no results" in sortal("export", tagger, status=2).err
    sortal("export", tagger, "--to", tmp_path / "tagger.xlsx")
    assert ("examples", 15) in openpyxl.load_workbook(tmp_path / "tagger.xlsx")["Summary"].values

    unseen = {
        "breakfast": "The toast was burnt.",
        "noise": "Loud music kept us awake.",
        "staff": "A rude receptionist.",
    }
    gold = write_jsonl(tmp_path / "gold.jsonl", [{"text": text, "labels": label} for label, text in unseen.items()])
    sortal("tag", gold, "--tagger", tagger, "--out", out)
    metrics = json.loads(sortal("evaluate", out, "--gold", gold, "--json").out)
    assert (metrics["evaluated"], metrics["top_macro_f1"]) == (3, 100)
    assert (metrics["sentiment_accuracy"], metrics["joint_macro_f1"]) == (None, None)  # the gold has none
    assert "precision" in sortal("evaluate", out, "--gold", gold).out


def test_a_week_of_reviews_in_another_language_brings_the_multilingual_encoder(
    models_in_this_process, sortal, tmp_path
):
    rows = [{"id": number, "text": f"The staff were kind on day {number}."} for number in range(1200)]
    out = tmp_path / "out"

    def refresh(*options):
        reviews = write_jsonl(tmp_path / "in.jsonl", rows)
        said = sortal("tag", reviews, "--aspects", ASPECTS, "--effort", "quick", "--out", out, *options).err
        return "multilingual encoder" in said, run_of(out)["counts"]["rejected"], run_of(out)["counts"]["computed"]

    def add_german(count):
        numbers = range(len(rows), len(rows) + count)
        rows.extend({"id": number, "text": f"Das Frühstück war am Tag {number} leider kalt."} for number in numbers)

    add_german(3)
    assert refresh() == (False, 3, 1200)
    add_german(25)  # few of all the reviews, and all of this week's
    assert refresh() == (True, 0, 1228)
    assert dict(rows_of(out)[-1]["sentiment"]) == {"breakfast": "negative"}
    rows.append({"id": "last", "text": "Lovely staff."})
    assert refresh() == (False, 0, 1)


def test_a_folder_stays_on_its_hub_commit_until_another_is_named(models_in_this_process, sortal, tmp_path):
    out = tmp_path / "out"
    with local_hub() as hub:
        name, commits = hub.name, []
        for seed in range(2):
            commits.append(hub.commit(save_tiny_model("encoder", tmp_path / f"model{seed}", seed)))
            ModelReference.resolve(name, commits[-1]).fetch(weights=False)  # into the cache that the nodes share
            ModelReference.resolve(name).fetch()
            sortal("tag", REVIEWS, "--aspects", ASPECTS, "--model", name, "--precision", "fp32", "--out", out)
            assert run_of(out)["models"]["model"]["revision"] == commits[0]
        assert run_of(out)["counts"]["computed"] == 0
        sortal(
            "fit",
            "--aspects",
            ASPECTS,
            "--model",
            f"{name}@{commits[1]}",
            "--precision",
            "fp32",
            "--out",
            tmp_path / "new",
        )
        assert run_of(tmp_path / "new")["models"]["model"]["revision"] == commits[1] != commits[0]


def test_a_fall_back_to_cpus_is_said_and_not_pinned_and_asked_cpus_are(models_in_this_process, sortal, tmp_path):
    out = shutil.copytree(STORED / "format-1" / "tags", tmp_path / "out")
    rows = read_csv(REVIEWS)
    command = ["tag", tmp_path / "in.jsonl", "--tagger", STORED / "format-1" / "tagger", "--out", out]

    def looks_for_gpus(*options, new_rows):
        rows.extend({"id": f"new{len(rows)}", "text": "Fine."} for _ in range(new_rows))
        write_jsonl(tmp_path / "in.jsonl", rows)
        return "This run uses CPUs, because the cluster has no GPU" in sortal(*command, *options).err

    assert looks_for_gpus(new_rows=1)
    assert not looks_for_gpus(new_rows=0)
    assert looks_for_gpus(new_rows=1)
    assert not looks_for_gpus("--device", "cpu", new_rows=1)
    assert not looks_for_gpus(new_rows=1)


def test_a_trained_model_has_learnt_and_names_sets(example_run):
    [training] = json.loads((example_run("generator") / "sortal.json").read_text())["training"]
    [[_, first], *_, [_, last]] = training["history"][0]["curve"]
    assert last < first
    assert Suggester.load(example_run("generator"), precision="fp32").suggest(example_sets()["Moons of Saturn"])


def test_experiment_runs_seeds_at_once_and_keeps_its_trials(cluster, tmp_path):
    out, meeting = tmp_path / "out", tmp_path / "meeting"
    meeting.mkdir()
    options = experiment.Options(
        suites=[str(example_suite(tmp_path))], shots=[1], seeds=2, variant=MeetingMethod(meeting), out=str(out)
    )
    first, second = (json.loads((out / trial).read_text())["macro_f1"] for trial in experiment.run(options).trials)
    mean, std = pytest.approx((first + second) / 2), pytest.approx(abs(first - second) / 2**0.5)
    [row] = rows_of(out)
    assert [row[name] for name in ("suite", "shots", "seeds", "macro_f1", "std")] == ["suite", 1, 2, mean, std]
    assert (row["macro_f1_without_catch_all"] > 0, row["sentiment_accuracy"]) == (True, None)
    assert first != second
    counts = experiment.run(options).counts
    assert (counts.computed, counts.reused) == (0, 2)
