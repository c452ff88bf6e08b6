"""Fuzz the table reader, which must give only rows or a one-line `InputError`.

    python -m benchmarks.fuzz.tables --seconds 600

Each execution mutates a seed of one format, and may then compress it and damage the result. A workbook's XML is mutated
inside its archive, so that the parser is reached. An input that gives anything else is saved in `--out`.
"""

import argparse
import contextlib
import csv
import datetime
import faulthandler
import io
import json
import logging
import lzma
import random
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from sortal.errors import InputError
from sortal.storage import StoragePath
from sortal.tables import Reading, Table, as_list, as_text
from sortal.tables.moments import read_moment

COLUMNS = ["id", "text", "labels", "at"]
ROWS = [
    ["007", 'Good, but "small"; café', "['a' 'b']", "2024/01/31 10:00 UTC"],
    ["r2", "Two\nlines\twith a tab", '["a", "b"]', "31 Jan 2024"],
    ["r3", "NULL", "a;b", "20240131"],
    ["r4", "Plain", "", "01/02/2024"],
]
TOKENS = [
    *(bytes([byte]) for byte in b"\"',;\t|\r\n[]{}<>\\\0\xff"),
    *(b"text", b"id,text\n", b"text\tid\n", b"\xef\xbb\xbf", b"\xff\xfe", b"\\ud83d", b"1e999", b"NaN", b"null"),
    *(b"99999999999", b"-1", b"XFD1048576", b"_x000D_", b"&#0;", b"[" * 2000, b"9" * 5000),
]
READINGS = [
    *[Reading()] * 4,
    Reading(quoted_rows="split", short_rows=True, date_order="dmy"),
    Reading(quoted_rows="keep", header_row=2, sheets=["Sheet", "More"], date_order="mdy"),
    Reading(encoding="windows-1252"),
]
ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
MOST_SECONDS = 60  # for one execution; then the process ends, with its stack and the input left in `--out`


def zipped(members: Mapping[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as writer:
        for name, content in members.items():
            writer.writestr(name, content)
    return archive.getvalue()


def delimited_seed(delimiter: str, encoding: str = "utf-8", title: bool = False) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([*([["A title"], []] if title else []), COLUMNS, *ROWS])
    return text.getvalue().encode(encoding)


def parquet_seed(table: pa.Table, compression: str) -> bytes:
    sink = io.BytesIO()
    pq.write_table(table, sink, compression=compression, row_group_size=3)
    return sink.getvalue()


def excel_seed() -> bytes:
    book, sink = openpyxl.Workbook(), io.BytesIO()
    for row in [COLUMNS, *ROWS, [5, True, 0.5, datetime.datetime(2024, 1, 31, 12)], [6, "#N/A", datetime.timedelta(2)]]:
        book.active.append(row)
    book.create_sheet("More").append(["Notes"])
    book.save(sink)
    return sink.getvalue()


def open_document_seed() -> bytes:
    cell = '<table:table-cell office:value-type="string" table:number-columns-repeated="1"><text:p>{}</text:p>'
    rows = ("".join(f"{cell.format(text)}</table:table-cell>" for text in row) for row in [COLUMNS, *ROWS])
    body = "".join(f'<table:table-row table:number-rows-repeated="1">{row}</table:table-row>' for row in rows)
    sheet = f'<office:spreadsheet><table:table table:name="Sheet">{body}</table:table></office:spreadsheet>'
    return zipped(
        {
            "mimetype": b"application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": b"<manifest:manifest></manifest:manifest>",
            "content.xml": f"<office:document-content>{sheet}</office:document-content>".encode(),
        }
    )


def make_seeds() -> list[tuple[str, bytes]]:
    """Make a small, sound file of each format and dialect, each after its ending."""
    objects = [dict(zip(COLUMNS, row)) for row in ROWS]
    typed = {
        "id": pa.array([b"\xff" * 16, b"a" * 16], pa.binary(16)),
        "text": [b"Good", b"caf\xe9"],
        "labels": [["a"], None],
        "at": [datetime.datetime(2024, 1, 31, tzinfo=datetime.UTC), None],
    }
    return [
        (".csv", delimited_seed(",")),
        (".csv", delimited_seed(";", "utf-8-sig", title=True) * 2),
        (".csv", b'text\nGood, but small\n"Two\nlines"\n'),
        (".tsv", delimited_seed("\t")),
        (".tsv", delimited_seed("\t", "utf-16")),
        (".jsonl", "\n".join(map(json.dumps, objects)).encode()),
        (".json", json.dumps(objects, indent=1).encode()),
        (".parquet", parquet_seed(pa.Table.from_pylist(objects), "snappy")),
        (".parquet", parquet_seed(pa.table(typed), "none")),
        (".xlsx", excel_seed()),
        (".ods", open_document_seed()),
    ]


def mutated(content: bytes, chance: random.Random) -> bytes:
    """Flip, overwrite, insert, delete or copy a few runs of bytes."""
    data = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 4, 8])):
        start, source = chance.randint(0, len(data)), chance.randint(0, len(data))
        match chance.randrange(6):
            case 0 | 1 if start < len(data):
                data[start] ^= 1 << chance.randrange(8)
            case 2:
                data[start : start + 1] = chance.randbytes(1)
            case 3:
                data[start:start] = chance.choice(TOKENS)
            case 4:
                del data[start : start + chance.choice([1, 2, 10, 10_000])]
            case _:
                data[start:start] = data[source : source + chance.randint(1, 80)]
    return bytes(data)


def make_input(ending: str, seed: bytes, chance: random.Random) -> tuple[str, bytes]:
    """Make a damaged file from a seed. Returns its name and content."""
    if ending in (".xlsx", ".ods") and chance.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(seed)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice([name for name in members if not name.startswith(("docProps", "xl/theme"))])
        content = zipped(members | {name: mutated(members[name], chance)})
    else:
        content = mutated(seed, chance)
    if chance.random() < 0.75:
        return f"input{ending}", content
    compression = chance.choice([*ARROW_CODECS, ".xz", ".zip"])
    if compression == ".zip":
        content = zipped({f"input{ending}": content}, chance.choice([zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2]))
    elif compression == ".xz":
        content = lzma.compress(content, preset=0)
    else:
        sink = pa.BufferOutputStream()
        with pa.CompressedOutputStream(sink, ARROW_CODECS[compression]) as stream:
            stream.write(content)
        content = sink.getvalue().to_pybytes()
    return f"input{ending}{compression}", mutated(content, chance) if chance.random() < 0.5 else content


def read(file: Path, reading: Reading) -> str:
    """Read a file and its cells as the commands do, and say how that ended."""
    try:
        table = Table(StoragePath.at(file), "text", reading)
        table.require({"text": "--text-column"})
        for _, cells in table.rows(COLUMNS):
            if not isinstance(cells, str):
                texts = [as_text(cell) for cell in cells]
                "".join(texts).encode()
                with contextlib.suppress(InputError):
                    as_list(cells[2])
                with contextlib.suppress(InputError):
                    read_moment(texts[3], reading.date_order)
    except InputError as error:
        if len(str(error).splitlines()) != 1:
            raise
        return "refused"
    return "read"


def main() -> int:
    parser = argparse.ArgumentParser(description="Fuzz the table reader.")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="a folder for findings (default: a temporary one)")
    options = parser.parse_args()
    out = options.out or Path(tempfile.mkdtemp(prefix="sortal-fuzz-"))
    out.mkdir(parents=True, exist_ok=True)
    logging.getLogger("sortal").setLevel(logging.ERROR)
    faulthandler.enable()

    chance, seeds, deadline = random.Random(options.seed), make_seeds(), time.monotonic() + options.seconds
    outcomes, findings = Counter[str](), set[str]()
    while time.monotonic() < deadline:
        ending, seed = chance.choice(seeds)
        name, content = make_input(ending, seed, chance)
        (file := out / name).write_bytes(content)
        faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
        try:
            outcomes[f"{ending} {read(file, chance.choice(READINGS))}"] += 1
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic of a library's Rust code is no `Exception`
            outcomes[f"{ending} FAILED"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (finding := f"{type(error).__name__} at {frame.filename}:{frame.lineno}") not in findings:
                findings.add(finding)
                (saved := out / f"finding-{len(findings)}-{name}").write_bytes(content)
                print(f"{saved}: {finding}: {error!r:.200}", flush=True)
        file.unlink()
    faulthandler.cancel_dump_traceback_later()
    print(f"{outcomes.total():,} executions, {len(findings)} findings: {dict(sorted(outcomes.items()))}")
    return 1 if findings else 0


if __name__ == "__main__":
    raise SystemExit(main())
