"""A file as users really save it gives the same rows as a clean one, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import rows_of, write_jsonl
from support.bulk import refresh

from sortal import InputError
from sortal.aspects.examples import ReviewColumns
from sortal.jobs.inputs.reviews import Reviews
from sortal.language.cleaning import clean
from sortal.storage import StoragePath
from sortal.tables import Reading, Table, as_list, find_files

ROWS = [["007", 'Good, but "small"; café'], ["1e5", "Two\nlines"], ["x1", "=1+1"]]


def delimited(delimiter=",", header=("id", "text"), before=(), rows=ROWS, end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=end).writerows([*before, header, *rows])
    return text.getvalue()


def json_lines():
    extras = [[], [{"url": "x"}], "none"]
    return "\n\n".join(json.dumps({"ID": i, "images": e, "Text": t}) for (i, t), e in zip(ROWS, extras))


def read(path, names=("id", "text"), encoding="utf-8"):
    rows = Table(StoragePath.at(path), "text", Reading(encoding)).rows(names)
    return [cells if isinstance(cells, str) else list(cells) for _, cells in rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", delimited().encode()),
        ("a.csv", delimited(";", end="\r\n").encode("utf-8-sig")),
        ("a.csv", delimited("\t").encode("utf-16")),
        ("a.tsv", delimited("\t").encode()),
        ("a.csv", delimited(";", before=[["Reviews, all of them"], []]).encode()),
        ("a.csv", delimited(rows=[ROWS[0], [], ["", ""], ["id", "text"], *ROWS[1:]]).encode()),
        ("A.CSV", delimited(header=("Id", " TEXT ")).encode()),
        ("a.csv.gz", gzip.compress(delimited().encode())),
        ("a.json", json_lines().encode()),
        ("a.jsonl.bz2", bz2.compress(json_lines().encode("utf-8-sig"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_saved_forms(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == ROWS


def test_workbook_with_notes_first(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Exported on Monday"])
    sheet = book.create_sheet("Reviews")
    for row in [["A title"], [], ["id", "Text"], ["007", "Good"], [8, "Bad"]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    refresh(tmp_path / "a.xlsx", tmp_path / "out")
    assert rows_of(tmp_path / "out") == [{"id": "007", "shout": "GOOD"}, {"id": "8", "shout": "BAD"}]


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=9), min_size=1).map(lambda t: f"x{t}"), min_size=1))
def test_any_text_survives_csv(tmp_path_factory, texts):
    rows = [[str(i), text] for i, text in enumerate(texts)]
    file = tmp_path_factory.mktemp("csv") / "a.csv"
    file.write_bytes(delimited(rows=rows, end="\r\n").encode())
    assert read(file) == rows


def test_unmarked_encoding_is_never_guessed(tmp_path):
    file = tmp_path / "a.csv"
    for encoding, option in (("cp1252", "windows-1252"), ("utf-16-le", "utf-16le")):
        file.write_bytes(delimited().encode(encoding))
        with pytest.raises(InputError, match=r"a\.csv.*--encoding"):
            read(file)
        assert read(file, encoding=option) == ROWS


def test_missing_column_lists_the_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Export\nReview Text;Developer Reply Text\nGood;Thanks\n")
    with pytest.raises(InputError, match=r"'Review Text', 'Developer Reply Text'.*--text-column"):
        Reviews.open(str(tmp_path / "a.csv"))


def test_one_column_keeps_its_commas(tmp_path):
    (tmp_path / "a.csv").write_text('text\nGood, but small\n"Two\nlines"\n')
    assert read(tmp_path / "a.csv", ["text"]) == [["Good, but small"], ["Two\nlines"]]


def test_line_breaks_in_a_large_csv(tmp_path):
    rows = [[str(i), "line\n" * 200] for i in range(6000)]
    (tmp_path / "a.csv").write_text(delimited(rows=rows))
    assert read(tmp_path / "a.csv") == rows


def test_a_broken_row_costs_only_itself(tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"never closed\n2,fine\n3,too,many\n4,"also fine"\n5,  \n6,ok\n7,ok\n')
    refresh(tmp_path / "a.csv", tmp_path / "out")
    assert [row["id"] for row in rows_of(tmp_path / "out")] == ["2", "4", "6", "7"]
    rejects = [(row["file"], row["row"], row["reason"][:9]) for row in rows_of(tmp_path / "out", "rejects")]
    assert rejects == [("a.csv", 2, "malformed"), ("a.csv", 4, "malformed"), ("a.csv", 6, "the text ")]


def test_json_numbers_stay_as_written(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": 1e5, "text": "a \\ud83d"}\n{"id": 2.50, "text": "b"}\n{"id": 3, "te')
    refresh(tmp_path / "a.jsonl", tmp_path / "out")
    assert rows_of(tmp_path / "out") == [{"id": "1e5", "shout": "A ?"}, {"id": "2.50", "shout": "B"}]
    assert rows_of(tmp_path / "out", "rejects")[0]["row"] == 3


def test_truncated_download_is_refused(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(delimited(rows=ROWS * 9999).encode())[:-50])
    with pytest.raises(InputError, match="cannot read"):
        read(tmp_path / "a.csv.gz")


def test_parquet_folder(tmp_path):
    parts = {"month=1": {"text": ["a"], "stars": [4.0]}, "month=2": {"text": ["b"], "stars": pa.nulls(1)}}
    for folder, columns in parts.items():
        (tmp_path / "in" / folder).mkdir(parents=True)
        pq.write_table(pa.table(columns), tmp_path / "in" / folder / "part-0.parquet")
        (tmp_path / "in" / folder / ".part-0.parquet.crc").write_text("x")
    (tmp_path / "in" / "_SUCCESS").touch()
    refresh(Reviews.open(str(tmp_path / "in"), keep=["month", "stars"]), tmp_path / "out")
    assert rows_of(tmp_path / "out") == [
        {"id": "month=1/part-0.parquet:1", "shout": "A", "month": "1", "stars": "4"},
        {"id": "month=2/part-0.parquet:1", "shout": "B", "month": "2", "stars": ""},
    ]
    assert [file.parent.name for file in find_files(tmp_path / "in" / "*=2" / "*.parquet")] == ["month=2"]


def test_two_text_columns_and_the_latest_of_each_id(tmp_path):
    days = [("a", "2024-02-01", "new"), ("a", "2024-01-31T23:00:00Z", "old"), ("b", "", "only")]
    file = write_jsonl(tmp_path / "a.jsonl", [{"id": i, "at": at, "title": "t", "body": b} for i, at, b in days])
    columns = ReviewColumns(text=["title", "body"])
    assert refresh(Reviews.open(str(file), columns), tmp_path / "all").counts.repeated_ids == 1
    assert len(rows_of(tmp_path / "all")) == 3
    refresh(Reviews.open(str(file), columns, latest_by="at"), tmp_path / "out")
    assert rows_of(tmp_path / "out") == [{"id": "a", "shout": "T\nNEW"}, {"id": "b", "shout": "T\nONLY"}]


def test_limits_on_rows(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"text": "x" * 1_000_001}, {"text": "a"}, {"text": "b"}])
    refresh(tmp_path / "a.jsonl", tmp_path / "out")
    assert "1,000,000" in rows_of(tmp_path / "out", "rejects")[0]["reason"]
    with pytest.raises(InputError, match="limit for one row"):
        read(write_jsonl(tmp_path / "b.jsonl", [{"text": "x" * 16_000_000}]))


def test_lists_in_cells():
    assert as_list("a; b") == as_list('["a", "b"]') == as_list("['a', 'b']") == as_list(["a", " b"]) == ["a", "b"]
    assert (as_list(" "), as_list(None), as_list("[]")) == (None, None, [])


def test_html_is_cleaned_and_other_angle_brackets_stay():
    assert clean("Good.<br /><br />It&#34;s R&amp;D <b>now</b>") == 'Good.\nIt"s R&D now'
    assert clean("a <mask> </s> 1<2 <script> AT&T&copy") == "a <mask> </s> 1<2 <script> AT&T&copy"
