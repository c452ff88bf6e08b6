"""Hashes that are the same on every machine."""

import hashlib
import json


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def fingerprint(*parts: object) -> str:
    """A 128-bit hash of plain data, as hexadecimal text."""
    return digest(json.dumps(parts, sort_keys=True)).hex()
