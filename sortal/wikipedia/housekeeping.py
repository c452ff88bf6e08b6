"""Pages and categories that serve the wiki's upkeep, and say nothing of an entity."""

import re
from collections.abc import Iterable

# What a page can say of itself. No category has such a name, since the wiki reads an underscore as a space.
DISAMBIGUATION, HIDDEN = "__DISAMBIG__", "__HIDDENCAT__"

_IN_OTHER_LANGUAGES = (
    "begriffsklärung|homonymie|desambiguación|desambiguação|disambigua|ujednoznacznienie|förgrening"
    "|неоднозначность|многозначность|αποσαφήνιση|曖昧さ回避|消歧义|消歧義"
)
_DISAMBIGUATION_TEMPLATE = re.compile(
    r"((airport|biology|call sign|caselaw|chinese title|genus|hospital|human name|(species )?latin name|mathematical"
    r"|letter.number combination|military unit|molecular formula|municipality|music|(opus )?number|phonetics|place name"
    r"|road|school|species latin name abbreviation|station|synagogue|taxonomy|taxonomic authority) )?disambiguation"
    r"( cleanup| pages?)?|(.+ )?disambig( cleanup| pages?)?|dab|disamb|(hn|geo|number|school|road|math)dis(-cleanup)?"
    rf"|mathdab|aimai|{_IN_OTHER_LANGUAGES}"
)
_DISAMBIGUATION_CATEGORY = re.compile(rf"(.+ )?disambig(uation)? pages|disambig(uation)?s?|{_IN_OTHER_LANGUAGES}")
_ONLY_MENTIONS = re.compile(r"\b(italic|needed|links?|linking|in need|about|other|redirects?|r from|r to)\b")
_MAINTENANCE = re.compile(
    r"(All )?(Wikipedia |Orphaned |Featured |Good |Spoken |Unreferenced |Uncategori[sz]ed |BLP )?(?i:articles|pages)"
    r"( (?!of )[a-z].*| EB1911.*)?"
    r"|All .*\b(articles|pages|disputes|stubs)\b.*|.*\b(articles|pages|biographies|lists) (with|without|needing|using"
    r"|lacking|containing|missing|that|to be|in need)\b.*"
    r"|Use .*(dates|English|spelling).*|EngvarB.*|CS1\b.*|Webarchive .*|Wikipedia (?!people).*|WikiProject .*"
    r"|(Short description|Commons (category )?link|Coordinates|Official website|Interlanguage link) .*"
    r"|.*\b(on|in|from|to|matches|as|with) Wikidata\b.*|.* stubs|Stub categories|Featured lists|AC with .*"
    r"|(Year|Date|Place) of (birth|death) (missing|unknown|uncertain).*|Harv and Sfn .*|Engvar .*"
    r"|.* from (January|February|March|April|May|June|July|August|September|October|November|December) \d{4}"
    r"|(Hidden|Tracking|Container) categories|.*\b(template|infobox|taxobox|taxonbar)(e?s)? "
    r"(with|without|using|errors|tracking|usages?|cleanup)\b.*|Taxonbars? .*|Noindexed pages"
    r"|(Wikipedia|Wikipédia|Википедия|Вікіпедія|Βικιπαίδεια|Wikivoyage|ПРО|Portail|Portal|Wikiproyecto):.*"
)
_HIDING_NAMES = {
    *("hidden category", "hiddencat", "tracking category", "maintenance category", "monthly clean-up category"),
    "hidden categories",
}
_HIDING_WORD = re.compile(r"__(HIDDENCAT|VERSTECKTE_KATEGORIE|CATCACHEE|CATEGORÍAOCULTA|СКРЫТАЯ_КАТЕГОРИЯ)__")


def is_disambiguation(text: str, templates: Iterable[str], categories: Iterable[str], wiki: str) -> bool:
    """Whether a page's text, templates or categories make it a disambiguation page, and not just a page about that."""
    templates = list(map(str.lower, templates))
    names = [
        *filter(_DISAMBIGUATION_TEMPLATE.fullmatch, templates),
        *filter(_DISAMBIGUATION_CATEGORY.fullmatch, map(str.lower, categories)),
    ]
    is_dutch_template = wiki.startswith("nl") and "dp" in templates  # elsewhere the name means other things
    return DISAMBIGUATION in text or is_dutch_template or not all(map(_ONLY_MENTIONS.search, names))


def is_maintenance(category: str) -> bool:
    """Whether a category's name is a maintenance one. Its own page may be in another file, or in none."""
    return bool(_MAINTENANCE.fullmatch(category))


def is_hidden(text: str, templates: Iterable[str], categories: Iterable[str]) -> bool:
    """Whether the text, templates or parents of a category's own page hide it."""
    return bool(_HIDING_WORD.search(text)) or any(name.lower() in _HIDING_NAMES for name in (*templates, *categories))
