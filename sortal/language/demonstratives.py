"""What texts in languages other than English point at, as in "esta aplicación" and "dieses Hotel"."""

import re
from collections import Counter
from collections.abc import Iterable

# "This" in Danish, Dutch, French, German, Italian, Norwegian, Portuguese, Russian, Spanish and Swedish.
_DEMONSTRATIVES = """
    denne dette deze dit ce cet cette dieser diese dieses diesem diesen questo questa esse essa este esta этот эта это
    denna detta""".split()
_POINTED_AT = re.compile(rf"\b(?:{'|'.join(_DEMONSTRATIVES)}) ([^\W\d_]{{3,}})")


def most_pointed_at(texts: Iterable[str]) -> list[str]:
    """Find the word that most often follows "this", and those that do so over half as often. Once is not enough."""
    counts = Counter(word for text in texts for word in _POINTED_AT.findall(text.lower()))
    most = max(counts.values(), default=0)
    return [word for word, count in counts.items() if count > max(1, most / 2)]
