"""From saved decisions to changes: a table for a catalogue, and files for Pywikibot."""

import os
import subprocess

import openpyxl
import pytest
from support import parse_jsonl, read_csv, review_runs, write_jsonl
from support.bulk import InProcess

from sortal.jobs.inputs.members import MemberIds
from sortal.storage import StoragePath
from sortal.tables import Reading
from sortal.taxonomy.decisions import Decision

AWKWARD = "=Bob's \"$(touch hit)\" `touch hit` é'''"


def accepted(name, titles=("Po",), action="create", **more):
    return {"decision": "accepted", "action": action, "name": name, "titles": list(titles), **more}


def test_cells_stay_text_and_each_change_comes_once(sortal, tmp_path):
    rows = [accepted(AWKWARD, ["@home"], ids=["007"], parent="Rivers"), {**accepted("Streams"), "decision": "declined"}]
    file = write_jsonl(tmp_path / "accepted.jsonl", rows * 2)
    for ending in ("csv", "xlsx", "jsonl"):
        summary = sortal("changes", file, "--to", tmp_path / f"changes.{ending}").err
        assert "New categories: 1. Additions: 1. Removals: 0." in summary
    wanted = [["", "", "create", AWKWARD, "Rivers"], ["007", "@home", "add", AWKWARD, "Rivers"]]
    sheet = openpyxl.load_workbook(tmp_path / "changes.xlsx", data_only=True).active
    assert [[cell or "" for cell in row] for row in sheet.values] == [
        ["id", "item", "action", "category", "parent"],
        *wanted,
    ]
    assert [list(row.values()) for row in parse_jsonl((tmp_path / "changes.jsonl").read_text("utf-8"))] == wanted
    assert list(read_csv(tmp_path / "changes.csv")[1].values()) == ["007", "'@home", "add", f"'{AWKWARD}", "Rivers"]


def test_the_script_hands_each_name_to_its_command_as_one_argument(sortal, tmp_path):
    folder, rows = tmp_path / "a folder", [accepted(AWKWARD, parent="Rivers"), accepted("-always", ["Io"], "remove")]
    for decisions in ([accepted("One"), accepted("Two")], rows):
        sortal("changes", write_jsonl(tmp_path / "in.jsonl", decisions), "--format", "pywikibot", "--to", folder)
    assert {path.name: path.read_text() for path in (folder / "add").iterdir()} == {"0001.txt": "[[Po]]\n"}
    page = f"Category:{AWKWARD}" + "{{-text-}}\n[[Category:Rivers]]\n"
    assert (folder / "categories.txt").read_text("utf-8") == "{{-start-}}\n{{-title-}}" + page + "{{-stop-}}\n"

    (tmp_path / "pwb").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')  # shows what the shell passes on
    (tmp_path / "pwb").chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}"}
    passed = subprocess.check_output(["sh", folder / "apply.sh", "-simulate"], env=environment, cwd=tmp_path)
    arguments = passed.decode().splitlines()
    assert arguments.count("-simulate") == 4
    assert {f"-to:Category:{AWKWARD}", "-from:Category:-always", f"-file:{folder}/remove/0001.txt"} <= set(arguments)
    assert not (tmp_path / "hit").exists()


@pytest.mark.parametrize(
    "name",
    ["Home > Mugs", "C# tools", "A]] {{B", "A|B", "A\nB", "A ~~~~", "50%25", "A &amp; B", "../A", ":A", "_", "é" * 128],
)
def test_a_title_that_a_wiki_cannot_hold_is_refused(sortal, tmp_path, name):
    for row in (accepted(name), accepted("Fine", [name]), accepted("Fine", parent=name)):
        command = [write_jsonl(tmp_path / "in.jsonl", [row]), "--format", "pywikibot", "--to", tmp_path / "wiki"]
        assert f"a wiki cannot hold these titles: {name!r}" in sortal("changes", *command, status=2).err
    assert not (tmp_path / "wiki").exists()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"name": "Rivers", "titles": ["Po"]}], "Sortal 0.1.0"),
        ([accepted("Rivers", action="merge")], "row 1: 'action' is one of create, add, remove: got 'merge'"),
        ([accepted("Rivers", [])], "'titles' is blank"),
        ([accepted("Rivers", ids=["1", "2"])], "2 ids for 1 titles"),
        ([accepted("Rivers", parent="rivers")], "its own parent"),
        ([accepted("Rivers"), accepted("Rivers", action="remove")], "both added to and removed from"),
    ],
)
def test_decisions_that_cannot_be_applied(sortal, tmp_path, rows, message):
    assert message in sortal("changes", write_jsonl(tmp_path / "in.jsonl", rows), status=2).err


def test_nothing_else_is_overwritten(sortal, tmp_path):
    file = write_jsonl(tmp_path / "in.jsonl", [accepted("Rivers")])
    assert "among the decisions" in sortal("changes", file, "--to", file, status=2).err
    assert "holds something else" in sortal("changes", file, "--format", "pywikibot", "--to", tmp_path, status=2).err


def test_products_of_one_title_each_keep_their_id(tmp_path):
    rows = [{"sku": sku, "title": title} for sku, title in (("1", "Cup"), ("2", "cup"), ("3", "Pan"))]
    files = [StoragePath.at(write_jsonl(tmp_path / "in.jsonl", rows))]
    assert MemberIds.open(files, "title", "id", Reading()) is None
    assert MemberIds.open(files, "title", "sku", Reading()).of(["Cup"], InProcess()) == {"Cup": ["1", "2"]}


def test_a_declined_removal_and_a_listed_name_leave_the_placements():
    kept = review_runs.placements([Decision(review_runs.POTS, ["Skillet"], ["P1"], "remove"), Decision("kitchen>Mugs")])
    assert [row["doubtful"] for row in kept] == [[], [], []]
    assert [[one["name"] for one in row["suggestions"]] for row in kept] == [[review_runs.PANS], [review_runs.POTS], []]
