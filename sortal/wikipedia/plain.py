"""A lead's wikitext as plain sentences."""

from __future__ import annotations

import re
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes

from ..language.cleaning import clean
from .templates import rendered

_NOT_PROSE = {"ref", "table", "gallery", "imagemap", "timeline", "math", "chem", "score", "graph", "mapframe", "style"}
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_FILE = re.compile(r".*\.(jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm|wav|mp3|flac|mid|pdf|djvu)", re.IGNORECASE)
_TIDY = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"^[ \t]*[|!].*|^\{\|.*|__[^\W\d_a-z]+__|'{2,}|</?[a-zA-Z][^<>\n]{0,200}>|\{\{|\}\}|\[\[|\]\]", ""),
        (r"\((?:[\s,;:/–]|\b(?:or|and|pronounced)\b(?=\s*[,;)]))*+", "("),  # where pronunciations and notes stood
        (r"\(\w+:\s*\)|(?<![ ,;])[ ,;]++(?=\))", ""),
        (r" ?\(\)", ""),
        (r"(?<! ) ++(?=[,;.](?:\s|$))", ""),
        (r"([,;])[,;]+", r"\1"),
    )
]


def plain_text(lead: str, namespaces: frozenset[str]) -> str:
    """A link into one of the `namespaces`, which are lower-cased, gives a picture or a category and no words."""

    def words(code: Any) -> str:
        return "".join(map(of_node, code.nodes)) if code else ""

    def of_node(node: Any) -> str:
        if isinstance(node, nodes.Text):
            return node.value
        if isinstance(node, nodes.Wikilink):
            prefix, colon, rest = words(node.title).strip().partition(":")
            unseen = prefix.strip().lower() in namespaces or _FILE.fullmatch(rest.strip())
            if prefix and colon and (unseen or (_LANGUAGE.fullmatch(prefix) and not node.text)):
                return ""
            return words(node.text) or words(node.title).lstrip(":")
        if isinstance(node, nodes.Template):
            unnamed = [words(one.value).strip() for one in node.params if one.name.strip().isdecimal()]
            return rendered(str(node.name), unnamed)
        if isinstance(node, nodes.Tag):
            tag = str(node.tag).lower()
            return "" if tag in _NOT_PROSE else " " if tag == "br" else words(node.contents)
        if isinstance(node, nodes.ExternalLink):
            return words(node.title if node.brackets else node.url)
        return node.normalize() if isinstance(node, nodes.HTMLEntity) else ""

    text = words(mwparserfromhell.parse(lead, skip_style_tags=True))
    for pattern, replacement in _TIDY:
        text = pattern.sub(replacement, text)
    return clean(text)
