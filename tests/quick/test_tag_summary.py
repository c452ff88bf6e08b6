"""The counts and quotes that the tag report holds, and how they keep to their room."""

import numpy as np
import pytest
from support.tag_runs import Stays, summary_of, write_report

from benchmarks.speed.generated_tags import aspects_named, publish, results_table
from sortal.jobs.report import cross_tables, quotes


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr(cross_tables, "_NUMBERS_FOR_COLUMNS", 12_000)
    monkeypatch.setattr(cross_tables, "_NUMBERS_FOR_COMBINATIONS", 2_000)
    monkeypatch.setattr(quotes, "_ROOM", 60_000)


def test_a_large_run_keeps_to_its_room_and_still_counts_every_review(tmp_path, little_room):
    stays = Stays(20_000)
    products = np.char.add("p", stays.rng.integers(0, 300, 20_000).astype(str))
    is_rare = (stays.days.astype(str) > "2025-12") & (stays.rng.random(20_000) < 0.012)
    products[products == "p7"], products[:30], products[is_rare] = "p8", "p7", "p7"
    stays.complaint_rates[is_rare, 0] = 0.9
    run = stays.draw().publish(tmp_path, {"product": products})
    summary = summary_of(run, tmp_path)
    assert sum(table.numbers.size for table in summary.tables) <= 14_000 + 3 * 14 * 27  # and a row for all others
    assert summary.coding.filters[-1].values[0] == "p7"  # it is rare, and it changed
    for name in run.keep:
        counts = [counts for column, _, counts in summary.breakdowns() if column == name]
        assert sum(one.reviews for one in counts) == 20_000
        assert sum(one.complaints for one in counts).tolist() == (stays.opinions == 1).sum(0).tolist()
    chosen = quotes.choose_quotes(summary.results, summary.coding, ["product"])
    assert any((quote.cells, quote.aspect, quote.sentiment) == (["p7"], 0, "negative") for quote in chosen)
    assert (write_report(run, tmp_path) / "report.html").stat().st_size < 150_000


def test_empty_files_and_reviews_with_no_label_are_counted(tmp_path):
    aspects, kept = aspects_named(1)[:1], {"date": ["2025-01-01", "2025-05-01"], "hotel": ["", ""]}
    table = results_table(aspects, np.zeros((2, 1), int), kept)
    run = publish(tmp_path, aspects, [table[:0], table])
    summary = summary_of(run, tmp_path)
    assert (summary.total.reviews, summary.total.mentions.tolist(), summary.coding.has_sentiment) == (2, [0], True)
    assert '"quotes":[]' in (write_report(run, tmp_path) / "report.html").read_text()


def test_each_kept_column_gets_its_use(tmp_path):
    stays = Stays(60).draw()
    columns = {
        "replied": (stays.days + 3).astype(str),
        "store_id": ["101", "102"] * 30,
        "price": ["1,299", "9,5", ""] * 20,
        "order": [f"A{number}" for number in range(60)],
        "text": ["Fine."] * 60,
        "empty": [""] * 60,
    }
    kept = summary_of(stays.publish(tmp_path, columns), tmp_path).kept
    assert (kept.dates.name, kept.averaged) == ("date", ["rating", "price"])
    assert [column.name for column in kept.filters] == ["hotel", "rating", "replied", "store_id", "price"]
    assert [column.name for column in kept.filters if column.is_verdict] == ["rating"]
