"""A file, plain or compressed, as text."""

import contextlib
import io
from collections.abc import Iterator

import webencodings

from ..errors import InputError
from ..storage import StoragePath
from .opening import open_stream

UTF8 = "utf-8"
BYTE_ORDER_MARK = "\ufeff"
MAX_LINE = 16_000_000  # characters


@contextlib.contextmanager
def open_text(file: StoragePath, encoding: str = UTF8) -> Iterator[io.TextIOWrapper]:
    """Decode a file by its byte-order mark, or else by `encoding`, and never guess. The mark stays in the text."""
    if webencodings.lookup(encoding) is None:
        raise InputError(f"--encoding {encoding} is unknown; try utf-8, windows-1252, utf-16le or shift_jis")
    with open_stream(file) as stream:
        buffered = io.BufferedReader(stream, 1 << 20)
        _, found = webencodings.decode(buffered.peek(4)[:4], encoding)
        try:
            yield io.TextIOWrapper(buffered, found.codec_info.name, newline="")
        except UnicodeError:
            advice = "name its encoding, as in --encoding windows-1252"
            raise InputError(f"{file} is not {found.name} text: {advice}") from None


def lines(file: StoragePath, encoding: str = UTF8, longest: int = MAX_LINE) -> Iterator[str]:
    """Read a file's lines, each with its line break."""
    with open_text(file, encoding) as text:
        line = text.readline(longest).removeprefix(BYTE_ORDER_MARK)
        if "\0" in line:  # as when UTF-16 is read as UTF-8
            raise UnicodeError
        while line:
            if len(line) >= longest - 1:
                raise InputError(f"{file} has a line of over {longest:,} characters, the limit for one row")
            yield line
            line = text.readline(longest)
