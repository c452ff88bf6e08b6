"""Scans of wikitext that take linear time, for the parts of a page that are not worth parsing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from .site import CATEGORIES, TEMPLATES, Site

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_INERT = re.compile(
    r"<(nowiki|pre|includeonly|syntaxhighlight|source|infobox)\b[^<>/]*+>.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE
)
_TAG = re.compile(r"<(/?)([a-z]\w*+)[^<>]*?(/?)(?:>|(?=<)|\Z)", re.IGNORECASE)
_TAGS_WITHOUT_END = {"br", "hr", "wbr", "li", "p", "td", "th", "tr", "dd", "dt"}
_BRACKET = re.compile(r"\{\{|\}\}|\{\||\|\}(?!\})|[][<>]")
_OPENING_OF = {"}}": "{{", "|}": "{|", "]": "[", ">": "<"}
_LINK_OR_CALL_BRACKET = re.compile(r"\{\{|\}\}|\[|\]")
_BRACES = re.compile(r"\{\{+|\}\}+")
TEMPLATE_CALL = re.compile(r"\{\{\s*+([^{}|<\n]{1,255})")
_REDIRECT = re.compile(r"\s*+#(\w++)[:\s]*+\[\[([^][|]{1,300})")
_CATEGORY_REDIRECT = re.compile(
    r"\{\{\s*+cat(?:egory)?[ _]?redirect\s*+\|\s*+(?:1\s*+=)?([^{}|]{1,300})", re.IGNORECASE
)
_PAGE_NAME = re.compile(
    r"\{\{\s*+(?:(?:safe)?subst:)?(?:(?:FULL|BASE|SUB|ROOT)?PAGENAME"
    r"|SEITENNAME|NOMPAGE|NOMBREDEPAGINA|NOMEPAGINA|PAGINANAAM|NAZWASTRONY|НАЗВАНИЕ_СТРАНИЦЫ)\s*+\}\}"
)


def without_comments(text: str) -> str:
    """Remove the comments."""
    return _COMMENT.sub("", text)


def active_part(text: str) -> str:
    """Remove what is only shown, or only sometimes used, so that the links and templates which remain take effect."""
    return _INERT.sub("", text)


def with_page_name(text: str, title: str) -> str:
    """Write the title in place of `{{PAGENAME}}` and its like. Articles have no subpages, so all give the same."""
    return _PAGE_NAME.sub(lambda _: title, text)


def written_categories(text: str, site: Site) -> set[str]:
    """Find the categories that links put a page in. A name that a template completes is not known."""
    return {site.name_in(CATEGORIES, name) for name in site.category_link.findall(text)} - {""}


def called_templates(text: str, site: Site) -> set[str]:
    """Find the names of the templates that a text calls, at any depth."""
    names = {name for name in TEMPLATE_CALL.findall(text) if not name.startswith("#")}
    return {site.without_prefix(TEMPLATES, name) for name in names}


def redirect_target(text: str) -> str | None:
    """Find the title that a redirect leads to. Each language has its own word for `#REDIRECT`."""
    found = _REDIRECT.match(text)
    if found and (found[1].lower() == "redirect" or found[1].isupper() or not found[1].isascii()):
        return found[2].strip().lstrip(":")
    return None


def category_redirect_target(text: str) -> str | None:
    """Find the title that a category's page sends its members to."""
    found = _CATEGORY_REDIRECT.search(text)
    return found[1].strip().lstrip(":") if found else redirect_target(text)


def outermost_braces(text: str) -> Iterator[slice]:
    """Find each `{{call}}` and `{{{parameter}}}` that lies in no other. The last may be open, and has no `stop`."""
    open_runs: list[int] = []  # how many braces of each run are still open
    start = 0
    for run in _BRACES.finditer(text):
        if run[0][0] == "{":
            start = start if open_runs else run.start()
            open_runs.append(len(run[0]))
            continue
        unused = len(run[0])
        while open_runs and unused >= 2:
            paired = min(3, unused, open_runs[-1])
            unused -= paired
            open_runs[-1] -= paired
            if open_runs[-1] < 2:
                open_runs.pop()
            if not open_runs:
                yield slice(start, run.end() - unused)
    if open_runs:
        yield slice(start, None)


def deepest_nesting(text: str) -> int:
    """Count the most brackets of links and templates that are open at once. Only the innermost can be closed."""
    opened: list[str] = []
    deepest = 0
    for bracket in _LINK_OR_CALL_BRACKET.findall(text):
        if bracket not in _OPENING_OF:
            opened.append(bracket)
            deepest = max(deepest, len(opened))
        elif opened and opened[-1] == _OPENING_OF[bracket]:
            opened.pop()
    return deepest


def count_unclosed(text: str) -> int:
    """Count the tags and brackets that nothing after them closes."""
    unclosed: Counter[str] = Counter()
    for closing, name, self_closing in _TAG.findall(text):
        if not self_closing and (name := name.lower()) not in _TAGS_WITHOUT_END:
            unclosed[name] = max(0, unclosed[name] + (-1 if closing else 1))
    for bracket in _BRACKET.findall(text):
        opening = _OPENING_OF.get(bracket, bracket)
        unclosed[opening] = max(0, unclosed[opening] + (1 if bracket == opening else -1))
    return unclosed.total()
