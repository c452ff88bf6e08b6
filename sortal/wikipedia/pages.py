"""One record of any kind of dump, as an article or a category."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from . import wikitext
from .housekeeping import is_disambiguation, is_hidden, is_maintenance
from .wikitext import KEPT, UnclosedMarkup, page_name

ARTICLES, FILES, CATEGORIES = 0, 6, 14  # namespaces


@dataclass(frozen=True)
class Site:
    name: str = ""
    namespaces: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def category_prefixes(self) -> list[str]:
        """Every wiki knows the English name too."""
        return sorted({"Category", self.namespaces.get(CATEGORIES, "Category")})

    @cached_property
    def unseen(self) -> list[str]:
        """The namespaces whose links show no words."""
        return sorted(map(str.lower, {*self.category_prefixes, "File", "Image", self.namespaces.get(FILES, "File")}))

    def bare(self, category: str) -> str:
        prefix, _, rest = category.partition(":")
        return page_name(rest if page_name(prefix) in self.category_prefixes else category)


@dataclass(frozen=True)
class Article:
    site: Site
    title: str
    lead: str = ""
    is_wikitext: bool = False
    categories: list[str] = field(default_factory=list)
    revision: int = 0
    fault: str | None = None


@dataclass(frozen=True)
class Category:
    name: str
    parents: list[str]
    redirect: str | None
    hidden: bool


Page = Article | Category


def page_of(
    site: Site,
    namespace: int,
    title: str,
    source: str,
    revision: int = 0,
    opening: str = "",
    categories: Iterable[str] | None = None,
    templates: Iterable[str] = (),
    redirect: bool = False,
) -> Page | None:
    """None for any other page. `opening`, `categories` and `templates` are the rendered page's, if a dump has it."""
    if namespace != CATEGORIES and (namespace != ARTICLES or redirect):
        return None
    source = wikitext.uncommented(source)
    listed = wikitext.written_categories(source, site.category_prefixes) if categories is None else categories
    names = set(map(page_name, listed))
    marks = wikitext.template_names(source) | {name.lower() for name in (*templates, *names)}
    kept = sorted(name for name in names if not is_maintenance(name))
    if namespace == CATEGORIES:
        name, target = site.bare(title), wikitext.category_redirect(source)
        return Category(name, kept, target and site.bare(target), is_hidden(source, marks) or is_maintenance(name))
    if is_disambiguation(title, source, marks) or source.lstrip()[:9].upper() == "#REDIRECT":
        return None
    try:
        return Article(site, title, opening[:KEPT] or wikitext.lead_of(source), not opening, kept, revision)
    except UnclosedMarkup as error:
        return Article(site, title, revision=revision, fault=str(error))


def from_cirrus(record: Mapping[str, Any]) -> Page | None:
    """Its `redirect` lists the page's aliases."""
    source = record.get("source_text") or ""
    return page_of(
        Site(record.get("wiki", "")),
        record["namespace"],
        record["title"],
        source,
        record.get("version") or 0,
        record.get("opening_text") or ("" if source else record.get("text") or ""),
        record.get("category"),
        [name.partition(":")[2] for name in record.get("template") or ()],
    )


def from_enterprise(record: Mapping[str, Any]) -> Page | None:
    namespace = record["namespace"]["identifier"]
    categories, templates = ([one["name"] for one in record.get(part) or ()] for part in ("categories", "templates"))
    prefixed = [record["name"], *categories] if namespace == CATEGORIES else categories
    names = {CATEGORIES: prefixed[0].partition(":")[0]} if prefixed else {}
    site = Site(record.get("is_part_of", {}).get("identifier", ""), names)
    return page_of(
        site,
        namespace,
        record["name"],
        record.get("article_body", {}).get("wikitext") or "",
        record.get("version", {}).get("identifier") or 0,
        (record.get("abstract") or "").strip(),
        map(site.bare, categories) if categories else None,
        [name.partition(":")[2] for name in templates],
    )
