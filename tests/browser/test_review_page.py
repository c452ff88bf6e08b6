"""Deciding on names, proposals and placements in a real browser, on made-up results."""

import subprocess
from shutil import which

import pytest
from support import parse_jsonl, read_csv, review_runs
from support.browser import report_of
from support.review_runs import MUGS, PANS, PLAYERS, POTS, SCRIPT

from sortal.jobs.inputs.decisions import read_declined, read_declined_decisions
from sortal.jobs.inputs.known import KnownNames
from sortal.tables import Reading


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page, folder):
    """Save both files into a folder, and give the accepted rows."""
    for kind in ("accepted", "declined"):
        with page.expect_download() as download:
            button(page, f"Save {kind}").click()
        download.value.save_as(folder / download.value.suggested_filename)
    return parse_jsonl((folder / "accepted.jsonl").read_text(encoding="utf-8"))


def test_proposals_survive_a_reload_are_saved_whole_and_reach_the_next_run(sortal, tmp_path):
    saved = tmp_path / "saved"
    with report_of(review_runs.proposals_page(tmp_path)) as page:
        press(page, "j", "o")
        button(page, "Decline only the name Racket players").click()
        press(page, "a", "m", "Tab", "Space", "a", "d")
        page.reload()
        counted = "2 accepted, 1 declined, 0 undecided; names turned down: 1; unticked: 1; 3 of 3 shown"
        assert page.inner_text("#status") == counted
        page.evaluate("location.href = 'about:blank'")
        page.wait_for_url("about:blank")
        page.go_back()
        assert page.inner_text("#status") == counted
        assert not page.get_by_role("checkbox", name="Arno").is_checked()
        lines = [
            page.get_by_text(title).evaluate("text => getComputedStyle(text).textDecorationLine")
            for title in ("Adige", "Arno")
        ]
        assert lines == ["none", "line-through"]
        players, rivers = save(page, saved)
    assert players == {
        "decision": "accepted",
        "action": "create",
        "name": "Tennis players",
        "parent": "Sportspeople",
        "set": "Sportspeople: word",
        "scope": None,
        "titles": PLAYERS,
        "ids": [f"{number:04}" for number in range(68)],
    }
    assert (rivers["action"], rivers["titles"]) == ("add", ["Adige", "Po", "Tiber"])

    again = review_runs.proposals(read_declined_decisions(str(saved), Reading()))
    assert [([name["name"] for name in row["suggestions"]], row["titles"]) for row in again] == [
        (["Tennis players", "Athletes"], PLAYERS),
        (["Rivers of Italy", "Streams"], ["Adige", "Po", "Tiber"]),
    ]
    assert list(KnownNames.open(str(saved), "categories", Reading()).names()) == ["Tennis players", "Rivers of Italy"]
    sortal("changes", saved, "--to", tmp_path / "changes.csv")
    table = [list(row.values()) for row in read_csv(tmp_path / "changes.csv")]
    assert len(table) == 1 + 68 + 3
    assert table[68] == ["0067", "Zoé Montaño", "add", "Tennis players", "Sportspeople"]


def test_a_name_is_edited_or_chosen_and_a_large_set_is_saved_whole(tmp_path):
    saved = tmp_path / "saved"
    with report_of(review_runs.names_page(tmp_path)) as page:
        press(page, "j", "d", "o")
        button(page, "Accept Ponds").click()
        press(page, "e")
        page.keyboard.type("Dark ponds")  # these letters are no commands here
        press(page, "Tab")
        page.keyboard.type("Waters")
        press(page, "Enter")
        page.reload()
        [row] = save(page, saved)
        assert (row["action"], row["name"], row["parent"], len(row["titles"])) == (
            "create",
            "Dark ponds",
            "Waters",
            130,
        )
        assert [name for name, _ in read_declined(str(saved), Reading())] == ["Lakes"]
        press(page, "j", "u")
        assert save(page, saved) == []


def test_placements_become_changes_and_what_was_declined_stays_away(sortal, tmp_path):
    saved = tmp_path / "saved"
    with report_of(review_runs.placements_page(tmp_path)) as page:
        shown = page.inner_text("body")
        for evidence in (f"Now in: {POTS}", "It lacks the words: stoneware", "Nearest members: Blue mug", "Like names"):
            assert evidence in shown
        press(page, "j", "a", "a", "d")
        button(page, f"Accept adding Cup (007) to {MUGS}").click()
        page.reload()
        save(page, saved)
    assert [list(row.values()) for row in parse_jsonl(sortal("changes", saved, "--format", "jsonl").out)] == [
        ["P1", "Skillet", "add", PANS, ""],
        ["007", "Cup", "add", MUGS, ""],
        ["P1", "Skillet", "remove", POTS, ""],
    ]
    again = review_runs.placements(read_declined_decisions(str(saved), Reading()))
    assert [[one["name"] for one in row["suggestions"]] for row in again] == [[PANS], [POTS], [MUGS]]


def test_search_members_focus_and_names(tmp_path):
    with report_of(review_runs.proposals_page(tmp_path)) as page:
        assert SCRIPT in page.inner_text("body")
        for words, count in (("members", 0), ("accept", 0), ("TIBER italy", 1), ("Montano", 1)):
            page.fill("#search", words)
            assert page.locator(".set:visible").count() == count
            assert page.inner_text("#status").endswith(f"{count} of 3 shown")
        assert page.inner_text("mark") == "Zoé Montaño (0067)"
        page.fill("#search", "")
        button(page, "Show all 68 members of Tennis players").click()
        assert page.locator(".set").first.get_by_role("checkbox").count() == 68

        names = page.locator(".set button").evaluate_all("buttons => buttons.map(button => button.ariaLabel)")
        assert len(set(names)) == len(names) > 9
        button(page, "Decline Icy moons").click()
        for _ in range(45):
            press(page, "Shift+Tab")
            assert page.evaluate(
                "document.activeElement.getBoundingClientRect().top"
                " >= document.querySelector('.tools').getBoundingClientRect().bottom"
            )
        page.select_option("#filter", "declined")
        assert page.locator(".set:visible b").all_inner_texts() == ["Icy moons"]
        assert page.locator(".wide th").first.evaluate("name => getComputedStyle(name).position") == "sticky"

        for box in page.locator(".set:visible").get_by_role("checkbox").all():
            box.uncheck()
        button(page, "Accept Icy moons").click()
        assert page.inner_text("#status") == "Tick a member first, or decline."


@pytest.mark.skipif(not which("pdftotext"), reason="pdftotext is not on PATH")
def test_print_has_every_member_and_the_verdicts(tmp_path):
    with report_of(review_runs.proposals_page(tmp_path)) as page:
        press(page, "j", "a")
        page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], encoding="utf-8")
    printed = " ".join(text.split())
    assert [title for title in PLAYERS if title not in printed] == []
    assert "Tennis players accepted" in printed
    assert "Save" not in printed
