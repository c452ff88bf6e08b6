"""A file, plain or compressed, as lines of text."""

import io
from collections.abc import Iterator

import webencodings

from ..errors import InputError
from ..storage import StoragePath

UTF8 = "utf-8"
MAX_LINE = 16_000_000  # characters


def lines(file: StoragePath, encoding: str = UTF8, longest: int = MAX_LINE) -> Iterator[str]:
    """Decode by the byte-order mark, or else by `encoding`, and never guess."""
    if webencodings.lookup(encoding) is None:
        raise InputError(f"--encoding {encoding} is unknown; try utf-8, windows-1252, utf-16le or shift_jis")
    stream = io.BufferedReader(file.fs.open_input_stream(file.path), 1 << 20)
    _, found = webencodings.decode(stream.peek(4)[:4], encoding)
    undecodable = InputError(f"{file} is not {found.name} text: name its encoding, as in --encoding windows-1252")
    with io.TextIOWrapper(stream, found.codec_info.name, newline="") as text:
        try:
            line = text.readline(longest).removeprefix("\ufeff")
            if "\0" in line:
                raise undecodable
            while line:
                if len(line) >= longest - 1:
                    raise InputError(f"{file} has a line of over {longest:,} characters, the limit for one row")
                yield line
                line = text.readline(longest)
        except UnicodeError:
            raise undecodable from None
