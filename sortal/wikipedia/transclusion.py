"""What the templates that a dump defines bring to the pages that call them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from . import wikitext
from .housekeeping import DISAMBIGUATION, HIDDEN, is_disambiguation, is_hidden, is_maintenance
from .leads import MOST_UNCLOSED
from .site import TEMPLATES, Site
from .templates import is_known

DEEPEST_CALL = 10  # templates within templates
LONGEST_BODY = 1000  # characters in a template that gives words

_ONLY_INCLUDED = re.compile(r"<onlyinclude>(.*?)(?:</onlyinclude>|\Z)", re.DOTALL | re.IGNORECASE)
_NOT_INCLUDED = re.compile(
    r"<noinclude\s*+>.*?(?:</noinclude\s*+>|\Z)|</?includeonly\s*+>|<noinclude\s*+/>", re.DOTALL | re.IGNORECASE
)
# The signs of a box, a notice, a footnote or a program.
_NOT_WORDS = re.compile(
    r"\A[:;*#=]|\n[:;*#=\n]|(?<!\{)\{\||<(?:div|table|infobox|blockquote|center|p|hr|ul|sup|ref|indicator)\b"
    r"|noprint|display: *none|#(?!if:|ifeq:|switch:)[a-z]+:",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Definition:
    """What a template does wherever it is called."""

    marks: list[str] = field(default_factory=list)  # the categories that it adds, `DISAMBIGUATION` and `HIDDEN`
    calls: list[str] = field(default_factory=list)  # the templates that it always calls
    body: str | None = None  # its wikitext, if that can be part of a sentence
    redirect: str | None = None


def definition_of(source: str, site: Site) -> Definition:
    """Read a template's page. What lies within a condition or an argument may not happen, and so adds no marks."""
    if target := wikitext.redirect_target(source):
        target = site.without_prefix(TEMPLATES, target)
        return Definition(_marks_of("", {target}, site), [target], redirect=target)
    body = _NOT_INCLUDED.sub("", "".join(_ONLY_INCLUDED.findall(source)) or source).strip()
    active, outside, calls, end = wikitext.active_part(body), [], set(), 0
    for braces in wikitext.outermost_braces(active):
        outside.append(active[end : braces.start])
        end = braces.stop or len(active)
        if call := wikitext.TEMPLATE_CALL.match(active, braces.start):
            calls |= wikitext.called_templates(call[0], site)
    marks = _marks_of("{}".join([*outside, active[end:]]), calls, site)
    return Definition(marks, sorted(calls), body if _fits_in_sentence(body) else None)


def _fits_in_sentence(body: str) -> bool:
    """Whether a template is a few words, and is safe to parse."""
    if not 0 < len(body) <= LONGEST_BODY or _NOT_WORDS.search(body):
        return False
    return not wikitext.count_unclosed(body) and wikitext.deepest_nesting(body) <= MOST_UNCLOSED


def _marks_of(text: str, calls: set[str], site: Site) -> list[str]:
    categories = wikitext.written_categories(text, site)
    marks = sorted(name for name in categories if not is_maintenance(name))
    if is_disambiguation(text, calls, categories, site.name):
        marks.append(DISAMBIGUATION)
    if is_hidden(text, calls, categories):
        marks.append(HIDDEN)
    return marks


def resolved(definitions: Mapping[str, Definition]) -> dict[str, Definition]:
    """Give each of a wiki's templates the marks of those that it calls, and leave out those that then do nothing."""
    callers = defaultdict(list)
    for name, definition in definitions.items():
        for called in definition.calls:
            callers[called].append(name)
    marks = {name: set(definition.marks) for name, definition in definitions.items()}
    gained = {name: set(found) for name, found in marks.items() if found}
    for _ in range(DEEPEST_CALL):
        passed_on, gained = gained, defaultdict(set)
        for name, found in passed_on.items():
            for caller in callers[name]:
                if new := found - marks[caller]:
                    marks[caller] |= new
                    gained[caller] |= new

    def gives_words(name: str) -> bool:
        return is_known(name) or (name in definitions and definitions[name].body is not None)

    return {
        name: replace(definition, marks=sorted(marks[name]), calls=[])
        for name, definition in definitions.items()
        if marks[name] or definition.body or (definition.redirect and gives_words(definition.redirect))
    }
