"""A lead's wikitext as plain sentences."""

from __future__ import annotations

import html
import re
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes

from ..language.cleaning import clean
from .templates import rendered

_MOST_ARGUMENTS = 30
_NOT_PROSE = {
    *("ref", "table", "gallery", "imagemap", "timeline", "math", "chem", "score", "graph", "mapframe", "style"),
    *("infobox", "includeonly", "templatedata", "inputbox", "youtube", "dpl"),
}
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_FILE_NAME = re.compile(r".*\.(jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm|wav|mp3|flac|mid|pdf|djvu)", re.IGNORECASE)
_CLEAN_UPS = [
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


def plain_text(lead: str, wordless_prefixes: frozenset[str]) -> str:
    """Turn wikitext into sentences. A link with one of the prefixes, which are in lower case, gives no words."""

    def words(code: Any) -> str:
        return "".join(map(words_of_node, code.nodes)) if code else ""

    def words_of_node(node: Any) -> str:
        if isinstance(node, nodes.Text):
            return node.value
        if isinstance(node, nodes.Wikilink):
            prefix, colon, rest = words(node.title).strip().partition(":")
            is_wordless = prefix.strip().lower() in wordless_prefixes or _FILE_NAME.fullmatch(rest.strip())
            if prefix and colon and (is_wordless or (_LANGUAGE_CODE.fullmatch(prefix) and not node.text)):
                return ""
            return words(node.text) or words(node.title).lstrip(":")
        if isinstance(node, nodes.Template):
            values = {parameter.name.strip(): parameter.value for parameter in node.params}
            last = max((place for place in range(1, _MOST_ARGUMENTS + 1) if str(place) in values), default=0)
            return rendered(str(node.name), [words(values.get(str(place))).strip() for place in range(1, last + 1)])
        if isinstance(node, nodes.Tag):
            tag = str(node.tag).lower()
            return "" if tag in _NOT_PROSE else " " if tag == "br" else words(node.contents)
        if isinstance(node, nodes.ExternalLink):
            return words(node.title if node.brackets else node.url)
        return html.unescape(str(node)) if isinstance(node, nodes.HTMLEntity) else ""

    text = words(mwparserfromhell.parse(lead, skip_style_tags=True))
    for pattern, replacement in _CLEAN_UPS:
        text = pattern.sub(replacement, text)
    return clean(text)
