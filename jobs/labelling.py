"""The table of reviews most worth labelling next, which `--examples` reads once it is filled in."""

import csv
import hashlib
import io
from collections.abc import Sequence

import numpy as np

from ..aspects.decisions import decide
from ..aspects.definitions import Example
from ..aspects.fitting import Outcome
from ..storage import Place
from ..text import clean
from .export import spreadsheet_text

EACH = 6  # reviews for each aspect


def worth_labelling(outcome: Outcome, examples: Sequence[Example], sample: Sequence[str]) -> bytes:
    """The shorter reviews that the tagger is least sure of, then the examples so far."""
    labelled = {example.text for example in examples}
    texts = [text for text in map(clean, sorted(sample[:600], key=len)[:400]) if text not in labelled]
    tags = decide(texts, outcome.fitted, outcome.scorer)
    guesses = tags["labels"].to_pylist()
    doubts = [np.abs(own.to_numpy(zero_copy_only=False) - 0.5) for own in tags["scores"].combine_chunks().flatten()]
    chosen = dict.fromkeys(i for turn in zip(*(np.argsort(doubt)[:EACH] for doubt in doubts)) for i in turn)
    rows = [[texts[i], "", ";".join(guesses[i])] for i in chosen if guesses[i] is not None]
    rows += [[example.text, ";".join(example.labels) or "none", ""] for example in examples]
    text = io.StringIO()
    csv.writer(text).writerows([["text", "labels", "guess"], *(map(spreadsheet_text, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")


def offer(table: bytes, out: Place) -> Place:
    """A file is named by its content, so that one the user has edited is known and never replaced or removed."""
    for name in out.names():
        if name.startswith("label-next-") and name == _name((out / name).read()):
            (out / name).remove()
    file = out / _name(table)
    if not file.is_file():
        file.write(table)
    return file


def _name(table: bytes) -> str:
    return f"label-next-{hashlib.sha256(table).hexdigest()[:8]}.csv"
