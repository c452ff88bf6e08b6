"""The table of reviews most worth labelling next, which `--examples` reads once it is filled in."""

import csv
import hashlib
import io
from collections.abc import Sequence

import numpy as np

from ..language.cleaning import clean
from ..storage import StoragePath
from ..tables.cells import spreadsheet_text
from .definitions import Example
from .scorer import Scorer

_REVIEWS_FOR_AN_ASPECT = 6
_PREFIX = "label-next-"


def labelling_sheet(scorer: Scorer, examples: Sequence[Example], sample: Sequence[str]) -> bytes:
    """Write a CSV of the shorter reviews that the tagger is least sure of, and then the examples so far."""
    labelled = {example.text for example in examples}
    texts = [text for text in map(clean, sorted(sample[:600], key=len)[:400]) if text not in labelled]
    tags = scorer.tag(texts)
    guesses = tags["labels"].to_pylist()
    by_aspect = (scores.to_numpy(zero_copy_only=False) for scores in tags["scores"].combine_chunks().flatten())
    least_sure = [np.argsort(np.abs(scores - 0.5))[:_REVIEWS_FOR_AN_ASPECT] for scores in by_aspect]
    chosen = dict.fromkeys(row for turn in zip(*least_sure) for row in turn)
    rows = [[texts[row], "", ";".join(guesses[row])] for row in chosen if guesses[row] is not None]
    rows += [[example.text, ";".join(example.labels) or "none", ""] for example in examples]
    sheet = io.StringIO()
    csv.writer(sheet).writerows([["text", "labels", "guess"], *(map(spreadsheet_text, row) for row in rows)])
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


def _file_name(sheet: bytes) -> str:
    return f"{_PREFIX}{hashlib.sha256(sheet).hexdigest()[:8]}.csv"
