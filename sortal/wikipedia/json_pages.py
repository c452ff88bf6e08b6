"""The pages of CirrusSearch and Enterprise dumps, which hold a JSON record on each line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec

from .pages import NOT_WIKITEXT, OTHER_NAMESPACES, Article, Page, RawPage, Revision, Skipped, page_of
from .site import ARTICLES, CATEGORIES, TEMPLATES, Site, page_name

_Id = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)
_PREFIXED_LINK = re.compile(r"\[\[([^][:|\n]{1,40}):([^][|\n]{1,300})")


class _Named(msgspec.Struct):
    name: str


class _Numbered(msgspec.Struct):
    identifier: _Id = 0


class _Wiki(msgspec.Struct):
    identifier: str = ""


class _Body(msgspec.Struct):
    wikitext: str | None = None


class _Record(msgspec.Struct):
    """The fields that are read from a line of either kind of dump."""

    namespace: int | _Numbered | None = None
    version: _Id | _Numbered | None = None
    # CirrusSearch. Its `redirect` only lists the page's aliases.
    index: dict | None = None  # on a line of its own, before each page
    title: str | None = None
    wiki: str | None = None
    namespace_text: str | None = None
    timestamp: str | None = None
    content_model: str | None = None
    source_text: str | None = None
    opening_text: str | None = None
    text: str | None = None
    category: list[str] | None = None
    template: list[str] | None = None
    # Enterprise
    name: str | None = None
    is_part_of: _Wiki | None = None
    date_modified: str | None = None
    abstract: str | None = None
    article_body: _Body | None = None
    categories: list[_Named] | None = None
    templates: list[_Named] | None = None


def json_pages(lines: Iterable[str]) -> Iterator[Page | None]:
    """Give each line's page, or None for a line that should hold none."""
    is_whole = True
    for line in lines:
        if line.isspace():
            yield None
            continue
        try:
            record = _decoded(line)
        except (msgspec.DecodeError, RecursionError) as error:
            record, is_whole = _Record(), line.endswith("\n") or isinstance(error, msgspec.ValidationError)
        else:
            is_whole = record.index is None
        yield _page_of(record) if record.index is None else None
    if not is_whole:
        raise EOFError("it ends in the middle of a record")


def _decoded(line: str) -> _Record:
    """Decode a line. Half of an emoji, which a cut text may end in, becomes a question mark."""
    try:
        return msgspec.json.decode(line, type=_Record, strict=False)
    except msgspec.DecodeError:
        return msgspec.json.decode(_HALF_CHARACTER.sub(lambda found: found[1] or "?", line), type=_Record, strict=False)


def _page_of(record: _Record) -> Page:
    if record.namespace is None or (record.title is None and record.name is None):
        return Article(Site(), "", fault="the line is not a CirrusSearch or Enterprise record")
    namespace = _number(record.namespace)
    if namespace == TEMPLATES:  # these dumps hold what templates add
        return Skipped(OTHER_NAMESPACES)
    if namespace == ARTICLES and record.content_model not in (None, "wikitext"):
        return Skipped(NOT_WIKITEXT)
    return page_of(_from_enterprise(record, namespace) if record.title is None else _from_cirrus(record, namespace))


def _number(field: int | _Numbered | None) -> int:
    return field.identifier if isinstance(field, _Numbered) else field or 0


def _template_names(titles: Iterable[str]) -> list[str]:
    """Drop the prefixes, and the modules: many articles load "Module:Disambiguation"."""
    return [title.partition(":")[2] for title in titles if not title.startswith("Module:")]


def _from_cirrus(record: _Record, namespace: int) -> RawPage:
    source = record.source_text or ""
    opening = (record.opening_text or "").strip() or ("" if source else record.text or "")
    prefix = record.namespace_text if namespace == CATEGORIES else None
    if not (prefix or opening):  # only the links to its categories show what the wiki calls that namespace
        categories = set(record.category or ())
        prefix = next((link[1] for link in _PREFIXED_LINK.finditer(source) if page_name(link[2]) in categories), None)
    return RawPage(
        site=Site(record.wiki or "", {CATEGORIES: prefix} if prefix else {}),
        namespace=namespace,
        title=record.title or "",
        source=source,
        revision=Revision(record.timestamp or "", _number(record.version)),
        opening=opening,
        categories=record.category,
        templates=_template_names(record.template or ()),
    )


def _from_enterprise(record: _Record, namespace: int) -> RawPage:
    title, categories = record.name or "", [category.name for category in record.categories or ()]
    prefixed = [name for name in ([title] if namespace == CATEGORIES else categories) if ":" in name]
    wiki = record.is_part_of.identifier if record.is_part_of else ""
    site = Site(wiki, {CATEGORIES: prefixed[0].partition(":")[0]} if prefixed else {})
    return RawPage(
        site=site,
        namespace=namespace,
        title=title,
        source=(record.article_body.wikitext if record.article_body else None) or "",
        revision=Revision(record.date_modified or "", _number(record.version)),
        opening=(record.abstract or "").strip(),
        categories=[site.without_prefix(CATEGORIES, name) for name in categories] or None,
        templates=_template_names(template.name for template in record.templates or ()),
    )
