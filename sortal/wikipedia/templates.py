"""The words that common templates put into a sentence. Many are programs, or are missing from a dump."""

import calendar
import re
from collections.abc import Callable, Sequence

Render = Callable[[Sequence[str]], str]  # from the unnamed arguments

_MONTHS = {str(number): name for number, name in enumerate(calendar.month_name)}
_LINK_TO_WIKI = re.compile(r"w|wp|wikt|(wikipedia|wiki|wp|interwiki) ?link")
_OTHER_LINK = re.compile(r"(?!dead|bare|broken|external).*link")


def _measure(arguments: Sequence[str]) -> str:
    """Write a measure in its first unit: `5|to|7|km|mi` is "5 to 7 km", and `6|ft|2|in|m` is "6 ft 2 in"."""
    words = list(arguments[:2])
    for number, unit in zip(arguments[2::2], arguments[3::2]):
        if not re.match(r"[-−+]?[\d.,]", number):
            break
        words += [number, unit]
    return " ".join(words)


def _date(arguments: Sequence[str]) -> str:
    """Write `1990|5|04` as "4 May 1990"."""
    year, month, day = [*arguments, "", "", ""][:3]
    month = _MONTHS.get(month.lstrip("0"), month)
    return " ".join(filter(None, (day.lstrip("0"), month, year)))


def _japanese_name(arguments: Sequence[str]) -> str:
    """Give the English name of `English|kanji|rōmaji`, or else the rōmaji, or else the kanji."""
    english, kanji, romaji = [*arguments, "", "", ""][:3]
    return english or romaji or kanji


def _ship(prefix: str) -> Render:
    return lambda arguments: " ".join([prefix.upper(), *arguments[:1]])


def _always(text: str) -> Render:
    return lambda _: text


_BY_NAMES: dict[str, Render] = {
    "convert, cvt": _measure,
    "birth date, birth date and age, death date, death date and age, start date, start date and age, end date": _date,
    "lang, langx, rtl-lang, script": lambda arguments: "".join(arguments[1:2]),
    "transl, transliteration": lambda arguments: "".join(arguments[-1:]),
    "nihongo, nihongo foot, nihongo2, nihongo3, nihongo krt, japanese": _japanese_name,
    "lang-, nowrap, nobr, small, smaller, big, abbr, tooltip, ill, interlanguage link, math, mvar, val, sic, "
    "em, strong, sc, smallcaps, nobold, noitalic, not a typo, proper name, date, flag, flagcountry, linktext, "
    "currency, angbr, vr, music, vanchor, visible anchor": lambda arguments: "".join(arguments[:1]),
    "chem, chem2": "".join,
    "oldstyledate": lambda arguments: " ".join(arguments[:2]),
    "frac, sfrac": lambda arguments: " ".join([*arguments[:-2], "/".join(["1", *arguments][-2:])]),
    "as of": lambda arguments: f"As of {_date(arguments)}",
    "circa, c.": lambda arguments: " ".join(["c.", *arguments[:1]]),
    "us$, usd": lambda arguments: "".join(["US$", *arguments[:1]]),
    "ship": lambda arguments: " ".join(arguments[:2]),
    "sclass, sclass-, sclass2": lambda arguments: "-class ".join(arguments[:2]),
    **{prefix: _ship(prefix) for prefix in ("hms", "uss", "hmas", "hmcs", "sms", "ss", "mv", "rms")},
    "ndash, snd, snds, spnd, spaced ndash, mdash, dash": _always(" – "),
    "nbsp, sp, spaces, thinsp": _always(" "),
    "', ' \"": _always("'"),
    "'s": _always("'s"),
    "=": _always("="),
}
_INLINE = {name: render for names, render in _BY_NAMES.items() for name in names.split(", ")}


def _table_name(name: str) -> str:
    """Spell a template's name as the tables here do."""
    name = name.replace("_", " ").strip().lower().removeprefix("template:")
    return "lang-" if name.startswith("lang-") else name


def is_inline(name: str) -> bool:
    """Whether a template is a common one that always gives words of a sentence."""
    return _table_name(name) in _INLINE or _table_name(name).startswith("formatnum:")


def is_known(name: str) -> bool:
    """Whether `rendered` has words for a template."""
    table_name = _table_name(name)
    return is_inline(name) or bool(_LINK_TO_WIKI.fullmatch(table_name) or _OTHER_LINK.fullmatch(table_name))


def rendered(name: str, arguments: Sequence[str]) -> str:
    """Give a template's words, from its unnamed arguments. An unknown template has none."""
    table_name = _table_name(name)
    if table_name.startswith("formatnum:"):
        return name.rpartition(":")[2]
    if table_name in _INLINE:
        return _INLINE[table_name](arguments)
    target, label = [*arguments, "", ""][:2]
    if _LINK_TO_WIKI.fullmatch(table_name):
        return label or target
    if _OTHER_LINK.fullmatch(table_name):
        return label if re.search(r"[^\W\d]{2}", label) and not label.endswith("px") else target  # or it is a size
    return ""
