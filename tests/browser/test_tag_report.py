"""The tag report in a real browser, on made-up results."""

import subprocess
from dataclasses import replace
from shutil import which

import numpy as np
import pytest
from support.browser import report_of
from support.tag_runs import DECEMBER, Stays, write_report

from sortal.aspects.definitions import Aspect
from sortal.jobs.report import cross_tables

SCRIPT = "</script><img src=x onerror=alert(1)>"
A4_TEXT_WIDTH = 688  # pixels, within the page's margins


def text_of(page, selector):
    return " ".join(page.inner_text(selector).split())


def ranking(page):
    """Give each aspect's number of complaints, in the order shown."""
    rows = page.locator("#ranking tbody tr").evaluate_all(
        "rows => rows.map(row => [row.querySelector('a').textContent, row.querySelector('small').textContent])"
    )
    return [(name, int(count.replace(",", ""))) for name, count in rows]


def true_ranking(stays, is_shown):
    complaints, mentions = ((stays.opinions[is_shown, :-1] == 1).sum(0), (stays.opinions[is_shown, :-1] > 0).sum(0))
    order = np.lexsort((-mentions, -complaints))
    return [*((stays.aspects[index].name, complaints[index]) for index in order), ("general (catch-all)", 0)]


def test_a_filter_applies_to_everything_and_survives_a_reload(tmp_path):
    stays = Stays().with_noise_at_the_harbour().draw()
    stays.hotels = np.where(np.arange(6000) < 3, SCRIPT, stays.hotels)
    with report_of(write_report(stays.publish(tmp_path, ending=SCRIPT), tmp_path)) as page:
        assert ranking(page) == true_ranking(stays, slice(None))
        assert page.locator("#ranking").bounding_box()["y"] < 300
        headings = page.locator("h2").all_inner_texts()
        assert headings == ["Trends", "What changed", "By hotel", "By rating", "In their own words", "How it ran"]
        assert "hotel Harbour: complaints about noise rose" in text_of(page, "#changes")
        assert SCRIPT in text_of(page, "#quotes")
        few = page.locator("#breakdowns tr", has_text=SCRIPT)
        assert (few.locator("td.small").count(), few.locator("td.above").count()) == (5, 0)

        page.get_by_role("button", name="Show only hotel Harbour").click()
        is_shown = stays.hotels == "Harbour"
        assert ranking(page) == true_ranking(stays, is_shown)
        assert "noise ▲ rose" in text_of(page, "#ranking")
        is_recent = is_shown & (stays.days >= DECEMBER)
        assert f"({(stays.opinions[is_recent, 0] == 1).sum()} of {is_recent.sum()})" in text_of(page, "#trends")
        assert f" 5 {(is_shown & (stays.ratings == 5)).sum()} " in text_of(page, "#breakdowns")
        sources = page.locator("#quotes blockquote:visible small").all_inner_texts()
        assert len(sources) > 20
        for review_id, day, hotel, _ in (source.split(" · ") for source in sources):
            row = int(review_id.removeprefix("r"))
            assert (day, hotel, stays.hotels[row]) == (str(stays.days[row]), "Harbour", "Harbour")

        page.get_by_label("date", exact=True).select_option("2025-12")
        page.reload()
        assert ranking(page) == true_ranking(stays, is_recent)
        page.get_by_label("hotel", exact=True).select_option("Garden")
        assert text_of(page, "#changes") == "Nothing rose or fell beyond chance."
        page.get_by_role("button", name="Clear filters").click()
        page.get_by_label("hotel", exact=True).select_option(SCRIPT)
        assert "too few recent reviews" in text_of(page, "#changes")
        assert "these shares are rough" in text_of(page, "#ranking")


def test_many_aspects_print_whole_and_keep_their_names_on_a_phone(tmp_path, monkeypatch):
    monkeypatch.setattr(cross_tables, "_NUMBERS_FOR_COLUMNS", 40_000)  # as in a run too large to combine filters
    monkeypatch.setattr(cross_tables, "_NUMBERS_FOR_COMBINATIONS", 0)
    stays = Stays(1500, aspects=23).draw()
    with report_of(write_report(stays.publish(tmp_path), tmp_path)) as page:
        table = page.locator("#breakdowns .wide").first
        assert table.evaluate("table => (table.scrollLeft = 200, table.scrollLeft)") > 100
        assert table.locator("tbody th").first.bounding_box()["x"] == pytest.approx(table.bounding_box()["x"], abs=1)

        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH
        assert page.evaluate("[...document.querySelectorAll('.wide')].every(t => t.scrollWidth <= t.clientWidth + 1)")
        bar = page.locator(".track i").first
        assert bar.evaluate("bar => getComputedStyle(bar).printColorAdjust") == "exact"
        assert bar.bounding_box()["width"] > 20
        assert page.locator("#breakdowns thead th:visible").count() == 2 * (23 + 2 * 3)
        if which("pdftotext"):
            page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
            printed = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
            assert all(f"the {aspect.name} was" in " ".join(printed.split()) for aspect in stays.aspects)

        page.emulate_media(media="screen")
        page.get_by_label("hotel", exact=True).select_option("Garden")
        page.get_by_label("rating", exact=True).select_option("2")
        assert "The filter on hotel was cleared" in text_of(page, "#scope")
        assert ranking(page) == true_ranking(stays, stays.ratings == 2)


def test_no_sentiment_doubtful_dates_and_a_renamed_aspect(tmp_path):
    stays = Stays(200).draw()
    previous = stays.publish(tmp_path / "before")
    stays.aspects[0] = Aspect("quiet", formerly=("noise",))
    run = stays.publish(tmp_path, {"date": ["1/2/2025"] * 200}, has_sentiment=False)
    with report_of(write_report(run, tmp_path, replace(previous, finished="2025-12-29"))) as page:
        shown = text_of(page, "body")
        assert shown.startswith("What the reviews talk about")
        assert "complain" not in shown
        assert "--date-order dmy" in shown
        assert dict(ranking(page))["quiet"] == (stays.opinions[:, 0] > 0).sum()
        assert page.locator("#since-last-run tr", has_text="formerly noise").inner_text().endswith("+0.0")
        assert page.locator("#quotes blockquote:visible").count() == 15
