"""Files and folders on a local disk or behind any pyarrow URI."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs as arrow_fs

from . import s3
from .errors import InputError
from .hashing import checksum
from .retrying import with_retries

OUTPUT_MARKER = ".sortal"  # in every folder that a command writes, and holds that command's name
_WRITE_WHOLE = ("s3", "gs", "gcs")  # these show an object only once it is closed
_WITHOUT_RENAME = (*_WRITE_WHOLE, "abfs", "abfss")

_URI = re.compile(r"(?P<scheme>\w+://)(?:[^\s/@:]*:\S*@)?(?P<place>[^\s?]*)(?:\?\S*)?")

Location = str | os.PathLike[str]  # a path or a URI, as the user gives it


@dataclass(frozen=True)
class StoragePath:
    """A file or a folder, with the file system that holds it."""

    fs: arrow_fs.FileSystem
    path: str
    scheme: str = ""  # empty on a local disk

    @staticmethod
    def at(location: Location | StoragePath) -> StoragePath:
        if isinstance(location, StoragePath):
            return location
        text = os.fspath(location)
        if "://" not in text:
            return StoragePath(arrow_fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(text)))
        return with_retries(partial(_open_uri, text))

    def __truediv__(self, name: str) -> StoragePath:
        return replace(self, path=posixpath.join(self.path, name))

    def __str__(self) -> str:
        """The path or URI without credentials, and so fit for messages and stored files."""
        return f"{self.scheme}://{self.path}" if self.scheme else self.path

    __repr__ = __str__

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> StoragePath:
        return replace(self, path=posixpath.dirname(self.path))

    def reach(self, stored: str) -> StoragePath:
        """Open a location that was stored without its login. One in this path's bucket gets this path's login."""
        bucket = f"{self.scheme}://{self.path.partition('/')[0]}/"
        return replace(self, path=stored.partition("://")[2]) if stored.startswith(bucket) else StoragePath.at(stored)

    def relative_to(self, folder: StoragePath) -> str:
        return posixpath.relpath(self.path, folder.path)

    def is_file(self) -> bool:
        return self.fs.get_file_info(self.path).is_file

    def is_folder(self) -> bool:
        return self.fs.get_file_info(self.path).type == arrow_fs.FileType.Directory

    def size(self) -> int:
        return self.fs.get_file_info(self.path).size

    def names(self) -> list[str]:
        """List what the folder holds directly, sorted. A folder that does not exist holds nothing."""
        return sorted(info.base_name for info in self._list(recursive=False))

    def files(self) -> list[StoragePath]:
        """List every file below the folder, sorted."""
        paths = sorted(info.path for info in self._list(recursive=True) if info.is_file)
        return [replace(self, path=path) for path in paths]

    def _list(self, recursive: bool) -> list[arrow_fs.FileInfo]:
        return self.fs.get_file_info(arrow_fs.FileSelector(self.path, allow_not_found=True, recursive=recursive))

    def read(self) -> bytes:
        with self.fs.open_input_stream(self.path, compression=None) as stream:
            return stream.read()

    def blocks(self) -> Iterator[bytes]:
        """Read a file that may be large, a few megabytes at a time."""
        with self.fs.open_input_stream(self.path, compression=None) as stream:
            yield from iter(partial(stream.read, 1 << 22), b"")

    def checksum(self) -> str:
        return checksum(self.blocks())

    def require_unchanged(self, checksums: Mapping[str, str]) -> None:
        """Check that the folder's files, by their paths from it, still have the checksums that were stored."""
        for path, stored in checksums.items():
            if not (self / path).is_file() or (self / path).checksum() != stored:
                raise InputError(f"{self / path} is missing or damaged: restore it from a copy, or make it again")

    def write(self, data: bytes | pa.Buffer) -> None:
        """Write the file so that it appears whole or not at all."""
        if self.scheme in _WRITE_WHOLE:
            self._write_in_place(data)
            return
        draft = self.parent / f".{uuid.uuid4().hex}.partial"
        try:
            draft._write_in_place(data)
            draft.move(self)
        finally:
            draft.remove()

    def _write_in_place(self, data: bytes | pa.Buffer) -> None:
        if self.scheme not in _WITHOUT_RENAME:  # an object store has no folders to make
            self.fs.create_dir(self.parent.path)
        if self.scheme:
            with self.fs.open_output_stream(self.path, compression=None) as stream:
                stream.write(data)
            return
        with open(self.path, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    def read_json(self) -> Any:
        try:
            return json.loads(self.read())
        except ValueError as error:
            raise InputError(f"{self} is damaged: {error}") from None

    def write_json(self, value: object) -> None:
        self.write(json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")

    def open_parquet(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.fs.open_input_file(self.path), page_checksum_verification=True)

    def write_parquet(
        self, table: pa.Table, group_rows: int | None = None, statistics: bool | list[str] = True
    ) -> None:
        self.write(as_parquet(table, group_rows, statistics))

    def move(self, target: StoragePath) -> None:
        """Replace `target` with this file in one step. An object store copies it on the server, then deletes it."""
        if self.scheme in _WITHOUT_RENAME:
            self.fs.copy_file(self.path, target.path)
            self.fs.delete_file(self.path)
        else:
            self.fs.move(self.path, target.path)

    def copy_folder(self, target: StoragePath, last: str = "") -> None:
        """Copy every file below the folder. The one named `last` marks the copy as complete."""
        for file in sorted(self.files(), key=lambda file: file.relative_to(self) == last):
            (target / file.relative_to(self)).write(file.read())

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if self.is_folder():
                self.fs.delete_dir(self.path)
            elif self.is_file():
                self.fs.delete_file(self.path)


def as_parquet(table: pa.Table, group_rows: int | None, statistics: bool | list[str]) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        row_group_size=group_rows,
        compression="zstd",
        use_dictionary=False,
        write_statistics=statistics,
        write_page_checksum=True,
    )
    return sink.getvalue()


def is_location(value: object) -> bool:
    """Whether a value names a file or a folder, and is not the data itself."""
    return isinstance(value, (str, os.PathLike, StoragePath))


def without_secrets(text: str) -> str:
    """Drop the login and the query of every URI in a text."""
    return _URI.sub(r"\g<scheme>\g<place>", text)


def _open_uri(uri: str) -> StoragePath:
    scheme = uri.partition("://")[0]
    try:
        filesystem, path = arrow_fs.FileSystem.from_uri(uri)
    except (pa.ArrowException, OSError) as error:
        raise_if_outage(error)
        reason = without_secrets(str(error).replace(uri, "the URI"))
        raise InputError(f"cannot open the {scheme}:// location: {reason}") from None
    if isinstance(filesystem, arrow_fs.S3FileSystem):
        filesystem = s3.PatientS3.like(filesystem)
    return StoragePath(filesystem, path.rstrip("/"), "" if scheme == "file" else scheme)


def raise_if_outage(error: BaseException) -> None:
    """Name a fault of the storage service as such, so that no caller takes it for a damaged file."""
    if s3.is_outage(error):
        raise s3.outage_error(error) from None
