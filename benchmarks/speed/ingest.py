"""`sortal ingest` beside gensim's `segment_wiki`, on a small dump repeated with distinct titles. Needs gensim."""

import argparse
import bz2
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sortal.jobs.console import print_table

from .timing import seconds_and_memory


def write_dump(sample: str, megabytes: int, folder: Path) -> Path:
    """A multistream dump with its index, as Wikimedia publishes them: 100 pages in each stream."""
    xml = bz2.decompress(Path(sample).read_bytes())
    head, pages = xml[: xml.index(b"<page>")], re.findall(rb"<page>.*?</page>\n", xml, re.DOTALL)
    copies = round(megabytes * 1e6 / sum(map(len, pages)))
    pages = [page.replace(b"</title>", b" %d</title>" % copy, 1) for copy in range(copies) for page in pages]
    streams = [pages[start : start + 100] for start in range(0, len(pages), 100)]
    dump = folder / f"{megabytes}-multistream.xml.bz2"
    with dump.open("wb") as file, bz2.open(folder / f"{megabytes}-multistream-index.txt.bz2", "wt") as index:
        file.write(bz2.compress(head))
        for own, packed in zip(streams, ThreadPoolExecutor().map(lambda own: bz2.compress(b"".join(own)), streams)):
            index.write(f"{file.tell()}:0:title\n" * len(own))
            file.write(packed)
        file.write(bz2.compress(b"</mediawiki>"))
    return dump


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", help="a pages-articles dump, as bz2")
    parser.add_argument("--megabytes", type=int, default=500, help="of XML")
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for size in (args.megabytes // 10, args.megabytes):
            dump = write_dump(args.sample, size, Path(scratch))
            rows.append(
                ["sortal ingest", size, *seconds_and_memory("sortal", "ingest", dump, "--out", f"{scratch}/{size}")]
            )
        options = ["-f", dump, "-o", f"{scratch}/gensim.json", "-w", len(os.sched_getaffinity(0))]
        rows.append(["segment_wiki", size, *seconds_and_memory("gensim.scripts.segment_wiki", *options)])
    print_table(["command", "MB of XML", "seconds", "peak MB"], rows)
    print(f"{rows[2][2] / rows[1][2]:.1f} times as fast")


if __name__ == "__main__":
    main()
