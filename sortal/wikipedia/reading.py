"""Streaming the pages of a dump: XML, CirrusSearch or Enterprise, whole or in pieces that an index marks."""

from __future__ import annotations

import contextlib
import io
import json
import re
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from xml.etree import ElementTree

import indexed_bzip2
import pyarrow as pa

from ..errors import InputError
from ..storage import StoragePath, raise_if_outage
from ..tables.decoding import MAX_LINE, lines
from .pages import Article, Page, Site, from_cirrus, from_enterprise, page_of

PIECE_BYTES = 32 * 2**20  # compressed
_BLOCK = 2**18
_DAMAGE = OSError, EOFError, ValueError, RuntimeError, pa.ArrowException, ElementTree.ParseError, tarfile.TarError
_ARCHIVES = (".tar", ".tar.gz")


def is_dump(file: StoragePath) -> bool:
    """By its name, which is all that tells it from the checksums and SQL tables beside it."""
    return (
        bool(re.search(r"\.(xml(-p\w+)?(-\w+)?|(nd)?jsonl?|tar)(\.(bz2|gz|zst))?$", file.name))
        and "status" not in file.name
    )


def is_index(file: StoragePath) -> bool:
    return "multistream-index" in file.name


def index_of(dump: StoragePath) -> StoragePath | None:
    name = dump.name.replace("multistream", "multistream-index")
    beside = (dump.parent / one for one in (name, name.replace(".xml", ".txt")))
    return next((file for file in beside if is_index(file) and file.is_file()), None)


@contextlib.contextmanager
def _reading(file: StoragePath) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise_if_outage(error)
        raise InputError(f"{file} is truncated or damaged, so download it again: {error}") from None


def is_xml(file: StoragePath) -> bool:
    """Or else JSON. Anything else is refused."""
    with _reading(file), file.fs.open_input_stream(file.path) as stream:
        start = stream.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if b"<mediawiki" not in start[:200] and not start.startswith(b"{") and not file.name.endswith(_ARCHIVES):
        raise InputError(f"{file} is not a dump: give MediaWiki XML, or CirrusSearch or Enterprise JSON")
    return start.startswith(b"<")


@dataclass(frozen=True)
class Piece:
    """What one task reads: a whole file, or some of a multistream dump's streams."""

    file: StoragePath
    first_page: int = 1
    start: int = 0
    end: int | None = None
    header: int = 0  # bytes of the first stream, which describes the site

    def pages(self) -> Iterator[tuple[int, Page]]:
        """Articles and categories, each with its place among the file's pages or lines."""
        with _reading(self.file):
            pages = _xml_pages(self._blocks()) if is_xml(self.file) else _json_pages(self._lines())
            yield from ((number, page) for number, page in enumerate(pages, self.first_page) if page)

    def _blocks(self) -> Iterator[bytes]:
        with self.file.fs.open_input_file(self.file.path) as file:
            packed = file
            if self.header:
                size = (self.end or file.size()) - self.start
                packed = io.BytesIO(file.read_at(self.header, 0) + file.read_at(size, self.start))
            if self.file.name.endswith(".bz2"):  # five times as fast as libbz2, which would take most of the time
                stream = indexed_bzip2.open(packed, parallelization=1)
            else:
                stream = self.file.fs.open_input_stream(self.file.path)
            with stream:
                yield from iter(lambda: stream.read(_BLOCK), b"")
        if self.end:
            yield b"</mediawiki>"

    def _lines(self) -> Iterator[str]:
        if not self.file.name.endswith(_ARCHIVES):
            yield from lines(self.file, longest=8 * MAX_LINE)  # a record may hold a page's whole HTML
            return
        with self.file.fs.open_input_stream(self.file.path) as stream, tarfile.open(mode="r|", fileobj=stream) as tar:
            for member in filter(None, map(tar.extractfile, tar)):
                yield from map(bytes.decode, member)


def pieces(file: StoragePath, least: int) -> list[Piece]:
    """At least about `least` of them, if an index allows it."""
    if not (index := index_of(file)):
        return [Piece(file)]
    size, starts = file.size(), list[tuple[int, int]]()
    with _reading(index):
        for number, line in enumerate(lines(index), 1):
            offset = line.partition(":")[0]
            if offset.isdecimal() and (not starts or int(offset) > starts[-1][1] + min(PIECE_BYTES, size // least)):
                starts.append((number, int(offset)))
    with file.fs.open_input_file(file.path) as packed:
        if not starts or any(start >= size or packed.read_at(3, start) != b"BZh" for _, start in starts):
            raise InputError(f"{file} is truncated, or {index.name} is the index of another dump")
    ends = [*(start for _, start in starts[1:]), None]
    return [Piece(file, number, start, end, starts[0][1]) for (number, start), end in zip(starts, ends)]


def _xml_pages(blocks: Iterable[bytes]) -> Iterator[Page | None]:
    parser: ElementTree.XMLPullParser = ElementTree.XMLPullParser(["start", "end"])
    site, root, space = Site(), None, ""
    for block in chain(blocks, [b""]):
        parser.feed(block) if block else parser.close()
        for event, element in parser.read_events():  # type: ignore[misc]
            assert isinstance(element, ElementTree.Element)
            if root is None:
                root, space = element, element.tag.removesuffix("mediawiki")
                page_tag, site_tag = f"{space}page", f"{space}siteinfo"
            elif element.tag == page_tag and event == "end":
                yield _xml_page(element, site, space)
                root.clear()
            elif element.tag == site_tag and event == "end":
                names = {int(one.get("key", 0)): one.text or "" for one in element.iter(f"{space}namespace")}
                site = Site(element.findtext(f"{space}dbname", ""), names)


def _xml_page(page: ElementTree.Element, site: Site, space: str) -> Page | None:
    latest = [page, *page.findall(f"{space}revision")][-1]
    namespace, revision = int(page.findtext(f"{space}ns") or 0), int(latest.findtext(f"{space}id") or 0)
    title, source = page.findtext(f"{space}title", ""), latest.findtext(f"{space}text", "")
    return page_of(site, namespace, title, source, revision, redirect=page.find(f"{space}redirect") is not None)


def _json_pages(records: Iterable[str]) -> Iterator[Page | None]:
    whole = True
    for line in records:
        if line.isspace():
            yield None
            continue
        try:
            whole, record = line.endswith("\n"), json.loads(line)
            whole = "index" not in record  # CirrusSearch puts such a line before each page
            yield (from_cirrus if "title" in record else from_enterprise)(record) if whole else None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            yield Article(Site(), "", fault="the line is not a CirrusSearch or Enterprise record")
    if not whole:
        raise EOFError("it ends in the middle of a record")
