"""The wiki's own ways of naming: the names of similar known sets, each with a blank, such as "Treaties of _".

A whole name is never shown. The generator trains without a set's own name, so it would learn to avoid those that it
sees, and then miss a right name that merely exists already.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...language.english import FUNCTION_WORDS, stems_of_name, stems_of_text
from ...taxonomy.entities import Entity
from ...taxonomy.membership import count_stems
from ...taxonomy.names import loose_key
from .digest import DIGEST_MEMBERS

PATTERNS_FILE = "patterns.parquet"
MOST_KNOWN_SETS = 100_000
_TEXT_CHARACTERS = 400  # of each member
_KEPT_STEMS = 14  # for each known set
_NEIGHBOURS = 30  # that vote
_SHOWN = 5  # patterns
_SHARE_POWER = 1.5  # a stem's weight grows faster than the share of members that show it
_SCHEMA = pa.schema([("name", pa.string()), ("stems", pa.list_(pa.string())), ("percents", pa.list_(pa.int8()))])

Profile = dict[str, int]  # the stems that a set's members share, each with the percentage that show it


def profile(members: Sequence[Entity]) -> Profile:
    """Find the stems that members share. A small set shares some by chance, so each counts as having one more."""
    members = members[:DIGEST_MEMBERS]
    counts = count_stems(stems_of_text(f"{member['title']} {member['text'][:_TEXT_CHARACTERS]}") for member in members)
    least = max(min(2, len(members)), 0.3 * len(members))
    return {stem: 100 * counts[stem] // (len(members) + 1) for stem in sorted(counts) if counts[stem] >= least}


def known_sets_table(profiles: Mapping[str, Profile]) -> pa.Table:
    """Store each name with its most telling stems."""
    usage = count_stems(profiles.values())
    rows = []
    for name, percents in profiles.items():
        weights = {
            stem: percent**_SHARE_POWER * math.log(1 + len(profiles) / usage[stem])
            for stem, percent in percents.items()
            if usage[stem] > 1
        }
        stems = sorted(sorted(weights, key=weights.__getitem__, reverse=True)[:_KEPT_STEMS])
        rows.append({"name": name, "stems": stems, "percents": [percents[stem] for stem in stems]})
    return pa.Table.from_pylist(rows, _SCHEMA)


def read_known_sets(folder: Path) -> pa.Table:
    file = folder / PATTERNS_FILE
    return pq.ParquetFile(file).read() if file.exists() else _SCHEMA.empty_table()


class Patterns:
    """An inverted index from stems to the known sets that share them."""

    def __init__(self, known_sets: pa.Table) -> None:
        self.names: list[str] = known_sets["name"].to_pylist()
        self.word_usage = Counter(word for name in self.names for word in name.lower().split())
        stem_lists = known_sets["stems"].combine_chunks()
        stems = stem_lists.flatten().dictionary_encode()
        # Each of these has an entry for every pair of a set and one of its stems.
        rows, stem_numbers = stem_lists.value_parent_indices().to_numpy(), stems.indices.to_numpy()
        shares = (known_sets["percents"].combine_chunks().flatten().to_numpy() / 100) ** _SHARE_POWER
        sets_with_stem = np.bincount(stem_numbers)
        rarity = np.log(1 + len(known_sets) / sets_with_stem)[stem_numbers]
        weights = shares * rarity / np.bincount(rows, shares**2 * rarity)[rows] ** 0.5
        by_stem, ends = np.argsort(stem_numbers, kind="stable"), np.cumsum(sets_with_stem).tolist()
        self.rows, self.weights = rows[by_stem], weights[by_stem]
        self.entries_of = dict(zip(stems.dictionary.to_pylist(), map(slice, [0, *ends], ends)))

    @staticmethod
    def read(folder: Path) -> Patterns:
        return Patterns(read_known_sets(folder))

    def like(self, members: Sequence[Entity], hidden_name: str = "") -> list[str]:
        """Give the patterns that the nearest known sets vote for. For training, `hidden_name` has no vote."""
        shared = profile(members) if self.names else {}
        nearness = np.zeros(len(self.names))
        for stem, percent in shared.items():
            if entries := self.entries_of.get(stem):
                nearness[self.rows[entries]] += percent**_SHARE_POWER * self.weights[entries]
        cut_off = np.sort(np.r_[np.zeros(_NEIGHBOURS), nearness])[-_NEIGHBOURS]
        votes: dict[str, float] = {}
        hidden_key = loose_key(hidden_name)
        for row in np.flatnonzero(nearness > cut_off):
            name = self.names[row]
            if loose_key(name) != hidden_key and (pattern := self._blanked(name.split(), shared)):
                votes[pattern] = votes.get(pattern, 0) + nearness[row] ** 3
        return sorted(votes, key=votes.__getitem__, reverse=True)[:_SHOWN]

    def _blanked(self, words: list[str], shared: Profile) -> str | None:
        """Blank the rarest word that the members lack, and rare words of its kind beside it."""
        if len(words) < 2:
            return None
        commonness = [self._commonness(word, shared) for word in words]
        first = last = rarest = commonness.index(min(commonness))

        def joins_blank(place: int) -> bool:
            if not 0 <= place < len(words) or last - first + 2 == len(words):  # one word must stay
                return False
            is_rare = commonness[place] <= min(5 * commonness[rarest], 40)
            return is_rare and words[place][0].isupper() == words[rarest][0].isupper()

        while joins_blank(first - 1):
            first -= 1
        while joins_blank(last + 1):
            last += 1
        return " ".join([*words[:first], "_", *words[last + 1 :]])

    def _commonness(self, word: str, shared: Profile) -> float:
        """Count a word's uses in known names. One that the members show counts as far commoner."""
        if word.lower() in FUNCTION_WORDS:
            return math.inf
        return self.word_usage[word.lower()] * (1 if shared.keys().isdisjoint(stems_of_name(word)) else 30)
