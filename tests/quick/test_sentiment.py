"""Sentiment in examples, metrics, exports, reports and the sheet of reviews to label."""

import csv
import io
import json
import random
import shutil
from dataclasses import asdict, replace
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import REVIEWS, STORED, parse_jsonl, read_csv, write_jsonl
from support.bulk import InProcess, refresh, shouting

from sortal import InputError, Tagger
from sortal.aspects.definitions import SENTIMENTS, Aspect, Example
from sortal.aspects.examples import ReviewColumns, read_examples
from sortal.aspects.label_cells import sentiment_cell
from sortal.aspects.labelling import labelling_sheet
from sortal.aspects.suites import Suite, review_metrics
from sortal.aspects.tagger import Tags
from sortal.jobs.bulk.staging import stage
from sortal.jobs.cli import main
from sortal.jobs.commands import evaluate, experiment, export
from sortal.jobs.inputs.reviews import Reviews
from sortal.jobs.report.tags import tags_report
from sortal.jobs.runs.record import published_run, write_run
from sortal.jobs.steps.tagging import count_labels, write_sample
from sortal.models.compute import Compute
from sortal.models.references import ModelReference
from sortal.schemas import tags_schema
from sortal.storage import StoragePath

ASPECTS = [Aspect("food"), Aspect("staff"), Aspect("room"), Aspect("room: size"), Aspect("general", catch_all=True)]
NAMES = [aspect.name for aspect in ASPECTS]
BOTH = {"food": "positive", "staff": "negative"}


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def read_cells(folder, *rows, aspects=ASPECTS):
    """Read rows of a cell of labels and a cell of sentiment."""
    file = write_csv(folder / "e.csv", [("text", "labels", "sentiment"), *(("Some text", *row) for row in rows)])
    return read_examples(file, aspects).labelled


class WordScorer:
    """Finds the aspects that a text names. `good food` is positive, `bad food` negative, and `food` alone mixed."""

    def __init__(self, has_sentiment=True):
        self.has_sentiment, self.tagged = has_sentiment, 0

    def tag(self, texts):
        self.tagged += len(texts)
        return pa.Table.from_pylist(list(map(self.row, texts)), tags_schema(NAMES))

    def row(self, text):
        if "refused" in text:
            return {"reason": "refused"}
        labels = [name for name in NAMES if name in text] or ["general"]
        words = {"good": "positive", "bad": "negative", "": "mixed"}
        sentiment = {
            label: next((words[word] for word in words if f"{word} {label}" in text), "mixed") for label in labels
        }
        return {
            "labels": labels,
            "top": labels[0],
            "scores": {name: 0.5 if f"maybe {name}" in text else float(name in labels) for name in NAMES},
            "evidence": dict.fromkeys(labels, text),
            "sentiment": sentiment if self.has_sentiment else None,
        }


@pytest.mark.parametrize(
    ("labels", "cell", "sentiment"),
    [
        ("food;staff", "food: positive; staff: negative", BOTH),
        ("food;staff", "STAFF : Neg\r\nFood:POS;", BOTH),
        ("food;staff", "food: positive, staff: negative", BOTH),
        ("food;staff", "positive;negative", BOTH),
        ("food;staff", "'+; -", BOTH),
        ("food;staff", "['positive' 'negative']", BOTH),
        ("food;staff", "[('food', 'positive'), ('staff', 'negative')]", BOTH),
        ("food;staff", "{'food': 'positive', 'staff': 'negative', 'room': None}", BOTH),
        ("food;staff", "Conflict", {"food": "mixed", "staff": "mixed"}),
        ("food;staff", ";negative", {"staff": "negative"}),
        ("food;staff", "food: positive; staff:", {"food": "positive"}),
        ("food;staff", "", {}),
        ("food;staff", "N/A", {}),
        ("food: positive; staff", "", {"food": "positive"}),
        ("food: +\nstaff", "staff: -", BOTH),
        ("room: size", "room: size: neutral", {"room: size": "neutral"}),
        ("room: size: neg; room: pos", "", {"room: size": "negative", "room": "positive"}),
        ("none", "general: positive", {"general": "positive"}),
        ("none", "positive", {"general": "positive"}),
    ],
)
def test_typed_sentiment(tmp_path, caplog, labels, cell, sentiment):
    [example] = read_cells(tmp_path, (labels, cell))
    assert (example.sentiment, caplog.text) == (sentiment, "")


@pytest.mark.parametrize(
    ("labels", "cell", "message"),
    [
        ("food", "food: Postive", "'Postive' is not a sentiment; the nearest is 'positive'"),
        ("food", "fod: positive", "'fod' is not an aspect; the nearest is 'food'"),
        ("food", "staff: positive", r"'staff' has a sentiment, and is not among the row's labels \('food'\)"),
        ("food", "general: positive", "'general' has a sentiment"),
        ("none", "food: positive", r"'food' has a sentiment, .* \(none\)"),
        ("", "food: positive", "'food' has a sentiment"),
        ("food;staff;room", "pos;neg", "the sentiment has 2 parts, and the labels have 3"),
        ("food;staff", "food: pos; neg", "the sentiment 'neg' needs a label"),
        ("food: pos", "neg", "'food' is both positive and negative"),
        ("food: negativ", "", "'food: negativ' is not an aspect; the nearest is 'food: negative'"),
        ("room: sise", "", "'room: sise' is not an aspect; the nearest is 'room: size'"),
    ],
)
def test_bad_sentiment_names_the_place(tmp_path, labels, cell, message):
    with pytest.raises(InputError, match=rf"e\.csv, row 3: {message}"):
        read_cells(tmp_path, ("food", "positive"), (labels, cell))


@pytest.mark.parametrize(
    "cells", [("5", "-", "1"), ("0.9", "-0.3"), ("food: 5",), ('{"label": "POSITIVE", "score": 0.9}',), ("{'neg': 1}",)]
)
def test_a_column_of_something_else_is_ignored(tmp_path, caplog, cells):
    examples = read_cells(tmp_path, *(("food", cell) for cell in cells))
    assert [example.sentiment for example in examples] == [{}] * len(cells)
    assert "Ignored cells of sentiment" in caplog.text


def test_a_whole_reviews_sentiment_on_a_row_with_no_labels(tmp_path):
    [example] = read_cells(tmp_path, ("", "positive"), ("none", "negative"), aspects=["food"])
    assert (example.labels, example.sentiment) == ((), {})


def test_the_column_can_be_chosen(tmp_path):
    file = write_csv(tmp_path / "e.csv", [("text", "labels", "sentiment", "mood"), ("a", "food", "pos", "neg")])

    def read(column):
        return read_examples(file, ASPECTS, ReviewColumns(sentiment=column)).labelled[0].sentiment

    assert (read("mood"), read("")) == ({"food": "negative"}, {})
    with pytest.raises(InputError, match=r"no column 'moods'.*--sentiment-column"):
        read("moods")


@pytest.mark.parametrize("kind", [None, pa.map_(pa.string(), pa.string())], ids=["struct", "map"])
def test_sentiment_in_tables(tmp_path, kind):
    cells = [BOTH, {"room": "mixed"}, None]
    columns = {"text": ["a", "b", "c"], "labels": [["food", "staff"], ["room"], ["food"]]}
    table = pa.table(columns | {"sentiment": pa.array(cells, kind)})
    pq.write_table(table, tmp_path / "e.parquet")
    table.to_pandas().to_csv(tmp_path / "e.csv")
    frame = pd.DataFrame(columns | {"sentiment": ["pos;neg", "mixed", None]}).convert_dtypes()
    files = [tmp_path / "e.parquet", tmp_path / "e.csv", write_jsonl(tmp_path / "e.jsonl", table.to_pylist())]
    for source in (table, table.to_pandas(), table.to_pylist(), frame, *files):
        assert [example.sentiment for example in read_examples(source, ASPECTS).labelled] == [*cells[:2], {}]


@pytest.mark.parametrize("seed", range(20))
def test_any_sentiment_survives_its_cell(tmp_path, seed):
    chance = random.Random(seed)
    pieces = ["room", "é", "服务", ":", ": ", ", ", " ", "pos", "negative", "-", "+", "=", "{", "}", "[", '"', "007"]
    names = {" ".join("".join(chance.choices(pieces, k=chance.randint(1, 4))).split()) for _ in range(12)}
    names = sorted(names - {""})
    rows, wanted = [], []
    for _ in range(20):
        labels = chance.sample(names, chance.randint(1, 4))
        sentiment = {label: chance.choice(SENTIMENTS) for label in labels if chance.random() < 0.8}
        typed = sentiment_cell(sentiment)
        in_order = ";".join(sentiment.get(label, "") for label in labels)
        for cell in (typed, typed.upper(), typed.replace("; ", "\n"), in_order, json.dumps(sentiment), repr(sentiment)):
            rows.append((json.dumps(labels), cell))
            wanted.append((tuple(labels), sentiment))
    assert [(example.labels, example.sentiment) for example in read_cells(tmp_path, *rows, aspects=names)] == wanted


def test_metrics_of_sentiment():
    examples = [
        Example("a", ("food", "staff"), sentiment=BOTH),
        Example("b", ("food",), sentiment={"food": "neutral"}),
        Example("c", ("staff",), sentiment={"staff": "negative"}),
        Example("d", (), sentiment={"general": "positive"}),
        Example("e", ("food",)),
    ]
    said = [
        {"food": "positive", "staff": "positive"},
        {"food": "mixed", "staff": "negative"},
        {},
        {"general": "negative"},
        {"food": "negative"},
    ]
    rows = [{"labels": list(sentiment), "sentiment": list(sentiment.items())} for sentiment in said]
    metrics = review_metrics(examples, rows, ASPECTS)
    assert (metrics.macro_f1, metrics.macro_f1_without_catch_all) == (pytest.approx(250 / 3), 75)
    assert (metrics.sentiment_accuracy, metrics.sentiment_labels) == (pytest.approx(200 / 3), 3)
    assert (metrics.joint_macro_f1, metrics.joint_micro_f1) == (50, 50)

    silent = review_metrics(examples, [row | {"sentiment": None} for row in rows], ASPECTS)
    assert silent == review_metrics([replace(example, sentiment={}) for example in examples], rows, ASPECTS)
    assert (silent.sentiment_accuracy, silent.joint_macro_f1, silent.macro_f1) == (None, None, metrics.macro_f1)
    timid = review_metrics(examples, [{"labels": [], "sentiment": []}] * 5, ASPECTS)
    assert (timid.sentiment_accuracy, timid.joint_macro_f1) == (None, 0)


def test_tags_show_sentiment():
    [tags, refused] = Tagger(WordScorer()).tag(["good food, bad staff", "refused"])
    assert (tags.sentiment, refused.sentiment) == (BOTH, None)
    assert repr(tags) == "<food 1.00 positive, staff 1.00 negative>"
    [tags] = Tagger(WordScorer(has_sentiment=False)).tag(["good food"])
    assert (tags.sentiment, repr(tags)) == (None, "<food 1.00>")
    assert Tags([], None, {}, {}, "why").reason == "why"


def tagged_run(tmp_path, has_sentiment=True):
    """Publish a run of `WordScorer`, with its sample."""
    texts = ["good food, bad staff", "=bad food", "=bad food", "some food", "Fine."]
    file = write_jsonl(tmp_path / "in.jsonl", [{"id": f"-{row}", "text": text} for row, text in enumerate(texts)])
    reviews, out, runner = Reviews.open(str(file), keep=["text"]), StoragePath.at(tmp_path / "out"), InProcess()
    scorer = shouting(load=lambda threads: lambda batch: WordScorer(has_sentiment).tag(batch["text"].to_pylist()))
    scorer = replace(scorer, output=tags_schema(NAMES))
    run = refresh(reviews, tmp_path / "out", scorer)
    results, staged = run.folder_of("results", out), stage(reviews, runner, StoragePath.at(tmp_path / "scratch"))
    write_sample(runner, staged, results.parent / "cache", scorer, ASPECTS, out / "sample.parquet")
    run = replace(run, aspects=ASPECTS, label_counts=count_labels(runner, results, NAMES), sample="sample.parquet")
    write_run(run, out / "run.json")
    return run, out


def test_an_export_is_corrected_and_fed_back(tmp_path, capsys):
    _, out = tagged_run(tmp_path)
    export.run(export.Options(folder=str(out)))
    assert parse_jsonl(capsys.readouterr().out)[0]["sentiment"] == BOTH
    export.run(export.Options(folder=str(out), format="csv"))
    gold = tmp_path / "gold.csv"
    gold.write_text(capsys.readouterr().out.replace("food: mixed", "food: positive"), encoding="utf-8")
    assert read_examples(gold, ASPECTS).labelled[1] == Example("=bad food", ("food",), "-1", {"food": "negative"})

    assert main(["evaluate", str(out), "--gold", str(gold)]) == 0
    assert "accuracy 80.0, over 5 right labels\naspect and sentiment jointly: macro-F1 87.5" in capsys.readouterr().out
    assert main(["evaluate", str(out), "--gold", str(gold), "--json", "--id-column", ""]) == 0
    assert json.loads(capsys.readouterr().out)["sentiment_accuracy"] == pytest.approx(200 / 3)
    assert main(["evaluate", str(out), "--gold", str(gold), "--sentiment-column", ""]) == 0
    assert "sentiment" not in capsys.readouterr().out


@pytest.mark.parametrize("has_sentiment", [True, False])
def test_the_report_counts_complaints_and_praise(tmp_path, has_sentiment):
    run, out = tagged_run(tmp_path, has_sentiment)
    page = "".join(tags_report(run, None, out, InProcess()).split())
    for shown in ("<th>complaints</th>", "<td>food</td><td>60.0%(3)</td><td>20.0%(1)</td>", '"negative",1.0,'):
        assert (shown in page) == has_sentiment


def test_keeping_a_column_called_sentiment_says_what_to_do(tmp_path, capsys):
    reviews = write_jsonl(tmp_path / "in.jsonl", [{"text": "Fine.", "sentiment": 5}])
    assert main(["tag", str(reviews), "--tagger", "any", "--keep", "sentiment", "--out", str(tmp_path / "out")]) == 2
    assert "rename the input's column" in capsys.readouterr().err


@pytest.mark.parametrize("id_column", ["id", ""])
def test_a_run_of_format_1_has_no_sentiment_to_score(tmp_path, id_column):
    out = shutil.copytree(STORED / "format-1" / "tags", tmp_path / "tags")
    gold = write_jsonl(tmp_path / "gold.jsonl", [row | {"labels": "room: pos"} for row in read_csv(REVIEWS)])
    evaluation = evaluate.run(
        evaluate.Options(folder=str(out), gold=str(gold), review_columns=ReviewColumns(id=id_column))
    )
    assert (evaluation.coverage.evaluated, evaluation.tags.sentiment_accuracy) == (20, None)


def test_an_experiment_keys_and_summarises_sentiment(tmp_path, capsys):
    examples = [Example("good food, bad staff", ("food", "staff"), sentiment=BOTH)]
    suites = [
        Suite("suite", ASPECTS, examples, examples),
        Suite("suite", ASPECTS, [replace(examples[0], sentiment={})], examples),
    ]
    method = SimpleNamespace(fit=lambda *_: scorer)
    scorer = SimpleNamespace(tag=WordScorer().tag, state=SimpleNamespace(facts=SimpleNamespace(words={})))
    options = experiment.Options(suites=[], shots=[1], seeds=1, variant=method, out=str(tmp_path))
    setup = (options, method, ModelReference("m", "r"), Compute("cpu", "fp32"), StoragePath.at(tmp_path))
    cells = [cell for suite in suites for cell in experiment._cells_of(suite, *setup)]
    assert cells[0].file != cells[1].file

    cells[0].run(threads=1)
    stored = StoragePath.at(STORED / "format-1" / "experiment")
    earlier = [replace(experiment.TRIAL_FORMAT.read(file), suite="earlier") for file in (stored / "cells").files()]
    summaries = experiment._summarise([experiment.TRIAL_FORMAT.read(cells[0].file), *earlier])
    assert [summary.joint_macro_f1 for summary in summaries] == [100, None, None]
    assert experiment._SUMMARIES.names == list(asdict(summaries[0]))
    assert "<th>joint macro-F1</th>" in experiment._report(published_run(stored), summaries, options.settings)
    experiment._print_summaries(summaries)
    assert "sentiment accuracy" in capsys.readouterr().out
    experiment._print_summaries(summaries[1:])
    assert "sentiment" not in capsys.readouterr().out


def sheet_rows(sheet):
    return list(csv.DictReader(io.StringIO(sheet.decode("utf-8-sig"), newline="")))


def test_the_sheet_offers_unsure_reviews_of_all_lengths():
    texts = [f"{'maybe' if size % 30 == 0 else 'good'} food{'!' * size}" for size in range(900)]
    texts += ["maybe food, refused", "maybe food " + "😀" * 20_000]
    scorer = WordScorer()
    rows = sheet_rows(labelling_sheet(scorer, [], {text: str(row) for row, text in enumerate(texts)}))
    assert scorer.tagged == 600
    assert all(row["text"] == texts[int(row["id"])] and int(row["id"]) < 900 for row in rows)
    lengths = sorted(len(row["text"]) for row in rows if row["text"].startswith("maybe"))
    assert lengths[0] < 300 < 600 < lengths[-1]
    assert list(rows[0].values())[2:] == ["", "", "food", "food: mixed"]


@pytest.mark.parametrize("sample", [{}, {"refused": "1"}, {"x" * 40_000: "1"}])
def test_no_cell_of_the_sheet_is_too_long_for_a_spreadsheet(sample):
    [row] = sheet_rows(labelling_sheet(WordScorer(), [Example("=" + "😀" * 20_000, ())], sample))
    assert 32_766 <= len(row["text"].encode("utf-16-le")) // 2 <= 32_767


@pytest.mark.parametrize("columns", [ReviewColumns(), ReviewColumns(["body"], "key", "topics", "mood")])
def test_a_filled_sheet_is_read_as_examples(tmp_path, columns):
    examples = [
        Example('- a list,\n"quoted"', ("room: size", "food"), "1e5", {"room: size": "mixed"}),
        Example("@home", (), "=A1", {"general": "neutral"}),
    ]
    sheet = labelling_sheet(WordScorer(), examples, {"=good food, bad staff": "007", "@home": "labelled already"})
    (tmp_path / "sheet.csv").write_bytes(sheet)
    assert read_examples(tmp_path / "sheet.csv", ASPECTS, columns) == (examples, 1)
    rows = sheet_rows(sheet)
    assert (list(rows[0]), rows[0]["text"][:2]) == (
        ["id", "text", "labels", "sentiment", "guess", "guessed_sentiment"],
        "'=",
    )
    rows[0] |= {"labels": rows[0]["guess"], "sentiment": rows[0]["guessed_sentiment"]}
    filled = write_csv(tmp_path / "sheet.csv", [list(rows[0]), *(row.values() for row in rows)])
    added = Example("=good food, bad staff", ("food", "staff"), "007", BOTH)
    assert read_examples(filled, ASPECTS, columns) == ([added, *examples], 0)
