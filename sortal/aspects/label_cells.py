"""The cells that hold a review's labels and its sentiment, as people type them and as programs write them."""

from __future__ import annotations

import ast
import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import InputError
from ..tables import as_list, as_text, fold
from ..tables.cells import is_placeholder
from .definitions import SENTIMENTS, Aspect, current_names, suggest_nearest

_SENTIMENT_OF_WORD = {
    **{sentiment: sentiment for sentiment in SENTIMENTS},
    **dict.fromkeys(["pos", "+"], "positive"),
    **dict.fromkeys(["neg", "-", "−"], "negative"),
    "neu": "neutral",
    "conflict": "mixed",
}
_IF_RENAMED = "If the aspect was renamed, give its old name as `formerly:` in the aspects file"
_SEPARATOR = re.compile(r";\s*|[\r\n]\s*")
_GAP_IN_NUMPY_LIST = re.compile(r"(?<=\w')\s+(?=')")


class Entry(NamedTuple):
    """One part of a cell, such as `food: positive`."""

    name: str  # empty if the word stands alone
    word: str  # empty if the sentiment is unknown


def sentiment_cell(sentiment: Mapping[str, str]) -> str:
    """Write sentiment by label as one would type it: `food: positive; staff: negative`."""
    return "; ".join(f"{label}: {word}" for label, word in sentiment.items())


class LabelCells:
    """Reads cells of labels and of sentiment, for one list of aspects."""

    def __init__(self, aspects: Sequence[Aspect]) -> None:
        self._names = current_names(aspects)
        self._catch_all = [aspect.name for aspect in aspects if aspect.catch_all]

    def labels(self, cell: Any) -> list[Entry] | None:
        """Read a cell of labels, each with any sentiment that follows it. A blank cell gives None."""
        items = as_list(cell)
        if items is None:
            return None
        if list(map(fold, items)) == ["none"] and "none" not in self._names:
            return []
        return [label for item in items for label in self._labels_in(item)]

    def entries(self, cell: Any) -> list[Entry]:
        """Split a cell of sentiment into its parts, without checking them."""
        value = cell.tolist() if hasattr(cell, "tolist") else cell
        if not isinstance(value, (Mapping, list, tuple)):
            value = _written_value(as_text(value))
        if isinstance(value, str):
            return [entry for part in _SEPARATOR.split(value) for entry in self._typed_entries(part)]
        items = value.items() if isinstance(value, Mapping) else value
        return [entry for item in items for entry in self._item_entries(item)]

    def is_sentiment_column(self, cells: Iterable[Sequence[Entry]]) -> bool:
        """Tell whether any of a column's cells reads as sentiment, or none has a word at all."""
        filled = [known for cell in cells if (known := [entry for entry in cell if entry.word])]
        undashed = [cell for cell in filled if cell != [Entry("", "-")]]  # among ratings, a dash stands for none
        return not undashed or any(map(self._reads_as_sentiment, undashed))

    def sentiment(self, entries: Sequence[Entry], labels: Sequence[Entry]) -> dict[str, str]:
        """Give a row's sentiment by label, from its two cells. With no labels, it can only be the catch-all's."""
        names = [label.name for label in labels] or self._catch_all
        sentiment: dict[str, str] = {}
        for name, word in (*labels, *_named(entries, names)):
            if not word:
                continue
            label, found = self._aspect(name), _sentiment_of(word)
            if label not in names:
                listed = ", ".join(repr(entry.name) for entry in labels) or "none"
                raise InputError(
                    f"{label!r} has a sentiment, and is not among the row's labels ({listed}): add it to them, or "
                    "remove its sentiment"
                )
            if sentiment.setdefault(label, found) != found:
                raise InputError(f"{label!r} is both {sentiment[label]} and {found}: keep one, or write mixed")
        return {name: sentiment[name] for name in names if name in sentiment}

    def _aspect(self, name: str) -> str:
        if fold(name) not in self._names:
            raise InputError(f"{name!r} is not an aspect; {suggest_nearest(name, self._names.values())}. {_IF_RENAMED}")
        return self._names[fold(name)]

    def _labels_in(self, item: str) -> Iterator[Entry]:
        """Read one item of a list of labels. An aspect's name may hold `:`, so a whole name comes first."""
        for line in [item] if fold(item) in self._names else filter(str.strip, item.splitlines()):
            if fold(line) in self._names:
                yield Entry(self._aspect(line), "")
                continue
            for name, word in self._typed_entries(line):
                if name and (not word or _is_sentiment(word)):
                    yield Entry(self._aspect(name), word)
                    continue
                choices = list(self._names.values())
                if fold(name) in self._names:
                    choices += [f"{self._aspect(name)}: {sentiment}" for sentiment in SENTIMENTS]
                advice = "" if fold(name) in self._names else f". {_IF_RENAMED}"
                raise InputError(f"{line!r} is not an aspect; {suggest_nearest(line, choices)}{advice}")

    def _typed_entries(self, text: str) -> list[Entry]:
        """Read `food: positive` or `positive`, or several of them joined by commas, which a name may also hold."""
        whole, parts = _typed_entry(text), list(map(_typed_entry, text.split(",")))
        is_list = fold(whole.name) not in self._names and all(_is_sentiment(part.word) for part in parts)
        return parts if is_list else [whole]

    def _item_entries(self, item: Any) -> list[Entry]:
        """Read an item of a list: text, or a name and a word, which is how Arrow gives a map."""
        if isinstance(item, (list, tuple)) and len(item) == 2:
            return [Entry(as_text(item[0]), _word(item[1]))]
        return self._typed_entries(as_text(item))

    def _reads_as_sentiment(self, cell: Sequence[Entry]) -> bool:
        names = [entry.name for entry in cell if _is_sentiment(entry.word)]
        return len(names) == len(cell) or any(not name or fold(name) in self._names for name in names)


def _written_value(text: str) -> Any:
    """Read an object or a list that JSON, Python or NumPy wrote. Any other text stays as it is."""
    if text[:1] + text[-1:] in ("{}", "[]"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(_GAP_IN_NUMPY_LIST.sub(",", text))
    return text


def _typed_entry(text: str) -> Entry:
    name, _, word = text.rpartition(":")
    return Entry(name.strip(), _word(word))


def _word(value: Any) -> str:
    text = as_text(value)
    return "" if is_placeholder(text) else text


def _is_sentiment(word: str) -> bool:
    return fold(word) in _SENTIMENT_OF_WORD


def _sentiment_of(word: str) -> str:
    if not _is_sentiment(word):
        raise InputError(f"{word[:60]!r} is not a sentiment; {suggest_nearest(fold(word[:60]), SENTIMENTS)}")
    return _SENTIMENT_OF_WORD[fold(word)]


def _named(entries: Sequence[Entry], labels: Sequence[str]) -> Sequence[Entry]:
    """Give lone words their labels: one word is for all of them, and several are in their order."""
    lone_words = [entry.word for entry in entries if entry.word and not entry.name]
    if not lone_words:
        return entries
    if any(entry.name for entry in entries):
        raise InputError(f"the sentiment {lone_words[0][:60]!r} needs a label before it, as the cell's others have")
    words = [entry.word for entry in entries]
    if len(words) == 1:
        words *= len(labels)
    if len(words) < len(labels) or any(words[len(labels) :]):
        raise InputError(
            f"the sentiment has {len(words)} parts, and the labels have {len(labels)}: give one word for each label, "
            "or one for all"
        )
    return list(map(Entry, labels, words))
