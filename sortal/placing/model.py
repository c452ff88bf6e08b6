"""The membership model: the chance that an entity belongs under a name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from ..errors import InputError
from ..hashing import as_hexadecimal, fingerprint
from ..schemas import MEASURED_PLACEMENTS
from .batches import Batch, Votes
from .classifiers import Classifiers
from .corpus import Corpus
from .features import Pairs
from .items import Item
from .labels import Categories
from .matrices import indicator

if TYPE_CHECKING:  # the network's modules import torch, which takes seconds
    from .network import Network

TOP, MOST_SUGGESTIONS = 5, 10  # for each item: by default, and at most
_BATCH_ITEMS = 1024
_LEAST_SHOWN, _MOST_SHOWINGS, _PASSES, _RATE = 3000, 4, 4, 2.5e-3  # of the sample's entities, in tuning


@dataclass(frozen=True)
class MembershipModel:
    """The corpus can be replaced by a later reading of it. What was learnt stays good while they differ little."""

    corpus: Corpus
    classifiers: Classifiers
    weights: dict[str, np.ndarray]  # the network's

    @staticmethod
    def fit(corpus: Corpus, sample: Sequence[Item]) -> MembershipModel:
        """Train the classifiers, and tune the packaged network to this corpus."""
        from .examples import steps_of
        from .network import Network, packaged_network
        from .training import limit_false_alarms, train, without_strays

        classifiers, showings = Classifiers.fit(corpus), min(_MOST_SHOWINGS, -(-_LEAST_SHOWN // len(sample)))
        drawn = steps_of(list(sample) * showings, corpus, classifiers, np.random.default_rng(0))
        steps = [without_strays(step, packaged_network()) for step in drawn]
        network = train(Network.of(packaged_network().weights()), steps, _PASSES, _RATE)
        limit_false_alarms(network, sample, corpus, classifiers)
        return MembershipModel(corpus, classifiers, network.weights())

    def revision(self) -> str:
        """Hash what was learnt."""
        return fingerprint(as_hexadecimal(self.weights))

    def place(self, items: Sequence[Item], top: int = MOST_SUGGESTIONS) -> pa.Table:
        """Give each item's `suggestions`, `doubtful` and `crowding`."""
        from .placements import placements

        tables = (placements(batch, self._network, top) for batch in self._batches(items))
        found = pa.concat_tables([MEASURED_PLACEMENTS.empty_table(), *tables])
        # A stray category speaks against the right ones, so such an item's suggestions are made again without it.
        rows = np.flatnonzero(pc.list_value_length(found["doubtful"]))
        doubted = [{doubt["name"] for doubt in doubts} for doubts in found["doubtful"].take(rows).to_pylist()]
        cleared = [self._without(items[row], names) for row, names in zip(rows.tolist(), doubted)]
        remade = (placements(batch, self._network, top + 1) for batch in self._batches(cleared))
        again = (row for table in remade for row in table["suggestions"])
        anew = [[one for one in row.as_py() if one["name"] not in names][:top] for row, names in zip(again, doubted)]
        column, order = found["suggestions"], np.arange(len(found))
        order[rows] = len(found) + np.arange(len(rows))
        both = pa.concat_arrays([*column.chunks, pa.array(anew, column.type)])
        return found.set_column(0, "suggestions", both.take(order))

    def chances(self, items: Sequence[Item], name: str, members: Sequence[Item] = ()) -> np.ndarray:
        """Give each item's chance of belonging under a name, which need not exist.

        `members` are entities of the corpus that are taken to belong, besides any that the category has.
        """
        from .examples import MISSING
        from .network import packaged_network

        corpus, number = self.corpus, self.corpus.hierarchy.number_of(name)
        rows = corpus.entities.rows_of(members)
        if (rows < 0).any():
            raise InputError(f"the member {members[int(rows.argmin())]['title']!r} is not in the corpus")
        if number is not None:
            rows, name = np.append(rows, corpus.categories.members[[number]].indices), corpus.hierarchy.names[number]
            items = [self._without(item, [name]) for item in items]
        memberships = indicator([np.unique(rows).tolist()], len(corpus.entities)).T.tocsr()
        category, found = Categories.of([name], memberships, corpus.entities, corpus.categories.memberships), []
        network = self._network if number is not None and len(rows) else packaged_network()
        for batch in self._batches(items):
            every = np.arange(len(batch.items))
            pairs = Pairs(batch, Votes(batch, category), every, np.zeros_like(every))
            log_odds = network.judge(pairs, np.zeros(len(every), np.float32)).alone.numpy()
            # The network takes it as a sign when a filed item lacks a category. Here, none could have had it.
            found += expit(log_odds - np.log(MISSING) * (np.diff(batch.filed.indptr) > 0)).tolist()
        return np.array(found)

    def _without(self, item: Item, names: Iterable[str]) -> Item:
        hierarchy = self.corpus.hierarchy
        numbers = hierarchy.numbers_of(names)
        return {**item, "categories": [name for name in item["categories"] if hierarchy.number_of(name) not in numbers]}

    def _batches(self, items: Sequence[Item]) -> Iterator[Batch]:
        for start in range(0, len(items), _BATCH_ITEMS):
            yield Batch(items[start : start + _BATCH_ITEMS], self.corpus, self.classifiers)

    @cached_property
    def _network(self) -> Network:
        from .network import Network

        return Network.of(self.weights)
