"""Files and folders on a local disk or behind any pyarrow URI."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import uuid
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from pyarrow import fs as arrow_fs

from .errors import InputError

OUTPUT_MARKER = ".sortal"  # in every folder that a command writes, and holds that command's name


@dataclass(frozen=True)
class Place:
    fs: arrow_fs.FileSystem
    path: str
    scheme: str = ""

    @staticmethod
    def at(location: str | os.PathLike[str]) -> Place:
        text = os.fspath(location)
        if "://" not in text:
            return Place(arrow_fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(text)))
        scheme = text.partition("://")[0]
        try:
            filesystem, path = arrow_fs.FileSystem.from_uri(text)
        except (pa.ArrowException, OSError) as error:
            reason = str(error).replace(text, "the URI")  # which may hold a password
            raise InputError(f"cannot open the {scheme}:// location: {reason}") from None
        return Place(filesystem, path.rstrip("/"), "" if scheme == "file" else scheme)

    def __truediv__(self, name: str) -> Place:
        return replace(self, path=posixpath.join(self.path, name))

    def __str__(self) -> str:
        """Free of credentials, so fit for messages and stored files."""
        return f"{self.scheme}://{self.path}" if self.scheme else self.path

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> Place:
        return replace(self, path=posixpath.dirname(self.path))

    def is_file(self) -> bool:
        return self.fs.get_file_info(self.path).is_file

    def is_folder(self) -> bool:
        return self.fs.get_file_info(self.path).type == arrow_fs.FileType.Directory

    def size(self) -> int:
        return self.fs.get_file_info(self.path).size

    def names(self) -> list[str]:
        """What the folder holds directly, sorted; nothing if it does not exist."""
        return sorted(info.base_name for info in self._list(recursive=False))

    def files(self) -> list[Place]:
        """Every file below the folder, sorted."""
        paths = sorted(info.path for info in self._list(recursive=True) if info.is_file)
        return [replace(self, path=path) for path in paths]

    def _list(self, recursive: bool) -> list[arrow_fs.FileInfo]:
        return self.fs.get_file_info(arrow_fs.FileSelector(self.path, allow_not_found=True, recursive=recursive))

    def relative_to(self, folder: Place) -> str:
        return posixpath.relpath(self.path, folder.path)

    def read(self) -> bytes:
        with self.fs.open_input_stream(self.path, compression=None) as stream:
            return stream.read()

    def write(self, data: bytes | pa.Buffer) -> None:
        """Write the file so that it appears whole or not at all."""
        if self.scheme:  # an object store shows an object only once it is closed
            with self.fs.open_output_stream(self.path, compression=None) as stream:
                stream.write(data)
            return
        os.makedirs(self.parent.path, exist_ok=True)
        draft = self.parent / f".{uuid.uuid4().hex}.partial"
        try:
            with open(draft.path, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.move(self)
        finally:
            draft.remove()

    def read_json(self) -> Any:
        try:
            return json.loads(self.read())
        except ValueError as error:
            raise InputError(f"{self} is damaged: {error}") from None

    def write_json(self, value: object) -> None:
        self.write(json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")

    def move(self, target: Place) -> None:
        self.fs.move(self.path, target.path)

    def copy_folder(self, target: Place, last: str = "") -> None:
        """Copy every file. The one named `last` marks the copy as complete."""
        for file in sorted(self.files(), key=lambda file: file.relative_to(self) == last):
            (target / file.relative_to(self)).write(file.read())

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if self.is_folder():
                self.fs.delete_dir(self.path)
            elif self.is_file():
                self.fs.delete_file(self.path)


def cache_folder() -> Place:
    """This machine's cache of converted and copied models. It is safe to delete."""
    return Place.at(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "sortal"
