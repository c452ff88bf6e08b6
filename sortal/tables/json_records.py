"""JSON Lines, and JSON documents that are an array of objects."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from ..errors import InputError
from ..storage import StoragePath
from .columns import Row, Wanted
from .decoding import BYTE_ORDER_MARK, MAX_LINE, lines, open_text
from .reading import Reading
from .remarks import Remarks

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)  # an id such as 1e5 stays as written
_SAMPLED_RECORDS = 1000  # that give the columns
_CHUNK = 1 << 20  # characters
_DOCUMENT_START = re.compile(r"\ufeff?\s*(\[|\{[ \t]*[\r\n])")  # an array, or an object that is spread over lines
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")

Record = tuple[int, dict[str, Any] | str]  # its number, then the object, or what is wrong with it


class JsonReader:
    """Reads each object as a row. Its number is its line, or its position in a document."""

    possible_header: int | None = None

    def __init__(self, file: StoragePath, anchor: str, reading: Reading) -> None:
        self.file, self.encoding = file, reading.encoding
        with open_text(file, self.encoding) as text:
            self.is_document = bool(_DOCUMENT_START.match(text.read(4096)))
        sample = [record for _, record in islice(self._records(), _SAMPLED_RECORDS)]
        objects = [record for record in sample if isinstance(record, dict)]
        if sample and not objects:
            raise InputError(f"{file} holds no JSON objects: {sample[0]}")
        self.columns = list(dict.fromkeys(key for record in objects for key in record))
        if len(objects) == 1 and _holds_whole_columns(objects[0]):
            raise InputError(
                f"{file} is one JSON object that holds a whole table: save an object for each row, as pandas does "
                'with orient="records"'
            )

    def rows(self, wanted: Wanted, remarks: Remarks) -> Iterator[Row]:
        keys: tuple[str, ...] = ()
        picked: list[Any] = [None] * len(wanted.names)
        defaults = wanted.defaults
        for number, record in self._records():
            if isinstance(record, str):
                yield number, record
                continue
            if tuple(record) != keys:
                keys = tuple(record)
                picked = wanted.spellings(keys)
            yield number, list(map(record.get, picked, defaults))

    def _records(self) -> Iterator[Record]:
        return self._in_document() if self.is_document else self._in_lines()

    def _in_lines(self) -> Iterator[Record]:
        for number, line in enumerate(lines(self.file, self.encoding), 1):
            if line.isspace():
                continue
            try:
                record = _DECODER.decode(line.lstrip(BYTE_ORDER_MARK))
            except (ValueError, RecursionError) as error:
                yield number, _malformed(error)
            else:
                yield number, record if isinstance(record, dict) else "the line is not a JSON object"

    def _in_document(self) -> Iterator[Record]:
        with open_text(self.file, self.encoding) as text:
            for number, value in enumerate(self._values(text), 1):
                yield number, value if isinstance(value, dict) else "the item is not a JSON object"

    def _values(self, text: TextIO) -> Iterator[Any]:
        """Stream the items of arrays, and any values outside them, holding only a chunk of text at a time."""
        held, position, count, is_in_array = "", 0, 0, False
        while True:
            fault = "the array is never closed" if is_in_array else None
            if start := _NEXT_VALUE.search(held, position):
                if start[0] == ("]" if is_in_array else "["):
                    position, is_in_array = start.end(), not is_in_array
                    continue
                try:
                    value, position = _DECODER.raw_decode(held, start.start())
                except (ValueError, RecursionError) as error:  # or the value goes on in the next chunk
                    fault = _malformed(error)
                else:
                    count += 1
                    yield value
                    continue
            if len(held) - position > MAX_LINE:
                fault = f"it is malformed, or has over {MAX_LINE:,} characters, the limit for one row"
            elif chunk := text.read(_CHUNK):
                held, position = held[position:] + chunk, 0
                continue
            if fault:
                raise InputError(f"{self.file}, item {count + 1}: {fault}")
            return


def _malformed(error: Exception) -> str:
    return f"malformed JSON: {getattr(error, 'msg', 'too deeply nested')}"


def _holds_whole_columns(record: dict[str, Any]) -> bool:
    """Tell whether an object maps columns to all their cells, as pandas writes by default."""
    kinds = set(map(type, record.values()))
    return kinds == {dict} or (kinds == {list} and len(record) > 1)
