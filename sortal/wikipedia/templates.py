"""The words that common templates put into a sentence. A dump holds only their calls."""

import calendar
import re
from collections.abc import Callable, Sequence

Render = Callable[[Sequence[str]], str]  # from the unnamed arguments


def _measure(arguments: Sequence[str]) -> str:
    """`5|to|7|km|mi` is "5 to 7 km", and `6|ft|2|in|m` is "6 ft 2 in"."""
    said = list(arguments[:2])
    for number, unit in zip(arguments[2::2], arguments[3::2]):
        if not re.match(r"[-−+]?[\d.,]", number):
            break
        said += [number, unit]
    return " ".join(said)


def _date(arguments: Sequence[str]) -> str:
    year, month, day = [*arguments, "", "", ""][:3]
    month = calendar.month_name[int(month)] if month.isdecimal() and int(month[:3]) <= 12 else month
    return " ".join(filter(None, (day.lstrip("0"), month, year)))


def _ship(prefix: str) -> Render:
    return lambda arguments: " ".join([prefix.upper(), *arguments[:1]])


def _always(text: str) -> Render:
    return lambda _: text


_BY_NAMES: dict[str, Render] = {
    "convert, cvt": _measure,
    "birth date, birth date and age, death date, death date and age, start date, start date and age, end date": _date,
    "lang, langx, rtl-lang, script": lambda arguments: "".join(arguments[1:2]),
    "transl, transliteration": lambda arguments: "".join(arguments[-1:]),
    "lang-, nihongo, nowrap, nobr, small, smaller, big, abbr, tooltip, ill, interlanguage link, math, mvar, val, sic, "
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


def _key(name: str) -> str:
    name = name.strip().replace("_", " ").lower()
    return "lang-" if name.startswith("lang-") else name


def is_inline(name: str) -> bool:
    return _key(name) in _INLINE or _key(name).startswith("formatnum:")


def rendered(name: str, arguments: Sequence[str]) -> str:
    if _key(name).startswith("formatnum:"):
        return name.partition(":")[2]
    return _INLINE[_key(name)](arguments) if is_inline(name) else ""
