"""`export` to files and to workbooks."""

import shutil
from dataclasses import replace

import openpyxl
import pyarrow as pa
import pytest
from support import STORED, rows_of, write_jsonl
from support.bulk import InProcess, refresh, shouting
from support.tag_runs import Stays

from sortal.aspects.definitions import Aspect
from sortal.aspects.examples import read_examples
from sortal.jobs.bulk import source
from sortal.jobs.bulk.staging import stage
from sortal.jobs.inputs.reviews import Reviews
from sortal.jobs.runs.record import write_run
from sortal.jobs.runs.tag_files import texts_folder
from sortal.jobs.steps import workbook
from sortal.jobs.steps.review_texts import write_texts
from sortal.schemas import tags_schema
from sortal.storage import StoragePath

ASPECTS = [Aspect("food"), Aspect("=general", catch_all=True)]
SCHEMA = tags_schema([aspect.name for aspect in ASPECTS])


def complain_about_food(batch):
    tags = {"labels": ["food"], "top": "food", "scores": {"food": 0.9, "=general": 0.1}}
    rows = [
        {"reason": "foreign"}
        if text.startswith("Kalt")
        else tags | {"evidence": [("food", text[:50])], "sentiment": [("food", "negative")]}
        for text in batch["text"].to_pylist()
    ]
    return pa.Table.from_pylist(rows, SCHEMA)


def tagged(texts, tmp_path):
    rows = [{"id": f"00{number}", "text": text, "shop": "1e5"} for number, text in enumerate(texts)]
    reviews = Reviews.open(str(write_jsonl(tmp_path / "in.jsonl", rows)), keep=["shop"])
    out, runner, scratch = StoragePath.at(tmp_path / "out"), InProcess(), StoragePath.at(tmp_path / "scratch")
    scorer = replace(shouting(load=lambda threads: complain_about_food), output=SCHEMA)
    run = replace(refresh(reviews, tmp_path / "out", scorer), aspects=ASPECTS, keep=["shop"])
    cache = run.folder_of("results", out).parent / "cache"
    write_texts(runner, stage(reviews, runner, scratch), cache, scratch / "texts", texts_folder(run, out))
    write_run(run, out / "run.json")
    return tmp_path / "out"


def sheets_of(file):
    book = openpyxl.load_workbook(file)
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
    return {sheet.title: list(sheet.values) for sheet in book}


def column(sheet, name):
    return [row[sheet[0].index(name)] for row in sheet[1:]]


def test_a_workbook_has_each_review_and_reject_with_its_own_text(tmp_path, sortal, monkeypatch):
    monkeypatch.setattr(source, "FLUSH_BYTES", 900)  # several files of results
    texts = ["=1+1", "Kalt", "{=SUM(A1)}", "", "https://example.com", "=1+1", "<r>a & b</r>", "007"]
    sortal("export", tagged(texts, tmp_path), "--to", tmp_path / "tags.xlsx")
    sheets = sheets_of(tmp_path / "tags.xlsx")
    assert list(sheets) == ["Summary", "Reviews", "Rejects", "Breakdown"]
    assert column(sheets["Reviews"], "text") == [text for text in texts if text not in ("Kalt", "")]
    assert sheets["Reviews"][1][:6] == ("000", "1e5", "=1+1", "food", "food: negative", "negative")
    assert [(row[0], row[-1]) for row in sheets["Rejects"][1:]] == [("001", "Kalt"), ("003", None)]
    assert [row[:3] for row in sheets["Summary"][2:4]] == [("food", 6, 1), ("=general", 0, 0)]
    assert read_examples(tmp_path / "tags.xlsx", ASPECTS).labelled[0].sentiment == {"food": "negative"}


def test_what_a_sheet_or_a_cell_cannot_hold_is_said(tmp_path, sortal, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 4)
    texts = [*"abcde", "x" * 40_000]
    said = sortal("export", tagged(texts, tmp_path), "--format", "xlsx", "--to", tmp_path / "tags.xlsx").err
    sheets = sheets_of(tmp_path / "tags.xlsx")
    assert [column(sheets[name], "text") for name in sheets if "Reviews" in name] == [
        [*"abc"],
        [*"de", "x" * 32_767],
    ]
    for note in ("these 6 are in the sheets 'Reviews' to 'Reviews 2'", "such as row 4, a text was cut"):
        assert note in said
        assert note in str(sheets["Summary"])


def test_the_summary_has_the_changes_and_the_breakdown_adds_up(tmp_path, sortal):
    stays = Stays(1200, aspects=1)
    stays.complaint_rates[stays.days.astype(str) > "2025-12", 0] = 0.5
    stays.draw().publish(tmp_path / "out")
    sortal("export", tmp_path / "out", "--to", tmp_path / "tags.xlsx")
    sheets = sheets_of(tmp_path / "tags.xlsx")
    assert "All reviews: complaints about noise rose to" in str(sheets["Summary"])
    for name in ("date", "hotel", "rating"):
        complaints = [row[4] for row in sheets["Breakdown"] if (row[0], row[3]) == (name, "noise")]
        assert sum(complaints) == (stays.opinions[:, 0] == 1).sum()


@pytest.mark.parametrize("name", ["names", "tags", "wiki", "missing", "themes", "experiment"])
def test_every_kind_of_run_is_exported_to_a_file_in_every_format(tmp_path, sortal, name):
    out = STORED / "format-1" / name
    for kind in ("jsonl", "csv"):
        assert sortal("export", out, "--to", tmp_path / f"rows.{kind}").out == ""
        assert (tmp_path / f"rows.{kind}").read_bytes().decode() == sortal("export", out, "--format", kind).out
    said = sortal("export", out, "--to", tmp_path / "rows.xlsx").err
    _, results, *_ = sheets_of(tmp_path / "rows.xlsx").values()
    assert [row[0] for row in results[1:]] == [next(iter(row.values())) for row in rows_of(out)]
    assert ("did not store its reviews' texts" in said) == (name == "tags")


def test_an_export_with_no_rows_is_an_empty_file(tmp_path, sortal):
    sortal("export", STORED / "format-1" / "tags", "--rejects", "--to", tmp_path / "none.jsonl")
    assert (tmp_path / "none.jsonl").read_bytes() == b""


def test_a_wrong_target_or_a_failure_changes_no_file(tmp_path, sortal):
    out = shutil.copytree(STORED / "format-1" / "tags", tmp_path / "out")
    (earlier := tmp_path / "earlier.xlsx").write_text("earlier")
    assert "not a plain file" in sortal("export", out, "--to", tmp_path, status=2).err
    assert "part of the run" in sortal("export", out, "--to", out / "run.json", status=2).err
    assert "ends in .xlsx" in sortal("export", out, "--format", "csv", "--to", earlier, status=2).err
    assert "no filtered rows" in sortal("export", out, "--filtered", "--to", earlier, status=2).err
    assert earlier.read_text() == "earlier"
