"""A catalogue's category names that are paths, such as "Home > Kitchen > Mugs"."""

import re

from .names import name_key

_STEP = re.compile(r"[^>›»]*[^>›»\s]")  # a wiki's titles cannot hold ">"
_QUOTED = re.compile(r"[«‹]")  # there, the closing marks are no separators


def path_prefixes(name: str) -> list[str]:
    """List a path's categories from the top down, each as a path in the name's own spelling."""
    ends = [] if _QUOTED.search(name) else [step.end() for step in _STEP.finditer(name)]
    return [*(name[:end] for end in ends[:-1]), name]


def path_steps(name: str) -> list[str]:
    """Split a path into its steps. Any other name is one step."""
    return [step.strip() for step in ([] if _QUOTED.search(name) else _STEP.findall(name)) or [name]]


def path_key(name: str) -> str:
    """Give a name's identity: `name_key`, step by step, whichever separator is used."""
    return " > ".join(map(name_key, path_steps(name)))
