"""A step of fitting with full effort: larger encoders judge the sample, and the head learns from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...models.encoder import Encoder, normalised
from ..definitions import Aspect
from ..method import Report
from .head import Head
from .packaged import Teaching
from .prototypes import plain_centre_and_queries

TEACHERS = ("sentence-transformers/all-mpnet-base-v2", "intfloat/e5-small-v2")
_PASSAGES_AT_ONCE = 256  # between two reports of progress


def teacher_cosines(
    teachers: Sequence[Encoder], aspects: Sequence[Aspect], passages: Sequence[str], report: Report
) -> np.ndarray:
    """Give the teachers' mean cosine of each passage with each aspect: (passages, aspects)."""
    placed = [plain_centre_and_queries(teacher, aspects) for teacher in teachers]
    cosines = np.zeros((len(passages), len(aspects)), np.float32)
    by_length = np.argsort(list(map(len, passages)), kind="stable")
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        rows = by_length[start : start + _PASSAGES_AT_ONCE]
        for teacher, (centre, queries) in zip(teachers, placed):
            cosines[rows] += normalised(teacher.vectors([passages[row] for row in rows]) - centre) @ queries.T
        report("asking the teachers", start + len(rows), len(passages), "sentences")
    return cosines / len(teachers)


def taught_head(head: Head, teaching: Teaching, inputs: np.ndarray, cosines: np.ndarray) -> Head:
    """Move the head, by ridge regression, towards its joint judgement with the teachers of passages with `inputs`."""
    corrections = teaching.teachers * cosines + teaching.own * (inputs @ head.weights) + teaching.bias
    change = np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ corrections)
    return replace(head, weights=(head.weights + change).astype(np.float32))
