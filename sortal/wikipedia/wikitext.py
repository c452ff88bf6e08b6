"""A page's categories and the wikitext of its lead, found by scans that take linear time. Only the lead is parsed."""

from __future__ import annotations

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from .templates import is_inline

LEAD = 60_000  # characters of wikitext that are searched for the lead
KEPT = 12_000  # of those, once boxes and references are gone
MOST_UNCLOSED = 30

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_VERBATIM = re.compile(r"<(nowiki|pre|includeonly|syntaxhighlight)\b[^<>/]*>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_HEADING = re.compile(r"\n=[^\n]*=[ \t]*(?:\n|\Z)")
_REFERENCE = re.compile(r"<ref\b[^<>]*/\s*>|<ref\b[^<>]*>(?:(?!<ref\b).)*?</ref\s*>", re.DOTALL | re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-z]\w*+)[^<>]*?(/?)(?:>|(?=<)|\Z)", re.IGNORECASE)
_NEVER_CLOSED = {"br", "hr", "wbr", "li", "p", "td", "th", "tr", "dd", "dt"}
_BRACES = re.compile(r"\{\{|\}\}")
_TEMPLATE = re.compile(r"\{\{\s*+([^{}|<\n]{1,80})")
_CATEGORY_REDIRECT = re.compile(
    r"\{\{\s*cat(?:egory)?[ _]?redirect\s*\|\s*(?:1\s*=)?([^{}|]{1,300})|\A\s*#\w+[:\s]*\[\[([^][|]{1,300})",
    re.IGNORECASE,
)


class UnclosedMarkup(ValueError):
    """A parser tries each way to close what is open, and so would stall."""


def page_name(written: str) -> str:
    """As the wiki stores a title: spaces for underscores, and a capital first letter."""
    name = " ".join(re.sub("[\u200e\u200f]", "", html.unescape(written)).replace("_", " ").split())
    return unicodedata.normalize("NFC", name[:1].upper() + name[1:])


def uncommented(text: str) -> str:
    return _COMMENT.sub("", text)


def written_categories(text: str, prefixes: Iterable[str]) -> list[str]:
    """`[[:Category:…]]` only links to one, and a name that a template completes is not known."""
    prefix = "|".join(map(re.escape, prefixes))
    link = re.compile(rf"\[\[[ _]*+(?:{prefix})[ _]*+:([^][|{{}}<\n#]{{1,300}})(?:[|#]|\]\])", re.IGNORECASE)
    return sorted({page_name(name) for name in link.findall(_VERBATIM.sub("", text))} - {""})


def template_names(text: str) -> set[str]:
    return {name.strip().replace("_", " ").lower() for name in set(_TEMPLATE.findall(text))}


def category_redirect(text: str) -> str | None:
    """The page that a category's page sends its members to, perhaps with its namespace."""
    found = _CATEGORY_REDIRECT.search(text)
    return page_name((found[1] or found[2]).strip().lstrip(":")) if found else None


def lead_of(text: str) -> str:
    """What comes before the first heading, less references and templates that give no words of a sentence."""
    lead = _HEADING.split(f"\n{text[:LEAD]}", 1)[0]
    lead = _without_boxes(_REFERENCE.sub("", lead)).strip()
    if len(lead) > KEPT:
        lead = lead[:KEPT].rpartition("\n")[0] or lead[:KEPT]
    if (count := _unclosed(lead)) > MOST_UNCLOSED:
        raise UnclosedMarkup(f"unclosed markup: {count:,} tags or brackets in the lead are never closed")
    return lead


def _without_boxes(text: str) -> str:
    kept, depth, opened, end = [], 0, 0, 0
    for brace in _BRACES.finditer(text):
        if brace[0] == "{{":
            opened = opened if depth else brace.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth and not ((name := _TEMPLATE.match(text, opened)) and is_inline(name[1])):
                kept.append(text[end:opened])
                end = brace.end()
    if text.startswith("{{", opened) and depth and len(text) - opened > KEPT:
        raise UnclosedMarkup("unclosed markup: a template in the lead is never closed")
    return "".join([*kept, text[end:]])


def _unclosed(text: str) -> int:
    left: Counter[str] = Counter()
    for closing, name, empty in _TAG.findall(text):
        if not empty and name.lower() not in _NEVER_CLOSED:
            left[name.lower()] += -1 if closing else 1
    pairs = (("{{", "}}"), ("[", "]"), ("{|", "|}"), ("<", ">"))
    return (+left).total() + sum(max(0, text.count(opening) - text.count(closing)) for opening, closing in pairs)
