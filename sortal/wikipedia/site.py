"""A wiki's own names for its namespaces, and its rules for titles."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

ARTICLES, FILES, TEMPLATES, CATEGORIES = 0, 6, 10, 14  # namespaces

# Every wiki knows these names. A dump lists neither them nor the aliases.
_ENGLISH_NAMESPACES = (
    "Talk, User, User talk, Project, Project talk, File, File talk, MediaWiki, MediaWiki talk, Template, "
    "Template talk, Help, Help talk, Category, Category talk"
)
_ALIASES = {"image": FILES, "image talk": FILES + 1, "分类": CATEGORIES, "分類": CATEGORIES, "カテゴリ": CATEGORIES}
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x7f\u200e\u200f\u202a-\u202e]")


@lru_cache(2**14)
def page_name(written: str, capitalize: bool = True) -> str:
    """Spell a title as the wiki stores it: with spaces for underscores and, on most wikis, a capital first letter."""
    name = " ".join(_INVISIBLE.sub("", html.unescape(written)).replace("_", " ").split())
    if capitalize and len(capital := name[:1].title()) == 1:  # `upper` would change Georgian, and "ß" has no capital
        name = capital + name[1:]
    return unicodedata.normalize("NFC", name)


@dataclass(frozen=True)
class Site:
    """The wiki that a page comes from."""

    name: str = ""
    namespaces: Mapping[int, str] = field(default_factory=dict)
    case_sensitive: frozenset[int] = frozenset()  # the namespaces whose titles may start with a small letter

    @cached_property
    def _namespace_of_prefix(self) -> dict[str, int]:
        names = [*enumerate(_ENGLISH_NAMESPACES.split(", "), 1), *self.namespaces.items()]
        return _ALIASES | {page_name(name).lower(): number for number, name in names if name.strip()}

    @cached_property
    def category_link(self) -> re.Pattern[str]:
        """Match a link that puts its page in a category. `[[:Category:…]]` only points to one."""
        prefixes = "|".join(re.escape(prefix).replace(r"\ ", "[ _]") for prefix in self._prefixes_of(CATEGORIES))
        name = r"(?:&#\w{1,8};|[^][|{}<\n#]){1,300}+"
        return re.compile(rf"\[\[[ _]*+(?:{prefixes})[ _]*+:({name})(?:[|#]|\]\])", re.IGNORECASE)

    @cached_property
    def wordless_prefixes(self) -> list[str]:
        """List the prefixes, in lower case, of the links that give a picture or a category and no words."""
        return sorted([*self._prefixes_of(FILES), *self._prefixes_of(CATEGORIES)])

    def namespace_of(self, title: str) -> int:
        """Tell a page's namespace from the prefix of its title."""
        prefix, colon, _ = title.partition(":")
        return self._namespace_of_prefix.get(page_name(prefix).lower(), ARTICLES) if colon else ARTICLES

    def name_in(self, namespace: int, written: str) -> str:
        """Spell a name that has no prefix as the wiki stores it."""
        return page_name(written, namespace not in self.case_sensitive)

    def without_prefix(self, namespace: int, title: str) -> str:
        """Give the name of a category or a template, whether or not its title has the namespace's prefix."""
        return self.name_in(namespace, title.partition(":")[2] if self.namespace_of(title) == namespace else title)

    def _prefixes_of(self, namespace: int) -> list[str]:
        return [prefix for prefix, number in self._namespace_of_prefix.items() if number == namespace]
