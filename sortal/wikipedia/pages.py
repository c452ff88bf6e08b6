"""What a page of any kind of dump becomes: an article, a category, a template, or a skipped page."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from . import wikitext
from .housekeeping import is_disambiguation, is_hidden, is_maintenance
from .leads import LONGEST_LEAD, UnclosedMarkup, lead_of
from .site import ARTICLES, CATEGORIES, TEMPLATES, Site
from .transclusion import Definition, definition_of

LONGEST_TITLE = 1000  # characters; the wiki allows 255 bytes

# Why pages are skipped, in the words that follow their number.
REDIRECTS = "redirects"
DISAMBIGUATION_PAGES = "disambiguation pages"
OTHER_NAMESPACES = "in other namespaces"
OLDER_COPIES = "older copies"
NOT_WIKITEXT = "not wikitext"
STUBS = "listed without their text, as in a stub dump"


class Revision(NamedTuple):
    """Which copy of a page this is. The time comes first, since an imported old revision gets a new id."""

    timestamp: str = ""
    id: int = 0


@dataclass(frozen=True)
class RawPage:
    """A page as a dump holds it."""

    site: Site
    namespace: int
    title: str
    source: str  # wikitext
    revision: Revision = Revision()
    is_redirect: bool = False
    # Of the rendered page, if the dump has that. Names have no prefix.
    opening: str = ""
    categories: list[str] | None = None
    templates: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Article:
    """A page in the main namespace. A redirect is one too, since it outdates the older copies of its title."""

    site: Site
    title: str
    revision: Revision = Revision()
    lead: str = ""
    is_wikitext: bool = False  # or else the lead is plain text
    categories: list[str] = field(default_factory=list)
    templates: list[str] = field(default_factory=list)  # that may add categories
    fault: str | None = None  # why it is a reject
    skipped_as: str | None = None


@dataclass(frozen=True)
class Category:
    """A category's own page."""

    site: Site
    name: str
    revision: Revision
    parents: list[str]
    templates: list[str]  # that may add parents
    redirect: str | None
    hidden: bool


@dataclass(frozen=True)
class Template:
    """A template's own page."""

    site: Site
    name: str
    revision: Revision
    definition: Definition


@dataclass(frozen=True)
class Skipped:
    """A page that nothing is taken from."""

    reason: str


Page = Article | Category | Template | Skipped


def page_of(raw: RawPage) -> Page:
    """Take from a page what the corpus needs."""
    site = raw.site
    if raw.namespace not in (ARTICLES, CATEGORIES, TEMPLATES):
        return Skipped(OTHER_NAMESPACES)
    if not 0 < len(raw.title.strip()) <= LONGEST_TITLE:
        return Article(site, "", fault=f"the page has no title, or one of over {LONGEST_TITLE:,} characters")
    source = wikitext.without_comments(raw.source)
    if raw.namespace == TEMPLATES:
        return Template(site, site.without_prefix(TEMPLATES, raw.title), raw.revision, definition_of(source, site))
    if raw.namespace == CATEGORIES:
        return _category_of(raw, source)
    if raw.is_redirect or wikitext.redirect_target(source):
        return Article(site, raw.title, raw.revision, skipped_as=REDIRECTS)
    return _article_of(raw, wikitext.with_page_name(source, raw.title))


class _Links(NamedTuple):
    """A page's categories and templates."""

    active_text: str
    categories: set[str]
    templates: set[str]
    unexpanded_templates: list[str]  # whose categories are not among `categories`

    @staticmethod
    def of(raw: RawPage, source: str) -> _Links:
        text = wikitext.active_part(source)
        templates = wikitext.called_templates(text, raw.site).union(raw.templates)
        if raw.categories is None:
            return _Links(text, wikitext.written_categories(text, raw.site), templates, sorted(templates))
        return _Links(text, {raw.site.name_in(CATEGORIES, name) for name in raw.categories} - {""}, templates, [])

    @property
    def topics(self) -> list[str]:
        """List the categories that are not for maintenance."""
        return sorted(name for name in self.categories if not is_maintenance(name))


def _category_of(raw: RawPage, source: str) -> Category:
    name = raw.site.without_prefix(CATEGORIES, raw.title)
    links = _Links.of(raw, wikitext.with_page_name(source, name))
    target = wikitext.category_redirect_target(links.active_text)
    return Category(
        site=raw.site,
        name=name,
        revision=raw.revision,
        parents=links.topics,
        templates=links.unexpanded_templates,
        redirect=raw.site.without_prefix(CATEGORIES, target) if target else None,
        hidden=is_hidden(links.active_text, links.templates, links.categories) or is_maintenance(name),
    )


def _article_of(raw: RawPage, source: str) -> Article:
    site, links = raw.site, _Links.of(raw, source)
    if raw.title.endswith("(disambiguation)") or is_disambiguation(
        links.active_text, links.templates, links.categories, site.name
    ):
        return Article(site, raw.title, raw.revision, skipped_as=DISAMBIGUATION_PAGES)
    try:
        lead = raw.opening[:LONGEST_LEAD] or lead_of(source, site)
    except UnclosedMarkup as error:
        return Article(site, raw.title, raw.revision, fault=str(error))
    return Article(
        site=site,
        title=raw.title,
        revision=raw.revision,
        lead=lead,
        is_wikitext=not raw.opening,
        categories=links.topics,
        templates=links.unexpanded_templates,
    )
