"""Any table, in any format, dialect and compression, is read back as it was written, or the user is told."""

import csv
import io
import json
import lzma
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal import InputError
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table

COLUMNS = ["id", "text", "note"]
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
COMPRESSIONS = st.sampled_from(["", *CODECS, ".xz", ".zip"])
PIECES = [
    '"',
    '""',
    "'",
    "\\",
    ",",
    ", ",
    ";",
    "\t",
    "|",
    "\n",
    "\r\n",
    "\nr7,a,b\n",
    "\nr8\ta\tb",
    "text",
    "é😍",
    "a b",
]


def tables(pieces):
    """Draw a header and rows. Cells have no spaces at their ends, which no reader keeps."""
    cell = st.lists(st.sampled_from(pieces), max_size=5).map("".join).map(str.strip)
    rows = st.lists(st.tuples(cell, cell), min_size=1, max_size=6)

    def arranged(columns, drawn):
        records = [dict(zip(COLUMNS, (f"r{index}", *cells))) for index, cells in enumerate(drawn)]
        return [columns, *([record[name] for name in columns] for record in records)]

    return st.builds(arranged, st.permutations(COLUMNS) | st.just(COLUMNS[:2]), rows)


def save(folder, name, content, compression):
    file = folder / f"{name}{compression}"
    if compression == ".zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)
    elif compression == ".xz":
        file.write_bytes(lzma.compress(content, preset=0))
    else:
        with pa.output_stream(str(file), compression=CODECS.get(compression)) as stream:
            stream.write(content)
    return StoragePath.at(file)


def read(file, header, reading=Reading()):
    remarks = Remarks()
    rows = [cells for _, cells in Table(file, "text", reading).rows(header, remarks)]
    return [cells if isinstance(cells, str) else list(cells) for cells in rows], remarks.messages()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@settings(max_examples=200)
@given(
    tables(PIECES),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    COMPRESSIONS,
)
def test_quoted_text(folder, table, delimiter, quoting, line_end, encoding, compression):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end).writerows(table)
    file = save(folder, "a.csv", text.getvalue().encode(encoding), compression)
    assert read(file, table[0], Reading(quoted_rows="keep")) == (table[1:], [])
    try:
        rows, messages = read(file, table[0])
    except InputError as error:
        rows, messages = None, [str(error)]
    assert rows == table[1:] or any("--quoted-rows keep" in message for message in messages)


@settings(max_examples=150)
@given(tables(['"', '"', ",", ";", "word", " "]), COMPRESSIONS)
def test_tab_separated_text_that_was_never_quoted(folder, table, compression):
    file = save(folder, "a.tsv", "\n".join(map("\t".join, table)).encode(), compression)
    try:
        rows, _ = read(file, table[0])
    except InputError as error:
        assert "--quoted-rows split" in str(error)
        rows, _ = read(file, table[0], Reading(quoted_rows="split"))
    assert len(rows) == len(table) - 1
    for row, written in zip(rows, table[1:]):  # a cell that is wholly in quotes loses them
        assert [cell.replace('"', "") for cell in row] == [cell.replace('"', "") for cell in written]


@settings(max_examples=100)
@given(tables(PIECES), st.sampled_from(["lines", "array", "indented", "parquet", "workbook"]), COMPRESSIONS)
def test_other_formats(folder, table, form, compression):
    records, sink = [dict(zip(table[0], row)) for row in table[1:]], io.BytesIO()
    if form == "parquet":
        pq.write_table(pa.Table.from_pylist(records), sink, row_group_size=2)
    elif form == "workbook":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append([cell.replace("\r", "_x000D_") for cell in row])  # as Excel writes it
        book.save(sink)
    elif form == "lines":
        sink.write("\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode())
    else:
        sink.write(json.dumps(records, indent=2 if form == "indented" else None).encode())
    name = {"parquet": "a.parquet", "workbook": "a.xlsx"}.get(form, "a.json")
    assert read(save(folder, name, sink.getvalue(), compression), table[0]) == (table[1:], [])
