"""Hashes that are the same on every machine."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any


def digest(text: str) -> bytes:
    """Hash a text to 128 bits."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def checksum(blocks: Iterable[bytes]) -> str:
    """Give the CRC-32 of some bytes, as hexadecimal text. It shows damage, and is no proof against forgery."""
    total = 0
    for block in blocks:
        total = zlib.crc32(block, total)
    return f"{total:08x}"


def fingerprint(*parts: object) -> str:
    """Hash plain data to 128 bits, as hexadecimal text."""
    return digest(json.dumps(parts, sort_keys=True)).hex()


def as_hexadecimal(arrays: Mapping[str, Any]) -> dict[str, str]:
    """Turn NumPy arrays into plain data, for `fingerprint`."""
    return {name: array.tobytes().hex() for name, array in arrays.items()}
