"""Telling dumps from the files that lie beside them, and from each other."""

from __future__ import annotations

import contextlib
import json
import re
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from ..errors import InputError
from ..storage import StoragePath, raise_if_outage
from ..tables import find_files

START_BYTES = 2**16  # that tell a file's format

_DAMAGE = OSError, EOFError, ValueError, RuntimeError, LookupError, pa.ArrowException, ParseError, tarfile.TarError
_COMPRESSIONS = {"gz": "gzip", "tgz": "gzip", "bz2": "bz2", "zst": "zstd", "lz4": "lz4"}
_DUMP_NAME = re.compile(r"\.(xml(-p\w+)?(-\w+)?|(nd)?jsonl?|tar|tgz)(\.(bz2|gz|zst|lz4))?$", re.IGNORECASE)
_STUB_NAME = re.compile(r"(^|-)stub-(articles|meta-current|meta-history)\d*\.")
_PACKED_NAME = re.compile(r"\.(7z|zip|xz|rar)$", re.IGNORECASE)
_PACKED_STARTS = (b"7z\xbc\xaf", b"PK\x03\x04", b"\xfd7zXZ", b"Rar!", b"\x1f\x8b", b"BZh", b"\x28\xb5\x2f\xfd")
_XML_ROOT = re.compile(r"<(?:\w+:)?(\w+)")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_RECORD_FIELD = re.compile(r'"(index|namespace|article_body|source_text|is_part_of)"\s*+:')

_NOT_A_DUMP = "not a dump: give MediaWiki XML, or CirrusSearch or Enterprise JSON"
_PACKED = "a packed file that is not read: unpack it first, as with `7z x`"
_STUB = "a stub dump, which has no text: give the pages-articles file"
_INDEX = "only an index: give the dump beside it"


class Format(Enum):
    """What the start of a file shows it to be."""

    XML = auto()
    JSON = auto()
    TAR = auto()
    PACKED = auto()  # by a program that is not supported, or that the file's name does not tell
    OTHER_DATA = auto()  # XML or JSON, but not of pages
    UNKNOWN = auto()


def format_of(start: bytes) -> Format:
    """Tell the format from the first bytes, after decompression."""
    if start[257:262] == b"ustar":
        return Format.TAR
    if start.startswith(_PACKED_STARTS):
        return Format.PACKED
    text = start.decode(json.detect_encoding(start), "replace").lstrip()
    if text.startswith("<") and (root := _XML_ROOT.search(_XML_COMMENT.sub("", text))):
        return {"mediawiki": Format.XML, "html": Format.UNKNOWN}.get(root[1].lower(), Format.OTHER_DATA)
    if text.startswith("{") and _RECORD_FIELD.search(text):
        return Format.JSON
    is_cut_short = len(start) < START_BYTES and not text.rstrip().endswith(("}", "]"))
    return Format.OTHER_DATA if text.startswith(("{", "[")) and not is_cut_short else Format.UNKNOWN


@contextlib.contextmanager
def reporting_damage(file: StoragePath) -> Iterator[None]:
    """Turn whatever a damaged file makes a library raise into a one-line error."""
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise_if_outage(error)
        reason = " ".join(str(error).split())[:200]
        if isinstance(error, (PermissionError, FileNotFoundError)):
            raise InputError(f"{file} cannot be read: {reason}") from None
        raise InputError(f"{file} is truncated or damaged, so download it again: {reason}") from None


def compression_of(file: StoragePath) -> str | None:
    """Name the compression that a file's ending stands for."""
    return _COMPRESSIONS.get(file.name.rpartition(".")[2].lower())


def open_decompressed(file: StoragePath) -> pa.NativeFile:
    """Open a file as a stream of its decompressed bytes."""
    return file.fs.open_input_stream(file.path, compression_of(file))


def format_in(file: StoragePath) -> Format:
    """Tell a file's format from its start."""
    with reporting_damage(file), open_decompressed(file) as stream:
        return format_of(stream.read(START_BYTES))


def dump_format(file: StoragePath) -> Format:
    """Tell the format of a dump, and refuse any other file."""
    found = format_in(file)
    if found not in (Format.XML, Format.JSON, Format.TAR):
        raise InputError(f"{file} is {_PACKED if found is Format.PACKED else _NOT_A_DUMP}")
    return found


def index_of(dump: StoragePath) -> StoragePath | None:
    """Find the index that lies beside a multistream dump."""
    if compression_of(dump) != "bz2":
        return None
    name = dump.name.replace("multistream", "multistream-index")
    beside = (dump.parent / candidate for candidate in (name, name.replace(".xml", ".txt")))
    return next((file for file in beside if _is_index(file) and file.is_file()), None)


@dataclass(frozen=True)
class FoundDumps:
    """The files at some locations."""

    dumps: list[StoragePath]
    skipped: dict[str, list[StoragePath]]  # by what they are instead


def find_dumps(locations: Sequence[str]) -> FoundDumps:
    """Sort the files at the locations into dumps and others. There must be a dump among them."""
    dumps, others = {}, {}
    for location in map(StoragePath.at, locations):
        files = find_files(location, lambda _: True, "dump")
        for file in files:
            if reason := _why_skipped(file, is_named=files == [location]):
                others[str(file)] = (file, reason)
            else:
                dumps[str(file)] = file
    if not dumps:
        file, reason = min(others.values(), key=lambda other: other[1] == _NOT_A_DUMP)
        raise InputError(f"{file} is {reason}")
    used = {*dumps, *(str(index_of(dump)) for dump in dumps.values())}
    skipped: dict[str, list[StoragePath]] = {}
    for file, reason in others.values():
        if str(file) not in used:
            skipped.setdefault(reason.partition(":")[0], []).append(file)
    return FoundDumps(list(dumps.values()), skipped)


def _is_index(file: StoragePath) -> bool:
    return "multistream-index" in file.name


def _why_skipped(file: StoragePath, is_named: bool) -> str | None:
    """Say what a file is, if it is no dump. One that the user named, or that may be a failed download, is refused."""
    if _is_index(file):
        return _INDEX
    if _STUB_NAME.search(file.name):
        return _STUB
    if not is_named:
        if _PACKED_NAME.search(file.name):
            return _PACKED
        if not _DUMP_NAME.search(file.name) or format_in(file) is Format.OTHER_DATA:
            return _NOT_A_DUMP
    dump_format(file)
    return None
