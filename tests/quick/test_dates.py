"""Dates as people write them, in kept columns and in `--latest-by`."""

from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from support import rows_of, write_jsonl
from support.bulk import refresh
from support.tag_runs import Stays, summary_of

from sortal.jobs.inputs.reviews import Reviews
from sortal.jobs.report.date_columns import read_days
from sortal.jobs.report.periods import Periods
from sortal.jobs.runs.tag_files import TrendOptions, write_trend_options
from sortal.storage import StoragePath


def summary_with_dates(cells, folder, **options):
    stays = Stays(len(cells)).draw()
    run = stays.publish(folder, {"date": cells})
    write_trend_options(TrendOptions(**options), run, StoragePath.at(folder))
    return summary_of(run, folder)


def reviews_by_period(summary):
    return {value: counts.reviews for column, value, counts in summary.breakdowns() if column == "date"}


def test_spellings_of_a_day():
    spellings = """2025-01-14 | 2025-01-14T23:30:00.123-08:00 | 2025/1/14 | 20250114 | 20250114093000 | 14/01/2025
        | 14.1.2025 | 14/1/25 9:05 PM | 14.01.25 | 14-Jan-25 | Jan 14, 2025 | Tuesday, 14th January 2025 at 5pm
        | Tue Jan 14 10:00:00 +0000 2025 | Reviewed in Canada on January 14, 2025 | 14 janvier 2025 | 14. Jänner 2025
        | 14 de enero de 2025 | 2025年1月14日 | 1736848800 | 1736848800000 | 45671 | 45671.75"""
    cells = [cell.strip() for cell in spellings.split("|")]
    days = read_days("created_at", pa.array(cells), "dmy")
    assert dict(zip(cells, days.tolist())) == dict.fromkeys(cells, date(2025, 1, 14))


def test_what_is_no_day():
    cells = ["", "yesterday", "14 Jan", "4.5", "3.1.24", "31/02/2025", "AB-2025-01-14", "45671", "Galaxy 10 2020"]
    assert np.isnat(read_days("model", pa.array(cells), "dmy")).all()


@pytest.mark.parametrize("cells", [["1/14/2025", "1/2/2025", "4/3/2025"], ["14/1/2025", "2/1/2025", "3/4/2025"]])
def test_one_date_shows_the_order_of_its_column(tmp_path, cells):
    summary = summary_with_dates(cells, tmp_path)
    assert (reviews_by_period(summary), summary.kept.warnings) == ({"2025-01": 2, "2025-04": 1}, [])


@pytest.mark.parametrize("cells", [["1/2/2025", "1/2/2025", "6/5/2025"], ["1/14/2025", "14/1/2025", "6/5/2025"]])
def test_dates_whose_order_is_unknown_name_the_option(tmp_path, cells):
    summary = summary_with_dates(cells, tmp_path)
    [warning] = summary.kept.warnings
    assert ("--date-order dmy" in warning, summary.coding.dates) == (True, None)
    assert reviews_by_period(summary_with_dates(cells, tmp_path, date_order="mdy"))["2025-06"] == 1


def test_unreadable_and_stray_dates_are_counted_apart(tmp_path):
    cells = ["2025-01-05", "2025-06-05"] * 20 + ["1970-01-01", "2125-01-01", "last week", ""]
    summary = summary_with_dates(cells, tmp_path, period="quarter")
    assert reviews_by_period(summary) == {"2025 Q1": 20, "2025 Q2": 20, "before 2025 Q1": 1, "no date": 3}
    assert "1 of the cells in 'date' cannot be read as dates, such as 'last week'" in summary.kept.warnings[0]


def test_a_date_column_that_holds_no_dates_is_named(tmp_path):
    [warning] = summary_with_dates(["2025-01-05", "3 days ago", "a week ago"], tmp_path).kept.warnings
    assert "cannot be read as dates, such as '3 days ago'" in warning


@pytest.mark.parametrize(
    ("last", "labels"),
    [
        (date(2025, 1, 9), ["2025-01-08", "2025-01-09"]),
        (date(2025, 1, 26), ["week of 2025-01-06", "week of 2025-01-13", "week of 2025-01-20"]),
        (date(2025, 12, 2), ["2025-10", "2025-11", "2025-12"]),
    ],
)
def test_periods_suit_the_span(last, labels):
    assert Periods.covering({date(2025, 1, 8): 1, last: 1}, None, 3, date(2026, 1, 1)).labels()[:-2] == labels


def test_latest_by_takes_the_order_that_its_dates_show(tmp_path):
    days = ["2/1/2024 9:00 AM", "1/3/2024", "1/14/2024", "2/1/2024 1:00 PM", "2/1/2024 11:00 AM"]
    file = write_jsonl(tmp_path / "in.jsonl", [{"id": "a", "text": day, "at": day} for day in days])
    refresh(Reviews.open(str(file), latest_by="at"), tmp_path / "out")
    assert [row["shout"] for row in rows_of(tmp_path / "out")] == ["2/1/2024 1:00 PM"]
