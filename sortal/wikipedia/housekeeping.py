"""Pages and categories that serve the wiki's upkeep, and say nothing of an entity."""

import re
from collections.abc import Iterable

_DISAMBIGUATION = re.compile(
    r"(.+ )?disambig(uation)?( cleanup| pages)?|dab|disamb|(hn|geo|number|school|road|math)dis(-cleanup)?|mathdab"
    r"|begriffsklärung|homonymie|desambiguación|desambiguação|disambigua|dp|ujednoznacznienie|förgrening"
    r"|неоднозначность|многозначность|αποσαφήνιση|aimai|曖昧さ回避|消歧义|消歧義"
)
_MENTIONS = ("italic", "needed", "links", "in need", "about", "other", "redirect", "r from", "r to")
_MAINTENANCE = re.compile(
    r"(All )?(Wikipedia |Orphaned |Featured |Good |Spoken |Unreferenced |Uncategori[sz]ed |BLP )?(?i:articles|pages)"
    r"( (?!of )[a-z].*| EB1911.*)?"
    r"|All .*\b(articles|pages|disputes|stubs)\b.*|.*\b(articles|pages|biographies|lists) (with|without|needing|using"
    r"|lacking|containing|missing|that|to be|in need)\b.*"
    r"|Use .*(dates|English|spelling).*|EngvarB.*|CS1\b.*|Webarchive .*|Wikipedia (?!people).*|WikiProject .*"
    r"|(Short description|Commons (category )?link|Coordinates|Official website|Interlanguage link) .*"
    r"|.*\b(on|in|from|to|matches|as|with) Wikidata\b.*|.* stubs|Stub categories|Featured lists|AC with .*"
    r"|(Year|Date|StoragePath) of (birth|death) (missing|unknown|uncertain).*|Harv and Sfn .*|Engvar .*"
    r"|.* from (January|February|March|April|May|June|July|August|September|October|November|December) \d{4}"
    r"|(Hidden|Tracking|Container) categories|.*\b(template|infobox|taxobox|taxonbar)(e?s)? "
    r"(with|without|using|errors|tracking|usages?|cleanup)\b.*|Taxonbars? .*|Noindexed pages"
    r"|(Wikipedia|Wikipédia|Википедия|Вікіпедія|Βικιπαίδεια|Wikivoyage|ПРО|Portail|Portal|Wikiproyecto):.*"
)
_HIDING = {"hidden category", "hiddencat", "tracking category", "maintenance category", "monthly clean-up category"}


def is_disambiguation(title: str, text: str, marks: Iterable[str]) -> bool:
    """`marks` are the lower-cased names of the page's templates and categories."""
    named = (mark for mark in marks if _DISAMBIGUATION.fullmatch(mark) and not mark.startswith(_MENTIONS))
    return title.endswith("(disambiguation)") or "__DISAMBIG__" in text or any(named)


def is_maintenance(category: str) -> bool:
    """By its name, since a category's own page may be in another file, or in none."""
    return bool(_MAINTENANCE.fullmatch(category))


def is_hidden(text: str, marks: Iterable[str]) -> bool:
    """Whether a category's own page says so."""
    return "__HIDDENCAT__" in text or not {*_HIDING, "hidden categories"}.isdisjoint(marks)
