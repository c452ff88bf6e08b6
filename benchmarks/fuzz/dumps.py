"""Fuzz the dump readers and the step from wikitext to plain text.

    python -m benchmarks.fuzz.dumps --seconds 600

Each input is a mutated seed. It must give pages, rejects or a one-line `InputError`, and must not stall.
"""

import argparse
import bz2
import faulthandler
import gzip
import io
import json
import random
import tarfile
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

import pyarrow as pa

from sortal.actors.parser import ParserActor
from sortal.errors import InputError
from sortal.jobs.bulk import shards
from sortal.jobs.bulk.tasks import Runner
from sortal.jobs.inputs.dumps import Dumps
from sortal.storage import StoragePath
from sortal.wikipedia.files import find_dumps

SLOW_SECONDS = 3  # of CPU time, for one input
STALLED_SECONDS = 60

PAGES = {
    "Rope": "{{Infobox|a={{w|b}}}}\n== Use ==\n'''{{PAGENAME}}''' is {{convert|5|to|7|m}} of {{Item|hemp|n=2}}."
    "<ref name=a>{{cite|x}}</ref> [[File:a.png|thumb|[[b]]]] [[Category:Tools|R]]",
    "Ada": ":''See [[Eda]].''\n{{nihongo|Ada|エイダ}} ({{birth date|1815|12|10}}) &amp; [http://a.example b]<!-- c -->"
    "\n{|\n|a\n|}\n<nowiki>[[Category:No]]</nowiki>{{Box}}",
    "Cord": "#REDIRECT [[Rope]]",
    "Line": "Line may be: {{disambiguation}}",
    "Talk:Rope": "Is it?",
    "Category:Tools": "{{Box}} [[Category:Things]] {{Category redirect|Gear}}",
    "Template:Item": "{{#if:{{{n|}}}|{{{n}}} }}[[{{ucfirst:{{{1}}}}}]]{{#switch:{{{n}}}|1|2=s|#default={{Item}}}}",
    "Template:Infobox": "<div>{{{a}}}</div><includeonly>[[Category:Items]]{{Box}}</includeonly>",
    "Template:Box": "#REDIRECT [[Template:Infobox]]",
}
WIKITEXT_TOKENS = (
    "{{ }} {{{ }}} [[ ]] [ ] {| |} | = == '' ''' : # * \n <ref> </ref> <ref <!-- --> <b> </b> <div <nowiki> <br> < > "
    "<noinclude> <onlyinclude> <li> &#x110000; &#xD800; &#0; &amp; {{Item| {{w| {{#if: {{#switch: {{{1| {{lang| "
    '{{as_of|1|0013|2}} {{PAGENAME}} [[Category: [http://a __HIDDENCAT__ ( ) , ; ² ß " 1= \t'
).split(" ")
WIKITEXT_TOKENS.append(" ")
BRACKETS = [
    *((opening, "]]") for opening in ("[[", "[[a|", "[[http://a ")),
    *((opening, "}}") for opening in ("{{", "{{lang|", "{{Item|")),
    *(("{{{", "}}}"), ("[http://a ", "]"), ("<b>", "</b>"), ("<b ", "/>"), ("<li>", ""), ("\n{|\n|", "\n|}")),
]
FILE_TOKENS = [
    token.encode()
    for token in (
        "<page> </page> <revision> </revision> <text/> <ns>x</ns> <ns>14</ns> <id>99999999999999999999</id> <title/> "
        '<redirect/> <siteinfo/> <![CDATA[ &#0; <!DOCTYPE null [] {} -1 1e999 true "" \\ud800 \\u0000 \n \0 , : " 9'
    ).split(" ")
]

Files = dict[str, bytes]  # by name


class InProcess(Runner):
    """Runs each task at once."""

    def width(self) -> int:
        return 2

    def map(self, task, calls):
        return [task(*arguments) for arguments in calls]

    def compute(self, stage, folders, units):
        raise NotImplementedError


def xml_parts(pages: dict[str, str]) -> list[bytes]:
    """Write a dump's header, each of its pages, and its end."""
    header = (
        '<?xml version="1.0" encoding="utf-8"?><mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo>'
        '<dbname>w</dbname><namespaces><namespace key="14">Category</namespace></namespaces></siteinfo>'
    )
    written = [
        f"<page><title>{title}</title><revision><id>1</id><timestamp>2020</timestamp><text>{escape(text)}</text>"
        "</revision></page>"
        for title, text in pages.items()
    ]
    return [part.encode() for part in (header, *written, "</mediawiki>")]


def json_lines(records: Sequence[object]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def archived(content: bytes) -> bytes:
    packed, entry = io.BytesIO(), tarfile.TarInfo("part")
    entry.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()[: 1024 + len(content) + 1024]


CIRRUS_PAGE = {"title": "A", "namespace": 0, "version": 1, "category": ["Tools"], "template": ["Template:B"]}
ENTERPRISE_PAGE = {"name": "A", "namespace": {"identifier": 0}, "categories": [{"name": "Category:Tools"}]}
SEEDS = {
    "xml": b"".join(xml_parts(PAGES)),
    "json": json_lines(
        [
            *({"index": {}}, {**CIRRUS_PAGE, "source_text": PAGES["Rope"]}),
            *({"index": {}}, {**CIRRUS_PAGE, "namespace": 14, "opening_text": "A."}),
        ]
    ),
    "ndjson": json_lines(
        [
            {**ENTERPRISE_PAGE, "abstract": "A.", "version": {"identifier": 2}, "is_part_of": {"identifier": "w"}},
            {**ENTERPRISE_PAGE, "name": "B", "article_body": {"wikitext": PAGES["Ada"]}},
        ]
    ),
}
PACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".bz2": bz2.compress,
    ".gz": gzip.compress,
    ".zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    ".tar": archived,
    ".tar.gz": lambda content: gzip.compress(archived(content)),
}


def mutated_bytes(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randrange(len(content) + 1)
        span = content[start : start + rng.choice((0, 1, 1, 4, 30, 300, len(content)))]
        replacement = rng.choice((b"", span * 2, rng.randbytes(min(len(span), 4)), rng.choice(FILE_TOKENS)))
        content = content[:start] + replacement + content[start + len(span) :]
    return content


def mutated_wikitext(text: str, rng: random.Random) -> str:
    """Insert markup. Long runs of it, some closed by other runs, are what make a parser stall."""
    for _ in range(rng.randrange(4)):
        start, repeats = rng.randrange(len(text) + 1), rng.choices((1, 3, 25, 200, 5000), (40, 10, 5, 2, 1))[0]
        runs = ["".join(rng.choices(WIKITEXT_TOKENS, k=rng.randint(1, 4))) * repeats for _ in range(rng.randint(1, 2))]
        if rng.random() < 0.1:
            openings, closings = zip(*rng.choices(BRACKETS, k=rng.randint(1, 3)))
            depth = rng.randint(5, 40)
            runs = ["".join(openings) * depth, "".join(rng.sample(closings, len(closings))) * depth]
        text = text[:start] + "".join(runs) + text[start + rng.choice((0, 0, 2, 10)) :]
    return text


def wikitext_case(rng: random.Random) -> Files:
    pages = {title: mutated_wikitext(text, rng) for title, text in PAGES.items()}
    return {"dump.xml": b"".join(xml_parts(pages))}


def plain_case(rng: random.Random) -> Files:
    ending = rng.choice(list(SEEDS))
    return {f"dump.{ending}": mutated_bytes(SEEDS[ending], rng)}


def packed_case(rng: random.Random) -> Files:
    ending, packing = rng.choice(list(SEEDS)), rng.choice(list(PACKERS))
    content, pack = SEEDS[ending], PACKERS[packing]
    packed = mutated_bytes(pack(content), rng) if rng.random() < 0.7 else pack(mutated_bytes(content, rng))
    return {f"dump.{ending}{packing}": packed}


def multistream_case(rng: random.Random) -> Files:
    header, *pages, end = map(bz2.compress, xml_parts(PAGES))
    dump, index = header, b""
    for page in pages:
        index += b"%d:1:Title\n" % len(dump)
        dump += page
    if rng.random() < 0.6:
        dump = mutated_bytes(dump + end, rng)
    else:
        dump, index = dump + end, mutated_bytes(index, rng)
    return {"multistream.xml.bz2": dump, "multistream-index.txt.bz2": bz2.compress(index)}


def read(files: Files) -> str:
    """Take files as far as their articles' plain text, and name the outcome."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = StoragePath.at(temporary)
        for name, content in files.items():
            Path(temporary, name).write_bytes(content)
        try:
            dumps = Dumps(find_dumps([temporary]).dumps, folder / "aside")
            gathered = dumps.gather(InProcess(), folder / "gathered", None)
        except InputError as error:
            assert "\n" not in str(error), "the message has several lines"
            return "InputError"
        rows = dumps.merge(shards.read(gathered.shards, shards.Bucket(), dumps.schema))
        ParserActor()(rows)
        return "rejects" if rows["reason"].null_count < len(rows) else "pages"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0, help="of the first input; a finding names its own")
    options = parser.parse_args()
    faulthandler.enable()
    cases = (wikitext_case, wikitext_case, plain_case, plain_case, packed_case, packed_case, multistream_case)
    outcomes: Counter[tuple[str, str]] = Counter()
    seed, slowest, deadline = options.seed, 0.0, time.monotonic() + options.seconds
    while time.monotonic() < deadline:
        rng = random.Random(seed)
        case = rng.choice(cases)
        files, began = case(rng), time.process_time()
        faulthandler.dump_traceback_later(STALLED_SECONDS, exit=True)
        try:
            outcome = read(files)
            slowest = max(slowest, seconds := time.process_time() - began)
            assert seconds < SLOW_SECONDS, f"it took {seconds:.1f} s"
        except Exception:
            outcome = "FINDING"
            print(f"--seed {seed}: {traceback.format_exc(-2)}", flush=True)
        outcomes[case.__name__, outcome] += 1
        seed += 1
    faulthandler.cancel_dump_traceback_later()
    for (case_name, outcome), count in sorted(outcomes.items()):
        print(f"{case_name:18}{outcome:12}{count:8,}")
    print(f"{outcomes.total():,} inputs; the slowest took {slowest:.2f} s")
    raise SystemExit(any(outcome == "FINDING" for _, outcome in outcomes))


if __name__ == "__main__":
    main()
