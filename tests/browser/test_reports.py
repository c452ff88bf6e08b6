"""Reports in a real browser. These are the only tests that need one."""

import shutil

import pytest
from support import EXAMPLES, read_csv, rows_of, write_jsonl
from support.browser import report_of, shown_in

SCRIPT = "</script><script>alert(1)</script>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("names", "Moons of Saturn"),
        ("tags", "mean rating"),
        ("paper-tagger", "Words: bedroom"),
        ("wiki", "Titan is the largest moon of Saturn. It has a thick atmosphere."),
        ("missing", "Create it with 5, from Rivers"),
        ("themes", "Themes that no aspect caught"),
        ("experiment", "suite 1 1"),
        ("generator", "Loss"),
    ],
)
def test_each_kind_of_report(example_run, name, text):
    assert text in shown_in(example_run(name))


def test_the_tag_report(models_in_this_process, sortal, tagger_folder, tmp_path):
    texts = [f"The breakfast {SCRIPT} was cold.", "Lovely breakfast.", "Far too noisy at night.", ""]
    days = ["2026-01-05", "2026-01-20", "2026-04-01", ""]
    rows = [{"text": text, "stars": stars, "day": day} for text, stars, day in zip(texts, (1, 4, 2, 5), days)]
    command = ["--tagger", tagger_folder, "--keep", "stars", "--keep", "day", "--out", tmp_path / "out"]
    sortal("tag", write_jsonl(tmp_path / "in.jsonl", rows), *command)
    sortal("tag", write_jsonl(tmp_path / "in.jsonl", [*rows, rows[2]]), *command)
    shown = shown_in(tmp_path / "out")
    for part in (
        SCRIPT,
        "50.0% 2.50",
        "breakfast 66.7% 50.0% -16.7",
        "2026-04: 2",
        "1 × the text is empty",
        "is the same",
    ):
        assert part in shown


def test_search_and_decisions_that_the_next_run_reads(models_in_this_process, sortal, tmp_path):
    rows, out = read_csv(EXAMPLES / "sets.csv"), tmp_path / "out"
    rows[0]["title"] += f" '\"{SCRIPT}"
    command = ["suggest", write_jsonl(tmp_path / "in.jsonl", rows), "--out", out]
    sortal(*command)
    before = {row["set"]: row["suggestions"][0]["name"] for row in rows_of(out)}
    with report_of(out) as page:
        assert SCRIPT in page.inner_text("body")
        for words, button in (("SET-1", "Decline"), ("set-2", "Decline"), ("set-2", "Accept")):
            page.fill("#search", words)
            assert page.locator(".set:visible").count() == 1
            page.locator(".set:visible").get_by_role("button", name=button).first.click()
        for kind in ("accepted", "declined"):
            with page.expect_download() as download:
                page.get_by_text(f"Save {kind}").click()
            download.value.save_as(tmp_path / download.value.suggested_filename)
            (tmp_path / f"{kind} nothing.jsonl").touch()
    sortal(*command, "--known", tmp_path / "accepted*.jsonl", "--declined", tmp_path / "declined*.jsonl")
    after = {row["set"]: row["suggestions"][0] for row in rows_of(out)}
    assert [name for name in after if after[name]["name"] != before[name]] == ["set-1"]
    assert [name for name in after if after[name]["exists"]] == ["set-2"]


def test_filtered_groups_are_no_rejects_and_new_proposals_are_flagged(example_run, sortal, tmp_path):
    out = shutil.copytree(example_run("missing"), tmp_path / "out")
    command = ["discover", example_run("wiki"), "--precision", "fp32", "--out", out]
    (tmp_path / "declined.txt").write_text("Rivers of France\n")
    sortal(*command, "--declined", tmp_path / "declined.txt")
    shown = shown_in(out)
    assert "Filtered 1 × declined" in shown
    assert "Rejects" not in shown
    sortal(*command)
    assert "Rivers of France new" in shown_in(out)
