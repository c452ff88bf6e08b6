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

from ..text import FUNCTION_WORDS
from .digest import MEMBERS
from .entities import Entity, name_key
from .support import stems_of_name, stems_of_text

FILE = "patterns.parquet"
MOST_KNOWN = 100_000  # sets
LEAD = 400  # characters of each text
STEMS = 14  # that are kept for each known set
NEIGHBOURS, SHOWN = 30, 5
_SCHEMA = pa.schema([("name", pa.string()), ("stems", pa.list_(pa.string())), ("percents", pa.list_(pa.int8()))])

Profile = dict[str, int]  # the stems that a set's members share, each with the percentage that show it


def profile(members: Sequence[Entity]) -> Profile:
    """A small set shares words by chance, so it counts as having one more member."""
    members = members[:MEMBERS]
    counts = Counter(one for member in members for one in stems_of_text(f"{member['title']} {member['text'][:LEAD]}"))
    least = max(min(2, len(members)), 0.3 * len(members))
    return {one: 100 * counts[one] // (len(members) + 1) for one in sorted(counts) if counts[one] >= least}


def table_of(profiles: Mapping[str, Profile]) -> pa.Table:
    """Each name with its most telling stems."""
    usage = Counter(one for own in profiles.values() for one in own)
    rows = []
    for name, own in profiles.items():
        merit = {one: own[one] ** 1.5 * math.log(1 + len(profiles) / usage[one]) for one in own if usage[one] > 1}
        stems = sorted(sorted(merit, key=merit.__getitem__, reverse=True)[:STEMS])
        rows.append({"name": name, "stems": stems, "percents": [own[one] for one in stems]})
    return pa.Table.from_pylist(rows, _SCHEMA)


def read_table(folder: Path) -> pa.Table:
    return pq.ParquetFile(folder / FILE).read() if (folder / FILE).exists() else _SCHEMA.empty_table()


class Patterns:
    def __init__(self, known: pa.Table) -> None:
        self.names: list[str] = known["name"].to_pylist()
        self.usage = Counter(word for name in self.names for word in name.lower().split())
        lists = known["stems"].combine_chunks()
        stems = lists.flatten().dictionary_encode()
        rows, columns = lists.value_parent_indices().to_numpy(), stems.indices.to_numpy()
        counts = np.bincount(columns)
        rarity = np.log(1 + len(known) / counts)[columns]
        shares = (known["percents"].combine_chunks().flatten().to_numpy() / 100) ** 1.5
        weights = shares * rarity / np.bincount(rows, shares**2 * rarity)[rows] ** 0.5
        order, ends = np.argsort(columns, kind="stable"), np.cumsum(counts).tolist()
        self.rows, self.weights = rows[order], weights[order]
        self.spans = dict(zip(stems.dictionary.to_pylist(), map(slice, [0, *ends], ends)))

    def like(self, members: Sequence[Entity], own_name: str = "") -> list[str]:
        """The patterns that the nearest known sets vote for. `own_name` is passed over, for training."""
        shared, nearness = profile(members) if self.names else {}, np.zeros(len(self.names))
        for one, percent in shared.items():
            if span := self.spans.get(one):
                nearness[self.rows[span]] += percent**1.5 * self.weights[span]
        near = np.flatnonzero(nearness > np.sort(np.r_[np.zeros(NEIGHBOURS), nearness])[-NEIGHBOURS])
        votes: dict[str, float] = {}
        hidden = name_key(own_name)
        for row in near:
            if name_key(name := self.names[row]) != hidden and (pattern := self._blanked(name.split(), shared)):
                votes[pattern] = votes.get(pattern, 0) + nearness[row] ** 3
        return sorted(votes, key=votes.__getitem__, reverse=True)[:SHOWN]

    def _blanked(self, words: list[str], shared: Profile) -> str | None:
        """The blank takes the rarest word that the members lack, and rare words of its kind beside it."""
        if len(words) < 2:
            return None
        usage = [
            math.inf
            if word.lower() in FUNCTION_WORDS
            else self.usage[word.lower()] * (1 if shared.keys().isdisjoint(stems_of_name(word)) else 30)
            for word in words
        ]
        first = last = rarest = usage.index(min(usage))

        def joins(place: int) -> bool:
            if not 0 <= place < len(words) or last - first + 2 == len(words):
                return False
            return (
                usage[place] <= min(5 * usage[rarest], 40) and words[place][0].isupper() == words[rarest][0].isupper()
            )

        while joins(first - 1):
            first -= 1
        while joins(last + 1):
            last += 1
        return " ".join([*words[:first], "_", *words[last + 1 :]])
