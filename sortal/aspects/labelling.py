"""The table of reviews most worth labelling next, which `--examples` reads once it is filled in."""

import csv
import hashlib
import io
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from ..language.cleaning import clean
from ..storage import StoragePath
from ..tables.cells import spreadsheet_text
from .definitions import Example
from .label_cells import sentiment_cell
from .method import sample_of
from .scorer import Scorer

_COLUMNS = ("id", "text", "labels", "sentiment", "guess", "guessed_sentiment")
_CANDIDATES = 600  # reviews that are tagged, to choose from
_LENGTH_BANDS = 3  # short, middling and long
_REVIEWS_FOR_AN_ASPECT = 2  # from each band
_LONGEST_CELL = 32_767  # that a spreadsheet holds, in UTF-16 units
_PREFIX = "label-next-"


def labelling_sheet(scorer: Scorer, examples: Sequence[Example], sample: Mapping[str, str]) -> bytes:
    """Write a CSV of the reviews that the tagger is least sure of, of all lengths, and then the examples so far.

    `sample` maps each review's text to its id. A review that no cell can hold is not offered, and such an example is
    cut short.
    """
    ids = _candidates(sample, examples)
    texts = sorted(ids, key=len)
    tags = scorer.tag(texts)
    guesses, rows = tags.select(["labels", "sentiment"]).to_pylist(), []
    for row in _least_sure(tags):
        labels, sentiment = guesses[row]["labels"], dict(guesses[row]["sentiment"] or ())
        rows.append([ids[texts[row]], texts[row], "", "", _labels_cell(labels), sentiment_cell(sentiment)])
    for example in examples:
        rows.append([example.id, example.text, _labels_cell(example.labels), sentiment_cell(example.sentiment), "", ""])
    sheet = io.StringIO()
    csv.writer(sheet).writerows([_COLUMNS, *(map(_cell, row) for row in rows)])
    return sheet.getvalue().encode("utf-8-sig")


def offer_sheet(sheet: bytes, folder: StoragePath) -> StoragePath:
    """Put the sheet in a folder, in place of earlier ones that the user has not edited.

    A sheet is named by its content, which is how an edited one is known.
    """
    for name in folder.names():
        if name.startswith(_PREFIX) and name == _file_name((folder / name).read()):
            (folder / name).remove()
    file = folder / _file_name(sheet)
    if not file.is_file():
        file.write(sheet)
    return file


def _candidates(sample: Mapping[str, str], examples: Sequence[Example]) -> dict[str, str]:
    """Choose reviews that are not labelled yet and that fit a cell. Maps each one's cleaned text to its id."""
    labelled = {example.text for example in examples}
    ids: dict[str, str] = {}
    for saved_text in sample_of(sample):
        text = clean(saved_text)
        if text not in labelled and _cell(text) == spreadsheet_text(text):
            ids.setdefault(text, sample[saved_text])
        if len(ids) == _CANDIDATES:
            break
    return ids


def _least_sure(tags: pa.Table) -> list[int]:
    """Choose the rows whose score for an aspect is nearest to 0.5, in each band of length.

    `tags` is sorted by length. The chosen rows take turns, so that the first few cover every aspect and every band.
    """
    scored = np.flatnonzero(tags["reason"].is_null().to_numpy())
    bands = [band for band in np.array_split(scored, _LENGTH_BANDS) if len(band)]
    by_aspect = [scores.to_numpy() for scores in tags["scores"].flatten()]
    chosen: list[int] = []
    for turn in range(_REVIEWS_FOR_AN_ASPECT * len(bands)):
        for aspect, scores in enumerate(by_aspect):
            band = bands[(turn + aspect) % len(bands)]
            least_sure_first = band[np.argsort(np.abs(scores[band] - 0.5), kind="stable")]
            chosen += least_sure_first[turn // len(bands) :][:1].tolist()
    return list(dict.fromkeys(chosen))


def _labels_cell(labels: Sequence[str]) -> str:
    return ";".join(labels) or "none"


def _cell(text: str) -> str:
    """Give as much of a text as a spreadsheet holds, kept from running as a formula."""
    units = spreadsheet_text(text).encode("utf-16-le")
    return units[: 2 * _LONGEST_CELL].decode("utf-16-le", errors="ignore")


def _file_name(sheet: bytes) -> str:
    return f"{_PREFIX}{hashlib.sha256(sheet).hexdigest()[:8]}.csv"
