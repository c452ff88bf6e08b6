"""When two category names are the same name."""

import re

_NOT_A_LETTER = re.compile(r"[\W_]+")


def name_key(name: str) -> str:
    """Reduce a name to what makes it that name: not its case, spaces or punctuation."""
    return _NOT_A_LETTER.sub("", name.casefold())
