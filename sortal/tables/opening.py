"""The bytes of a file, plain or compressed, and its faults as one line."""

import contextlib
import csv
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import InputError, RunError
from ..storage import StoragePath, raise_if_outage

_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
COMPRESSIONS = (*_ARROW_CODECS, ".xz", ".zip")
_DAMAGE = (
    *(OSError, EOFError, csv.Error, ValueError, OverflowError, KeyError, RuntimeError),
    *(pa.ArrowException, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


class FileVersion(NamedTuple):
    size: int | None
    modified: int | None  # in nanoseconds

    @classmethod
    def of(cls, file: StoragePath) -> "FileVersion":
        info = file.fs.get_file_info(file.path)
        return cls(info.size, info.mtime_ns)


def ending_of(name: str) -> str:
    """Give a file name's last ending, in lower case."""
    return os.path.splitext(name.lower())[1]


@contextlib.contextmanager
def open_stream(file: StoragePath) -> Iterator[Any]:
    """Open a file's bytes, decompressed as its ending says."""
    ending = ending_of(file.name)
    if ending == ".zip":
        with _open_archive(file) as archive, archive.open(_only_member(file, archive)) as member:
            yield member
        return
    with file.fs.open_input_stream(file.path, compression=_ARROW_CODECS.get(ending)) as stream:
        if ending == ".xz":
            with lzma.LZMAFile(stream) as decompressed:
                yield decompressed
        else:
            yield stream


def read_whole(file: StoragePath) -> io.BytesIO:
    """Read all of a file's decompressed bytes."""
    with open_stream(file) as stream:
        return io.BytesIO(stream.read())


def content_name(file: StoragePath) -> str:
    """Give the name that tells a file's format: its own or, for a zip archive, that of the file inside."""
    if ending_of(file.name) != ".zip":
        return file.name
    with _open_archive(file) as archive:
        name = _only_member(file, archive)
    if ending_of(name) in COMPRESSIONS:
        raise InputError(f"{file} holds {name!r}, which is compressed again: unpack the archive")
    return name


@contextlib.contextmanager
def naming_damage(file: StoragePath) -> Iterator[None]:
    """Turn what libraries raise on a damaged file into a one-line error."""
    try:
        yield
    except (InputError, RunError):
        raise
    except _DAMAGE as error:
        raise_if_outage(error)
        raise_if_outage(error.__context__ or error)  # zipfile takes any failed read for a bad archive
        raise unreadable(file, error) from None


def unreadable(file: StoragePath, error: BaseException) -> InputError:
    """Make the error for a damaged file."""
    cause = "".join(character if character.isprintable() else " " for character in str(error)[:300])
    return InputError(f"cannot read {file}: {cause.strip() or 'it is damaged'}")


def require_unchanged(file: StoragePath, before: FileVersion) -> None:
    """Check that a file is as it was before it was read, since its rows could otherwise mix old and new."""
    if FileVersion.of(file) != before:
        raise InputError(f"{file} changed while it was read: run the command again once the file is complete")


@contextlib.contextmanager
def _open_archive(file: StoragePath) -> Iterator[zipfile.ZipFile]:
    with file.fs.open_input_file(file.path) as stream, zipfile.ZipFile(stream) as archive:
        yield archive


def _only_member(file: StoragePath, archive: zipfile.ZipFile) -> str:
    """Name the one file in an archive, passing over folders and the hidden files that macOS adds."""
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    if len(names) != 1:
        listed = ", ".join(repr(name[:60]) for name in names[:10])
        raise InputError(f"{file} holds {len(names)} files, not one ({listed}): unpack it, and give the folder")
    return names[0]
