"""What a person can check a placement by: the words that count, and the category's nearest members."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .features import Pairs
from .labels import LEAST_RARITY
from .matrices import entries, ranks, spans
from .terms import Words

_WORDS, _MEMBERS = 5, 3


def evidence_for(pairs: Pairs) -> pa.StructArray:
    members = _titles(pairs, *_nearest_members(pairs))
    return pa.StructArray.from_arrays([_words_that_count(pairs), members], ["words", "members"])


def evidence_against(pairs: Pairs) -> pa.StructArray:
    """Give the name's words that the item lacks, and some of the other members to compare it with."""
    corpus, members = pairs.batch.corpus, pairs.votes.categories.members
    words = Words.of([corpus.hierarchy.names[number] for number in pairs.categories])
    is_missing = entries(pairs.batch.shown, pairs.items[words.rows], words.stem) == 0
    is_missing &= corpus.entities.rarities[corpus.entities.numbers_of(words.word)] >= LEAST_RARITY
    missing = _lists(pairs, words.rows[is_missing], words.spellings.dictionary_decode().filter(is_missing))
    starts, ends = members.indptr[pairs.categories], members.indptr[pairs.categories + 1]
    owners, offsets = np.nonzero(np.arange(_MEMBERS + 1) < (ends - starts)[:, None])
    entities = members.indices[starts[owners] + offsets]
    is_other = entities != pairs.batch.own_rows[pairs.items[owners]]
    others = _titles(pairs, owners[is_other], entities[is_other])
    return pa.StructArray.from_arrays([missing, others], ["missing_words", "members"])


def _words_that_count(pairs: Pairs) -> pa.ListArray:
    """List the item's words that are in the name, and then those that are most typical of the members."""
    categories, entities = pairs.votes.categories, pairs.batch.corpus.entities
    (of_names, words), (of_terms, terms, shares) = pairs.name_words, pairs.typical_terms()
    name_rarities = entities.rarities[categories.word_terms[words]]
    owners = np.concatenate([of_names, of_terms])
    hashes = np.concatenate([categories.names.stem[words], entities.terms[terms]])
    weights = np.concatenate([100 * name_rarities * (name_rarities >= LEAST_RARITY), shares * entities.rarities[terms]])
    order = np.flatnonzero((weights > 0) & (entries(pairs.batch.shown, pairs.items[owners], hashes) > 0))
    order = order[np.lexsort((-weights[order], owners[order]))]
    spellings = pairs.batch.terms.spellings(pairs.items[owners[order]], hashes[order])
    is_word = pc.not_equal(spellings, "s").fill_null(False)  # and not a pair of words, or the end of "women's"
    owners, spellings = owners[order][is_word.to_numpy(False)], spellings.filter(is_word)
    numbers = pc.dictionary_encode(spellings).indices.to_numpy()
    firsts = np.sort(np.unique(owners.astype(np.int64) << 32 | numbers, return_index=True)[1])
    firsts = firsts[ranks(owners[firsts]) < _WORDS]
    return _lists(pairs, owners[firsts], spellings.take(firsts))


def _nearest_members(pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """List the neighbours that are in each pair's category, the nearest first: the pair, and the entity."""
    neighbours = pairs.batch.neighbours
    owners, found = spans(neighbours.indptr, pairs.items)
    entities = neighbours.indices[found]
    is_member = entries(pairs.votes.categories.memberships, entities, pairs.categories[owners]) > 0
    return owners[is_member], entities[is_member]


def _titles(pairs: Pairs, owners: np.ndarray, entities: np.ndarray) -> pa.ListArray:
    is_shown = ranks(owners) < _MEMBERS
    return _lists(pairs, owners[is_shown], pairs.batch.corpus.entities.titles.take(entities[is_shown]))


def _lists(pairs: Pairs, owners: np.ndarray, texts: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(np.searchsorted(owners, np.arange(len(pairs.items) + 1)), texts.cast(pa.string()))
