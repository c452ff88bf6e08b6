"""The calendar day in a cell, as people and programs write it."""

import re
import unicodedata
from datetime import date

from .reading import DATE_ORDERS

# A time of day with any zone, such as "T09:00Z" or "5:30 PM +0100". Arrow's regular expressions read it too.
TIME_OF_DAY = (
    r"(?:T|\b)(?:\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?|\d\d? ?[AaPp][Mm]\b)"
    r"(?: ?(?:Z|[A-Z]{2,5})\b)?(?: ?[+-]\d\d(?::?\d\d)?)?"
)
_LONGEST_DATE = 100  # characters, with the words around it
_YEARS = range(1900, 2200)


def _among_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\D*\s)?(?:{pattern})\.?(?:[\s,]\D*)?")


_YEAR_FIRST = _among_words(r"(\d{4})(?:[-/.] ?|[年년] ?)(\d\d?)(?:[-/.] ?|[月월] ?)(\d\d?)[日일]?|(\d{4})(\d\d)(\d\d)")
# With dots and a short year, only 31.01.24 is a date: 3.1.24 is more often a version.
_YEAR_LAST = _among_words(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})|(\d\d?)[-/](\d\d?)[-/](\d\d)|(\d\d)\.(\d\d)\.(\d\d)")
_MONTH_ALONE = re.compile(r"(?P<year>\d{4})[-/年](?P<month>\d\d)月?|(?P<month_first>\d\d?)/(?P<year_last>\d{4})")

# In English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "jan january januar janner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar fev fevr fevrier febrero febbraio fevereiro februari",
    "mar march marz mrz mars marzo marco maart mrt",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august aout ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember decembre dic diciembre dicembre dezembro",
)
_MONTH_OF_NAME = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}


def read_day(text: str, date_order: str) -> date | None:
    """Read the day in a text that has no time of day, if there is one. A month alone is read as its first day.

    `date_order` is "dmy" or "mdy", and decides only dates such as 01/02/2024.
    """
    parts = _year_month_day(text.strip(), date_order) if len(text) <= _LONGEST_DATE else None
    if parts is None:
        return None
    year, month, day = parts
    try:
        found = _full_year(year), int(month), int(day)
        return date(*found) if found[0] in _YEARS else None
    except ValueError:
        return None


def possible_days(text: str) -> dict[str, date]:
    """Give a text's day under each date order that can read it."""
    return {order: day for order in DATE_ORDERS if (day := read_day(text, order))}


def _year_month_day(text: str, date_order: str) -> tuple[str, str | int, str | int] | None:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, match.groups())
        return year, month, day
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = filter(None, match.groups())
        return (year, second, first) if date_order == "dmy" else (year, first, second)
    if match := _MONTH_ALONE.fullmatch(text):
        return match["year"] or match["year_last"], match["month"] or match["month_first"], 1
    return _with_named_month(text)


def _with_named_month(text: str) -> tuple[str, int, str | int] | None:
    """Read a date such as "Tue, 14th January 2025", "14-Jan-25" or "März 2025"."""
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    months = [_MONTH_OF_NAME[word] for word in re.findall(r"[a-z]+", plain) if word in _MONTH_OF_NAME]
    if not months:
        return None
    match re.findall(r"\d+", plain):
        case [year] if len(year) == 4:
            return year, months[-1], 1
        case [year, day] if len(year) == 4:
            return year, months[-1], day
        case [day, year] if len(year) in (2, 4):
            return year, months[-1], day
    return None


def _full_year(digits: str) -> int:
    """Read a year. One of two digits lies from 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= 69 else 2000)
