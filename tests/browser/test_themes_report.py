"""Deciding on themes in a real browser."""

from dataclasses import asdict

from support import STORED
from support.browser import report_of

from sortal.aspects.definitions import Aspect, read_aspects
from sortal.jobs.inputs.decisions import read_declined
from sortal.jobs.report.page import render
from sortal.jobs.runs.record import read_run
from sortal.jobs.steps.themes import CATCH_ALL, PublishedTheme
from sortal.storage import StoragePath
from sortal.tables import Reading

AWKWARD = 'no: "é" # </textarea></script><script>alert(1)</script>'


def test_decisions_survive_a_reload_and_are_saved_as_an_aspects_file(tmp_path):
    themes = [PublishedTheme(name, AWKWARD, 5, [f"Café {name} {AWKWARD}"], True) for name in ("pool", "gym", "spa")]
    own = Aspect("price", AWKWARD)
    run = read_run(StoragePath.at(STORED / "format-1" / "themes"))
    report = render("themes", run, themes=themes, reviews=20, other_aspects=[asdict(own), asdict(CATCH_ALL)])
    (tmp_path / "report.html").write_text(report, encoding="utf-8")
    with report_of(tmp_path) as page:
        for button in ("Accept pool", "Accept gym", "Decline spa"):
            page.get_by_role("button", name=button).click()
        gym = page.locator("[data-name=gym]")
        gym.get_by_text("Edit").click()
        gym.get_by_label("Name").fill("Price")
        page.get_by_text("Save accepted").click()
        assert 'Two aspects are named "price"' in page.inner_text("#status")
        gym.get_by_label("Name").fill("fitness")
        page.reload()
        page.fill("#search", "cafe pool")
        assert page.inner_text("#status") == "2 accepted, 1 declined; 1 of 3 shown"
        for kind in ("accepted", "declined"):
            with page.expect_download() as download:
                page.get_by_text(f"Save {kind}").click()
            download.value.save_as(tmp_path / download.value.suggested_filename)
    saved = read_aspects(str(tmp_path / "aspects.yaml"))
    assert saved == [own, Aspect("pool", AWKWARD), Aspect("fitness", AWKWARD), CATCH_ALL]
    assert [name for name, _ in read_declined(str(tmp_path / "declined.jsonl"), Reading())] == ["spa"]
