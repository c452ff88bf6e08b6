"""Hashes that are the same on every machine."""

import hashlib
import json


def digest(text: str) -> bytes:
    """Hash a text to 128 bits."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def fingerprint(*parts: object) -> str:
    """Hash plain data to 128 bits, as hexadecimal text."""
    return digest(json.dumps(parts, sort_keys=True)).hex()
