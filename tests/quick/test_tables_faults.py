"""Every row of every file is a result, a reject, or named as skipped. What can be read in two ways is refused."""

import json
import lzma
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import rows_of, write_jsonl
from support.bulk import refresh

from sortal import InputError
from sortal.aspects.examples import ReviewColumns
from sortal.errors import OutageError
from sortal.jobs.cli.parser import parse
from sortal.jobs.inputs.reviews import Reviews
from sortal.storage import StoragePath
from sortal.tables import Reading, Table, as_list, as_text, json_records, opening
from sortal.tables.moments import read_moment


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.csv"):
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return save


def read(file, names=("id", "text"), **options):
    table = Table(StoragePath.at(file), "text", Reading(**options))
    table.require({"text": "--text-column"})
    return [cells if isinstance(cells, str) else list(map(as_text, cells)) for _, cells in table.rows(names)]


def workbook(file, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file


STRAY = [["1", '"Never again'], ["2", "Fine"], ["3", 'A screen of 5"'], ["4", "Good"]]


def test_stray_quotes_in_tab_separated_text_are_text(saved, caplog):
    assert read(saved("\n".join(map("\t".join, [["id", "text"], *STRAY])), "a.tsv")) == STRAY
    assert "--quoted-rows keep" in caplog.text


def test_a_quoted_cell_that_holds_rows_of_a_csv_is_ambiguous(saved):
    file = saved("\n".join(map(",".join, [["id", "text"], *STRAY])))
    with pytest.raises(InputError, match=r"a\.csv, row 2: .*3 lines.*--quoted-rows"):
        read(file)
    assert read(file, quoted_rows="split") == STRAY
    assert read(file, quoted_rows="keep") == [["1", "Never again\n2,Fine\n3,A screen of 5"], ["4", "Good"]]


def test_stray_quotes_are_noticed_where_a_space_follows_each_comma(saved):
    with pytest.raises(InputError, match="--quoted-rows"):
        read(saved("\n".join(map(", ".join, [["id", "text"], *STRAY]))))


@pytest.mark.parametrize("text", ["Pros:\n1, clean\n2, quiet", "Good\nclean,quiet", "Dear.\n\nLoud, too."])
def test_prose_of_several_lines_is_one_cell(saved, text):
    assert read(saved(f'id,text\n1,"{text}"\n')) == [["1", text]]


def test_like_sheets_are_named_and_can_be_chosen(tmp_path, caplog):
    months = {"May": [["id", "text"], [1, "a"]], "June": [["text", "id"], ["b", 2]]}
    file = workbook(tmp_path / "a.xlsx", Notes=[["Exported"]], **months)
    with pytest.raises(InputError, match=r"'May', 'June'.*--sheet"):
        read(file)
    assert read(file, sheets=["june"]) == [["2", "b"]]
    assert read(file, sheets=["May", "June"]) == [["1", "a"], ["2", "b"]]
    with pytest.raises(InputError, match="no sheet 'jule'"):
        read(file, sheets=["May", "Jule"])
    assert read(workbook(file, Notes=[["Exported"]], May=months["May"])) == [["1", "a"]]
    assert "Skipped sheet 'Notes'" in caplog.text


def test_workbook_escapes_and_damage(tmp_path):
    file = workbook(tmp_path / "a.xlsx", Reviews=[["id", "text"], [1234567890123456, "a_x000D_\nb"]])
    assert read(file) == [["1234567890123456", "a\r\nb"]]
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: -60 if name.endswith("sheet2.xml") else None].split(b"</row")[0])
    with pytest.raises(InputError, match=r"cannot read .*b\.xlsx"):
        read(tmp_path / "b.xlsx")


def test_a_folder_is_read_whole_or_its_files_are_named(tmp_path, saved, caplog):
    saved(lzma.compress(b"text\na\n"), "in/a.csv.xz")
    for name in ("notes.txt", "_old.csv", "_SUCCESS"):
        saved("text\nx\n", f"in/{name}")
    with zipfile.ZipFile(tmp_path / "in" / "b.zip", "w") as archive:
        archive.writestr("export/b.jsonl", '{"text": "b"}')
        archive.writestr("__MACOSX/export/._b.jsonl", "")
    refresh(tmp_path / "in", tmp_path / "out")
    assert [row["shout"] for row in rows_of(tmp_path / "out")] == ["A", "B"]
    assert caplog.messages[0].endswith(": '_old.csv', 'notes.txt'.")
    with zipfile.ZipFile(tmp_path / "in" / "b.zip", "a") as archive:
        archive.writestr("c.csv", "text\nc\n")
    with pytest.raises(InputError, match=r"holds 2 files.*'c\.csv'"):
        read(tmp_path / "in" / "b.zip")


@pytest.mark.parametrize(
    "content",
    [
        "id,channel,comment\n1,mail,Dirty\n2,text,Rude\n",
        "who,channel\n\nAnn,mail\n\nBo,text\n\nCy,mail\n",
        ",channel,comment\n0,text,Rude\n",
        "who,channels\nAnn,mail;text;phone\nBo,mail\n",
        "comment\nRude\ntext\nDirty\n",
    ],
)
def test_a_value_is_not_taken_for_the_header(saved, content):
    with pytest.raises(InputError, match="has no column 'text'"):
        read(saved(content))


def test_rows_above_the_header_are_named(saved, caplog):
    assert (
        read(saved("Hotel,Harbour\nMonth,May\nid,text\n1,a\n")) == read(saved("Text\nid,text\n1,a\n")) == [["1", "a"]]
    )
    assert "Skipped rows above the header: 2" in caplog.text
    file = saved("Hotel,Harbour\nstars,text\n1,a\n")
    with pytest.raises(InputError, match="--header-row 2"):
        read(file)
    assert read(file, ["text"], header_row=2) == [["a"]]


def test_json_documents(saved, monkeypatch):
    monkeypatch.setattr(json_records, "_CHUNK", 7)
    array = '\n[{"id": 1e5, "text": "a ] b"},\n null, {"id": 2, "text": "c", "score": NaN}]\n'
    assert read(saved(array, "a.json")) == [["1e5", "a ] b"], "the item is not a JSON object", ["2", "c"]]
    with pytest.raises(InputError, match="item 4: the array is never closed"):
        read(saved(array.rstrip("]\n"), "a.json"))
    for columns in ({"id": {"0": 1}, "text": {"0": "a"}}, {"id": [1, 2], "text": ["a", "b"]}):
        for indent in (None, 2):
            with pytest.raises(InputError, match='orient="records"'):
                read(saved(json.dumps(columns, indent=indent), "a.json"))


def test_text_that_may_be_cut_is_a_reject(saved):
    file = saved("id,text,reply\n1,Good, but loud,\n2,ok,\n3,first\nand then, more,\n4,ok,\n5,ok,\n")
    outcomes = [row[0] if isinstance(row, list) else row.partition(":")[0] for row in read(file)]
    assert outcomes == ["malformed row", "2", "malformed row", "malformed row", "4", "5"]
    assert "4 cells" in read(saved("id,text,reply\n1,Good, but loud,\n"))[0]
    assert read(saved('id,text\n1,"a, b",\n2,c,\n')) == [["1", "a, b"], ["2", "c"]]
    file = saved("id,text,reply\n1,a\n")
    assert "--short-rows" in read(file)[0]
    assert read(file, short_rows=True) == [["1", "a"]]


@pytest.mark.parametrize(
    "second",
    ["id,text,hotel\n2,b,y", '\ufeff"id","hotel","text"\n2,y,b', "ID,Text\n2,b", "stars,text,id,more\n5,b,2,"],
)
def test_joined_exports_are_each_read_by_their_own_header(saved, second):
    assert read(saved(f"id,hotel,text\n1,x,a\n{second}\n")) == [["1", "a"], ["2", "b"]]


def test_renamed_columns_are_refused(tmp_path, saved):
    with pytest.raises(InputError, match="row 3 is a further header, with no column 'id'"):
        read(saved("id,hotel,text\n1,x,a\nkey,text,place\n2,b,y\n"))
    with pytest.raises(InputError, match="row 3 is a further header, with no column 'text'"):
        read(saved("id,text\n1,a\nid,comment\n2,b\n"))
    assert read(saved("id,channel,text\nann9,mail,a\nDavid,text,b\n")) == [["ann9", "a"], ["David", "b"]]
    saved("id,text\n1,a\n", "in/a.csv")
    saved("key,text\n2,b\n", "in/b.csv")
    with pytest.raises(InputError, match=r"b\.csv has no column 'id'.*--id-column"):
        refresh(tmp_path / "in", tmp_path / "out")
    refresh(Reviews.open(str(tmp_path / "in"), ReviewColumns(id="")), tmp_path / "out")
    assert [row["id"] for row in rows_of(tmp_path / "out")] == ["a.csv:2", "b.csv:2"]


def test_written_lists():
    names = ["Rivers of Spain", "King's Lynn", 'The "Tagus"; basin', "x" * 80]
    assert as_list(str(np.array(names))) == as_list(str(list(np.array(names)))) == as_list(str(tuple(names))) == names
    assert (as_list("['a' 1 nan]"), as_list("[sic]"), as_list("NaN")) == (["a", "1"], ["[sic]"], None)
    for unreadable in (str(np.array(["a"] * 2000)), "['a', 'b", "[a, b]"):
        with pytest.raises(InputError, match="cut short or badly quoted"):
            as_list(unreadable)


def test_placeholders_are_rejects(tmp_path):
    texts = ["NULL", "nan", "#N/A", {"en": "a"}, "Null and void", "a", "b", "c"]
    refresh(write_jsonl(tmp_path / "a.jsonl", [{"text": text} for text in texts]), tmp_path / "out")
    reasons = [row["reason"] for row in rows_of(tmp_path / "out", "rejects")]
    assert reasons[:3] == [f"the text is only the placeholder {text!r}" for text in texts[:3]]
    assert len(rows_of(tmp_path / "out")) == 4


def test_dates_are_compared_as_dates(tmp_path, saved, capsys):
    def latest(*moments, **options):
        rows = [{"id": "a", "text": str(index), "at": moment} for index, moment in enumerate(moments)]
        file = write_jsonl(tmp_path / "a.jsonl", rows)
        refresh(Reviews.open(str(file), reading=Reading(**options), latest_by="at"), tmp_path / "out")
        return moments[int(rows_of(tmp_path / "out")[0]["shout"])]

    assert latest("20240131", "2023-01-05", "20230601120000", "NULL") == "20240131"
    assert "Skipped rows whose id has a later row: 3" in capsys.readouterr().err
    assert latest("99999999", "20240131", "7") == "99999999"
    assert latest("01/02/2024", "02/01/2024", date_order="dmy") == "01/02/2024"
    with pytest.raises(InputError, match=r"row 1: .*--date-order"):
        latest("01/02/2024")
    with pytest.raises(InputError, match="cannot compare a date with a number"):
        latest("2024-01-31", "45000")


def test_spellings_of_a_date():
    same = ["2024/01/31", "2024.1.31", "31 Jan 2024", "January 31, 2024", "2024/01/31 01:00 +0100", "31.01.2024"]
    assert {read_moment(text, "dmy") for text in same} == {read_moment("2024-01-31 00:00:00 UTC", None)}
    for text in ("2024/31/01", "01/31/2024", "yesterday", "31 Jan", "inf", "2024-01-31 10:00 CST"):
        with pytest.raises(InputError, match="needs numbers or dates"):
            read_moment(text, "dmy")


def test_binary_ids_are_hexadecimal_and_binary_text_is_a_reject(tmp_path):
    columns = {"id": pa.array([b"\xff\x01", b"\xfe\x02"], pa.binary(2)), "text": [b"a", b"caf\xe9"]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == [["ff01", "a"], "the column 'text' is not UTF-8 text"]


def test_a_file_that_is_rewritten_while_it_is_read(saved):
    rows = Table(StoragePath.at(saved("text\na\nb\n")), "text").rows(["text"])
    next(rows)
    saved("text\nc\n")
    with pytest.raises(InputError, match="changed while it was read"):
        list(rows)


def test_an_outage_is_not_taken_for_damage(saved, monkeypatch):
    def unavailable(file):
        raise OSError("AWS Error SERVICE_UNAVAILABLE (HTTP status 503) during HeadObject operation")

    monkeypatch.setattr(opening.FileVersion, "of", unavailable)
    with pytest.raises(OutageError):
        read(saved("text\na\n"))


def test_flags():
    flags = "--sheet a --sheet b --header-row 2 --quoted-rows keep --short-rows --date-order dmy"
    _, options = parse(f"tag a.csv --tagger t --out o {flags}".split())
    assert options.reading == Reading("utf-8", 2, ["a", "b"], "keep", True, "dmy")
