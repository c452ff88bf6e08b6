"""Changes as the files that Pywikibot's scripts `pagefromfile` and `category` read, and a script that calls them."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

from ..errors import InputError
from ..taxonomy.changes import Change
from ..taxonomy.decisions import ADD, CREATE, REMOVE

SCRIPT = "apply.sh"
NEW_PAGES = "categories.txt"
_TITLE_BYTES = 255
_NAMED_FAULTS = 10
_FORBIDDEN = re.compile(r"[\0-\x1f\x7f#<>\[\]{|}\ufffd]|%[0-9A-Fa-f]{2}|&[A-Za-z0-9\x80-\U0010ffff]+;|~~~")
_RELATIVE_PATH = re.compile(r"(?:^|/)\.\.?(?:/|$)")
# A title can hold the three apostrophes that `pagefromfile` looks for by default, but no braces.
_TITLE_START, _TITLE_END = "{{-title-}}", "{{-text-}}"
_NO_PARENT = "<!-- This category has no parent yet. -->"  # Pywikibot saves no empty page
_SCRIPT_START = """#!/bin/sh
# Applies accepted decisions with Pywikibot. Arguments, such as -simulate or -dir:FOLDER, go to every call of pwb.
set -eu
here=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd)
pwb login "$@"
"""


def pywikibot_files(changes: Sequence[Change]) -> dict[str, str]:
    """Give each file's text by its path, with the script last. Refuses names and titles that a wiki cannot hold."""
    _require_valid_titles(changes)
    files, calls = {}, []
    if parents := _grouped(changes, CREATE):
        files[NEW_PAGES] = "".join(_category_page(name, creations) for name, creations in parents.items())
        markers = [f"-titlestart:{_TITLE_START}", f"-titleend:{_TITLE_END}", "-notitle"]
        calls.append(_call(["pagefromfile", *markers, "-summary:Create a reviewed category"], NEW_PAGES))
    for action in (ADD, REMOVE):
        for number, (name, members) in enumerate(_grouped(changes, action).items(), 1):
            path = f"{action}/{number:04}.txt"
            files[path] = "".join(f"[[{title}]]\n" for title in dict.fromkeys(change.item for change in members))
            calls.append(_adding(name, path) if action == ADD else _removing(name, path))
    return {**files, SCRIPT: _SCRIPT_START + "".join(f"{call}\n" for call in calls)}


def title_fault(title: str) -> str | None:
    """Say why MediaWiki would refuse a title, or would take it for another."""
    spaced = " ".join(title.replace("_", " ").split())
    if forbidden := _FORBIDDEN.search(title):
        return f"holds {forbidden[0]!r}"
    if not spaced:
        return "is blank"
    if spaced.startswith(":"):
        return "starts with ':'"
    if re.match("category ?:", spaced, re.IGNORECASE):
        return "starts with 'Category:', which is not part of a name"
    if _RELATIVE_PATH.search(spaced):
        return "reads as a relative path"
    return f"is longer than {_TITLE_BYTES} bytes" if len(spaced.encode()) > _TITLE_BYTES else None


def _require_valid_titles(changes: Sequence[Change]) -> None:
    titles = dict.fromkeys(title for change in changes for title in (change.category, change.parent, change.item))
    faults = [f"{title!r} {fault}" for title in titles if title and (fault := title_fault(title))]
    if faults:
        more = f"; and {len(faults) - _NAMED_FAULTS:,} more" if len(faults) > _NAMED_FAULTS else ""
        raise InputError(
            f"a wiki cannot hold these titles: {'; '.join(faults[:_NAMED_FAULTS])}{more}. "
            "Edit or untick them in the report, and save again"
        )


def _grouped(changes: Sequence[Change], action: str) -> dict[str, list[Change]]:
    """Group the changes of one action by their category."""
    groups = defaultdict(list)
    for change in changes:
        if change.action == action:
            groups[change.category].append(change)
    return groups


def _category_page(name: str, creations: Sequence[Change]) -> str:
    text = "\n".join(f"[[Category:{change.parent}]]" for change in creations if change.parent) or _NO_PARENT
    return "\n".join(["{{-start-}}", f"{_TITLE_START}Category:{name}{_TITLE_END}", text, "{{-stop-}}\n"])


def _adding(name: str, path: str) -> str:
    """Give the call that adds pages. It has no option not to ask before saving, so it is answered with "all"."""
    return f"echo a | {_call(['category', 'add', f'-to:Category:{name}'], path)}"


def _removing(name: str, path: str) -> str:
    """Give the call that removes pages. Without `-nodelete`, it would delete a category that it has emptied."""
    return _call(["category", "remove", f"-from:Category:{name}", "-nodelete", "-pagesonly", "-inplace"], path)


def _call(arguments: Sequence[str], path: str) -> str:
    return f'pwb {shlex.join(arguments)} -file:"$here/{path}" "$@"'
