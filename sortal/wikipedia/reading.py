"""Streaming the pages of a dump, whole or in the pieces that its index marks."""

from __future__ import annotations

import io
import json
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import IO, Any, NamedTuple

import indexed_bzip2

from ..errors import InputError
from ..storage import StoragePath
from .files import (
    START_BYTES,
    Format,
    compression_of,
    dump_format,
    format_of,
    index_of,
    open_decompressed,
    reporting_damage,
)
from .json_pages import json_pages
from .pages import Page, Skipped
from .xml_pages import xml_pages

PIECE_BYTES = 32 * 2**20  # compressed
LONGEST_LINE = 128_000_000  # characters; a record may hold a page's whole HTML
_BLOCK_BYTES = 2**18


@dataclass(frozen=True)
class Piece:
    """What one task reads: a whole file, or some of a multistream dump's streams."""

    file: StoragePath
    first_page: int = 1
    start: int = 0
    end: int | None = None
    header_bytes: int = 0  # of the first stream, which describes the site

    def pages(self) -> Iterator[tuple[int, Page]]:
        """Give every page, with its place among the file's pages or lines."""
        with reporting_damage(self.file):
            numbered = enumerate(self._pages_and_gaps(), self.first_page)
            yield from ((number, page) for number, page in numbered if page)

    def _pages_and_gaps(self) -> Iterator[Page | None]:
        found = dump_format(self.file)
        if found is Format.XML and compression_of(self.file) == "bz2":
            yield from xml_pages(chain(self._bzip2_blocks(), [b"</mediawiki>"] if self.end else []))
            return
        with io.BufferedReader(open_decompressed(self.file), _BLOCK_BYTES) as stream:
            yield from _archived_pages(stream) if found is Format.TAR else _pages_in(stream, found)

    def _bzip2_blocks(self) -> Iterator[bytes]:
        """Decompress five times as fast as libbz2, which would take most of the time."""
        with self.file.fs.open_input_file(self.file.path) as file:
            packed = file
            if self.header_bytes:
                size = (self.end or file.size()) - self.start
                packed = io.BytesIO(file.read_at(self.header_bytes, 0) + file.read_at(size, self.start))
            try:
                with indexed_bzip2.open(packed, parallelization=1) as stream:
                    yield from _blocks(stream)
            except (ValueError, RuntimeError) as error:  # the library raises the storage's faults as these too
                raise OSError(str(error)) from None


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK_BYTES), b"")


def _lines(stream: io.BufferedReader) -> Iterator[str]:
    """Decode a stream as JSON is decoded: as UTF-8, unless its first bytes say otherwise."""
    with io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4])) as text:
        for line in iter(partial(text.readline, LONGEST_LINE), ""):
            if len(line) == LONGEST_LINE:
                raise ValueError(f"a line has over {LONGEST_LINE:,} characters")
            yield line


def _pages_in(stream: io.BufferedReader, found: Format) -> Iterator[Page | None]:
    return xml_pages(_blocks(stream)) if found is Format.XML else json_pages(_lines(stream))


class _Member(io.RawIOBase):
    """A file in an archive that is being streamed. The reader from `tarfile` fails if asked whether it can seek."""

    def __init__(self, content: IO[bytes]) -> None:
        self.content = content

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self.content.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


def _archived_pages(stream: IO[bytes]) -> Iterator[Page | None]:
    """Give the pages of each dump in a tar archive."""
    with tarfile.open(mode="r|", fileobj=stream) as archive:
        for entry in archive:
            if entry.isfile() and (content := archive.extractfile(entry)):
                member: io.BufferedReader = io.BufferedReader(_Member(content), START_BYTES)
                found = format_of(member.peek(START_BYTES))
                if found in (Format.XML, Format.JSON):
                    yield from _pages_in(member, found)
                else:
                    yield Skipped(f"archived as {entry.name[:100]!r}, which is not a plain dump")
    for _ in _blocks(stream):  # the checksum is at the end
        pass


class _StreamStart(NamedTuple):
    first_page: int
    offset: int


def pieces(file: StoragePath, least: int) -> list[Piece]:
    """Cut a dump into at least about `least` pieces, if it has an index."""
    if not (index := index_of(file)):
        return [Piece(file)]
    size, starts = file.size(), list[_StreamStart]()
    piece_bytes = min(PIECE_BYTES, size // least)
    with reporting_damage(index):
        for number, line in enumerate(_lines(io.BufferedReader(open_decompressed(index), _BLOCK_BYTES)), 1):
            offset = line.partition(":")[0]
            if offset.isdecimal() and (not starts or int(offset) > starts[-1].offset + piece_bytes):
                starts.append(_StreamStart(number, int(offset)))
    with reporting_damage(file), file.fs.open_input_file(file.path) as packed:
        if not starts or any(offset >= size or packed.read_at(3, offset) != b"BZh" for _, offset in starts):
            raise InputError(f"{file} is truncated, or {index.name} is the index of another dump")
    if not (header_bytes := starts[0].offset):  # the site is described in the same stream as the first pages
        return [Piece(file)]
    ends = [*(start.offset for start in starts[1:]), None]
    return [Piece(file, start.first_page, start.offset, end, header_bytes) for start, end in zip(starts, ends)]
