"""The wikitext of an article's lead, cut down to what is worth parsing and safe to parse."""

import re

from .plain import plain_text
from .site import Site
from .templates import is_inline
from .wikitext import TEMPLATE_CALL, count_unclosed, deepest_nesting, outermost_braces

SEARCHED_CHARACTERS = 60_000  # of a page's wikitext
LONGEST_LEAD = 12_000  # characters, once boxes and references are gone
LONGEST_CALL = 500  # characters in the call of an unknown template that may give words
MOST_UNCLOSED = 30
MOST_SECTIONS = 20  # that are searched for prose

_HEADING = re.compile(r"\n=[^\n]*=[ \t]*+$", re.MULTILINE)
_HATNOTE = re.compile(r"\n:++[ \t]*+''(?!')[^\n]*''\.?[ \t]*+$", re.MULTILINE)
_REFERENCE = re.compile(r"<ref\b[^<>]*/\s*+>|<ref\b[^<>]*+>(?:(?!<ref\b).)*?</ref\s*+>", re.DOTALL | re.IGNORECASE)
_SENTENCE_START = re.compile(r"^'*+[^\W_]", re.MULTILINE)
_WORDLESS = re.compile(r"\[\[[^][:]{1,40}:[^][]*+\]\]|__[A-Z]++__")  # categories, pictures and switches
_LETTER = re.compile(r"[^\W_]")


class UnclosedMarkup(ValueError):
    """A lead would stall the parser, which tries each way to close what is open."""


def lead_of(text: str, site: Site) -> str:
    """Give what comes before the first heading or, if that has no prose, the first section that has."""
    for section in _HEADING.split(f"\n{text[:SEARCHED_CHARACTERS]}", MOST_SECTIONS)[:MOST_SECTIONS]:
        lead = safe_to_parse(_HATNOTE.sub("", _without_boxes(_REFERENCE.sub("", section))))
        if _has_prose(lead, site):
            return lead
    return ""


def safe_to_parse(lead: str) -> str:
    """Cut a lead to the longest that is parsed, and refuse it if it leaves too much open."""
    lead = lead.strip()
    if len(lead) > LONGEST_LEAD:
        lead = lead[:LONGEST_LEAD].rpartition("\n")[0] or lead[:LONGEST_LEAD]
    if (count := count_unclosed(lead)) > MOST_UNCLOSED:
        raise UnclosedMarkup(f"unclosed markup: {count:,} tags or brackets in the lead are never closed")
    if (depth := deepest_nesting(lead)) > MOST_UNCLOSED:  # each link within a link doubles the parser's time
        raise UnclosedMarkup(f"unclosed markup: {depth:,} brackets in the lead are open at once")
    return lead


def _has_prose(lead: str, site: Site) -> bool:
    """Whether a lead gives any words. It is parsed only if no line plainly starts a sentence."""
    if sentence := _SENTENCE_START.search(lead):
        before = lead[: sentence.start()]
        if "<" not in before and not count_unclosed(before):
            return True
    return bool(lead and _LETTER.search(plain_text(lead, frozenset(site.wordless_prefixes))))


def _without_boxes(text: str) -> str:
    """Remove the templates that can give no words of a sentence: long ones, and those that stand apart."""
    calls = list(outermost_braces(text))
    if calls and calls[-1].stop is None and len(text[calls.pop()]) > LONGEST_LEAD:
        raise UnclosedMarkup("unclosed markup: a template in the lead is never closed")
    gap_starts, gap_stops = [0, *(call.stop for call in calls)], [*(call.start for call in calls), len(text)]
    gaps = [text[start:stop] for start, stop in zip(gap_starts, gap_stops)]
    kept, before = [gaps[0]], ""
    for call, gap_before, gap_after in zip(calls, gaps, gaps[1:]):
        _, line_break, line_end = gap_before.rpartition("\n")
        before = _visible(line_end) or ("" if line_break else before)
        name, after = TEMPLATE_CALL.match(text, call.start), _visible(gap_after.partition("\n")[0])
        is_short = call.stop - call.start <= LONGEST_CALL
        if name and (is_inline(name[1]) or (is_short and _is_in_sentence(before, after))):
            kept.append(text[call])
        kept.append(gap_after)
    return "".join(kept)


def _visible(line: str) -> str:
    return _WORDLESS.sub("", line).strip()


def _is_in_sentence(before: str, after: str) -> bool:
    """Whether a call is part of a sentence, given what its line has before and after it. Bold text opens a lead."""
    if before:
        return bool(after) or not before.endswith((".", "!", "?", "。"))
    return bool(after) and not after.startswith("'''")
