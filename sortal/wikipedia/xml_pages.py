"""The pages of MediaWiki's XML: a dump, a Content File Export or a Special:Export file, of any version."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from xml.etree.ElementTree import Element, XMLPullParser

from .pages import NOT_WIKITEXT, STUBS, Article, Page, RawPage, Revision, Skipped, page_of
from .site import ARTICLES, Site


def xml_pages(blocks: Iterable[bytes]) -> Iterator[Page]:
    """Give each page as its newest revision. Only that and the one being read are held."""
    parser: XMLPullParser = XMLPullParser(["start", "end"])
    site, root = Site(), None
    newest: Element | None = None
    for block in chain(blocks, [b""]):
        if block:
            parser.feed(block)
        else:
            parser.close()
        for event, element in parser.read_events():  # type: ignore[misc]
            assert isinstance(element, Element)
            if root is None:
                root = element
            if event == "start":
                continue
            element.tag = tag = element.tag.rpartition("}")[2]  # each version has its own XML namespace
            if tag == "revision":
                newest = element if newest is None else _keep_newer(newest, element)
            elif tag == "siteinfo":
                site = _site_of(element)
            elif tag in ("page", "logitem"):
                yield _page_of(element, newest, site) if tag == "page" else Skipped("log entries")
                newest = None
                root.clear()


def _number(text: str | None) -> int | None:
    """Read a whole number that fits a column, if the text is one."""
    digits = (text or "").strip()
    return int(digits) if digits.removeprefix("-").isdecimal() and len(digits) < 19 else None


def _site_of(siteinfo: Element) -> Site:
    names, case_sensitive = {}, set()
    for namespace in siteinfo.iter("namespace"):
        if (number := _number(namespace.get("key"))) is not None:
            names[number] = namespace.text or ""
            if namespace.get("case", siteinfo.findtext("case")) == "case-sensitive":
                case_sensitive.add(number)
    return Site(siteinfo.findtext("dbname", "").strip(), names, frozenset(case_sensitive))


def _revision_of(revision: Element) -> Revision:
    return Revision(revision.findtext("timestamp", "").strip(), _number(revision.findtext("id")) or 0)


def _rank(revision: Element) -> tuple[bool, Revision]:
    """Order revisions by age, with those whose text was deleted first."""
    text = revision.find("text")
    return text is not None and "deleted" not in text.attrib, _revision_of(revision)


def _keep_newer(first: Element, second: Element) -> Element:
    """Give the newer of two revisions, and empty the other."""
    older, newer = sorted([first, second], key=_rank)
    older.clear()
    return newer


def _page_of(page: Element, revision: Element | None, site: Site) -> Page:
    title, namespace = page.findtext("title", "").strip(), _number(page.findtext("ns"))
    if namespace is None:  # exports before version 0.6 have none
        namespace = site.namespace_of(title)
    text = None if revision is None else revision.find("text")
    if revision is None or text is None or "deleted" in text.attrib:
        if namespace != ARTICLES:
            return Skipped("with no revision that has text")
        return Article(site, title, fault="the page has no revision with text")
    if not text.text and text.get("bytes") != "0" and text.attrib.keys() & {"bytes", "id", "location"}:
        return Skipped(STUBS)
    if namespace == ARTICLES and (revision.findtext("model") or "wikitext").strip() != "wikitext":
        return Skipped(NOT_WIKITEXT)
    is_redirect = page.find("redirect") is not None
    return page_of(RawPage(site, namespace, title, text.text or "", _revision_of(revision), is_redirect))
