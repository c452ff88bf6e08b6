"""A review as the passages that are scored."""

import re
import textwrap

from ..text import sentences

PASSAGE = 400  # characters; a longer sentence is scored in pieces
_LETTER = re.compile(r"[^\W\d_]")


def passages(text: str) -> list[str]:
    """Of cleaned text. Bits with no letter, such as "!!!" or "5.", are left out unless there is nothing else."""
    found = sentences(text)
    if len(text) > PASSAGE:
        found = [
            piece for one in found for piece in (textwrap.wrap(one, PASSAGE // 2) if len(one) > PASSAGE else [one])
        ]
    return found if len(found) == 1 else [one for one in found if _LETTER.search(one)] or found[:1]
