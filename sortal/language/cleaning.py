"""From text as it was saved to plain text."""

import html
import re

MAX_TEXT = 1_000_000  # characters in one review, or in one entity's text

_BREAK = re.compile(r"</?(?:br|p|div|li|ul|ol|h[1-6])\b[^<>]{0,200}>", re.IGNORECASE)
_STYLE = re.compile(r"</?(?:a|b|i|u|em|strong|span|font)(?:\s+[a-z-]+=[^<>]{0,500})?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ufdd0-\ufdef\ufffe\uffff]")


def clean(text: str) -> str:
    """Remove HTML line breaks, styling and entities, control characters, and runs of white space."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "<" in text:
        text = _STYLE.sub("", _BREAK.sub("\n", text))
    if text.isprintable() and "  " not in text:
        return text.strip()
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
    return "\n".join(filter(None, lines))


def text_fault(text: str) -> str | None:
    """Say why a review's text cannot be scored in any language."""
    if len(text) > MAX_TEXT:
        return f"the text has over {MAX_TEXT:,} characters"
    return None if text else "the text is empty"
