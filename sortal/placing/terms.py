"""From titles, texts and names in any language to hashed words and pairs of words."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ..hashing import digest
from .items import Item
from .matrices import Matrix, matrix_of, places_in

TERMS = 2**31 - 1  # hashes are below this; 0 stands for none
_TEXT_CHARACTERS = 2000  # in which a name's words are looked for
_COMPARED_WORDS, _COMPARED_PAIRS = 200, 40  # the first of a text, by which items are compared
_POSITION_BITS = 11
_LETTERS = 20  # of a word, that are read
_LETTER_WEIGHTS = np.array([int.from_bytes(digest(str(place))[:8]) for place in range(_LETTERS)], np.uint64)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


class _Spelling(dict[int, str]):
    """For `str.translate`: it folds case, and puts spaces between words. In a script with none, a sign is a word."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] not in "LMN" and character not in "+#":
            self[code] = " "
        else:
            self[code] = f" {character} " if _UNSPACED.match(character) else character.casefold()
        return self[code]


_SPELLING = _Spelling()


@dataclass(frozen=True)
class Words:
    """Every word of some texts, in order. A word has three hashes, each coarser than the one before."""

    rows: np.ndarray  # which text it is in
    spellings: pa.DictionaryArray
    word: np.ndarray  # without a final "s"
    stem: np.ndarray  # its first six letters
    root: np.ndarray  # its first four letters, or three digits, which a year shares with its decade
    pair: np.ndarray  # of its stem and the next word's

    @staticmethod
    def of(texts: Sequence[str]) -> Words:
        spaced = [unicodedata.normalize("NFKC", text).translate(_SPELLING) for text in texts]
        lists = pc.ascii_split_whitespace(pa.array(spaced, pa.string()))
        is_word = pc.not_equal(lists.flatten(), "")
        rows = pc.list_parent_indices(lists).filter(is_word).to_numpy()
        spellings = lists.flatten().filter(is_word).dictionary_encode()
        word, stem, root = (hashes[spellings.indices.to_numpy()] for hashes in _forms(spellings.dictionary))
        pair = np.zeros_like(stem)
        pair[:-1] = np.where(rows[:-1] == rows[1:], _joined(stem[:-1], stem[1:]), 0)
        return Words(rows, spellings, word, stem, root, pair)

    @property
    def positions(self) -> np.ndarray:
        lengths = np.bincount(self.rows)
        return np.arange(len(self.rows)) - (lengths.cumsum() - lengths)[self.rows]


@dataclass(frozen=True)
class ItemTerms:
    """The words of some items."""

    count: int
    titles: Words
    texts: Words

    @staticmethod
    def of(items: Sequence[Item]) -> ItemTerms:
        texts = Words.of([item["text"][:_TEXT_CHARACTERS] for item in items])
        return ItemTerms(len(items), Words.of([item["title"] for item in items]), texts)

    def compared(self) -> Matrix:
        """Weigh the terms by which items are compared, by how often and how early they come: (items, TERMS)."""
        titles, texts, positions = self.titles, self.texts, self.texts.positions + 1
        parts = [_packed(titles.rows, terms, 0) for terms in (titles.word, titles.pair, _joined(titles.word, 1))]
        for terms, last in ((texts.word, _COMPARED_WORDS), (texts.pair, _COMPARED_PAIRS)):
            parts.append(_packed(texts.rows, terms * (positions <= last), positions))
        rows, terms, first_positions, counts = _distinct(parts)
        return matrix_of(rows, terms, (1 + np.log(counts)) / np.sqrt(1 + first_positions / 25), (self.count, TERMS))

    def shown(self) -> Matrix:
        """Mark every form of every word: 2 in a title, and in a text from about 1 down to 0.1: (items, TERMS)."""
        parts = [
            _packed(words.rows, terms, positions)
            for words, positions in ((self.titles, 0), (self.texts, self.texts.positions + 1))
            for terms in (words.word, words.stem, words.root, words.pair)
        ]
        rows, terms, first_positions, _ = _distinct(parts)
        prominence = np.where(first_positions == 0, 2, 1.2 - np.log1p(first_positions, dtype=np.float32) / 7)
        return matrix_of(rows, terms, prominence, (self.count, TERMS))

    def spellings(self, rows: np.ndarray, terms: np.ndarray) -> pa.Array:
        """Give the first word of each of these items that has this hash as a word or a stem, or else null."""
        forms = [(words, hashes) for words in (self.titles, self.texts) for hashes in (words.word, words.stem)]
        keys, firsts = np.unique(
            np.concatenate([words.rows << 31 | hashes for words, hashes in forms]), return_index=True
        )
        spelt = pa.concat_arrays(
            [*(words.spellings.dictionary_decode() for words, _ in forms), pa.nulls(1, pa.string())]
        )
        return spelt.take(np.append(firsts, len(spelt) - 1)[places_in(keys, rows.astype(np.int64) << 31 | terms)])


def _forms(spellings: pa.Array) -> list[np.ndarray]:
    """Hash each word as a word, as a stem and as a root."""
    codes = np.array(spellings.to_pylist(), f"U{_LETTERS}").view(np.uint32).reshape(-1, _LETTERS)  # padded with 0
    rows, lasts = np.arange(len(codes)), np.count_nonzero(codes, 1) - 1
    codes[rows, lasts] *= codes[rows, lasts] != ord("s")
    sums = (codes * _LETTER_WEIGHTS).cumsum(1)  # each column hashes one more letter
    root = np.where((codes[:, 0] >= ord("0")) & (codes[:, 0] <= ord("9")), sums[:, 2], sums[:, 3])
    return [(form.view(np.int64) + salt) % (TERMS - 1) + 1 for salt, form in enumerate([sums[:, -1], sums[:, 5], root])]


def _joined(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    return (first * 1_000_003 + second * 7919) % (TERMS - 1) + 1


def _packed(rows: np.ndarray, terms: np.ndarray, positions: np.ndarray | int) -> np.ndarray:
    """Put each term's row, hash and position into one integer, so that one sort orders them all."""
    return ((rows << 31 | terms) << _POSITION_BITS | np.minimum(positions, 2**_POSITION_BITS - 1))[terms > 0]


def _distinct(parts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Give the row, hash, first position and count of each row's distinct terms."""
    packed = np.sort(np.concatenate(parts))
    firsts = np.flatnonzero(np.diff(packed >> _POSITION_BITS, prepend=-1))
    terms, positions = packed[firsts] >> _POSITION_BITS, packed[firsts] & (2**_POSITION_BITS - 1)
    return terms >> 31, terms & TERMS, positions, np.diff(firsts, append=len(packed))
