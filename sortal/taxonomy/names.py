"""When two category names are the same name, and two coarser keys that never decide that."""

import re
import unicodedata

_DIRECTION_MARK = re.compile("[\u200e\u200f\u202a-\u202e]")
_BETWEEN_WORDS = re.compile(r"""[ ,:;/()'"\u2018\u2019\u201c\u201d\u2010-\u2015-]|\.(?!\d)""")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def name_key(name: str) -> str:
    """Give a name's identity, which is exact apart from what a wiki ignores in a title.

    That is underscores for spaces, extra spaces, the first letter's case, direction marks and Unicode composition.
    """
    name = unicodedata.normalize("NFC", " ".join(_DIRECTION_MARK.sub("", name).replace("_", " ").split()))
    capital = name[:1].upper()
    return unicodedata.normalize("NFC", capital + name[1:]) if len(capital) == 1 else name  # "ß" is not "SS"


def words_of(name: str) -> list[str]:
    """Split a name at spaces and punctuation. A word keeps its case, symbols and marks, as in "C++"."""
    return [word for word in _BETWEEN_WORDS.split(name_key(name)) if word]


def spelling_key(name: str) -> str:
    """Reduce a name to its letters, digits, symbols and marks, to tell when a model writes one name in two ways."""
    return "".join(words_of(name)).casefold()


def loose_key(name: str) -> str:
    """Reduce a name to its letters and digits, for hiding answers, assigning splits and the exact-match metric.

    Different names can share this key. Stored corpora's splits depend on it, so it must not change.
    """
    return _NOT_A_LETTER.sub("", name.casefold())
