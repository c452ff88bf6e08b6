"""Where and in what precision models run, and how inputs are batched for them."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .errors import InputError

DEVICES = ("auto", "cpu", "cuda")
PRECISIONS = ("auto", "fp32", "bf16", "int8")

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Compute:
    device: str = "cpu"
    precision: str = "fp32"
    int8: bool = False  # for the models that take it well; the others keep `precision`

    @staticmethod
    def choose(device: str = "auto", precision: str = "auto") -> Compute:
        if device not in DEVICES or precision not in PRECISIONS:
            raise InputError(f"device is one of {DEVICES} and precision one of {PRECISIONS}: got {device}, {precision}")
        if device == "auto":
            device = "cuda" if cuda_works() else "cpu"
        if precision in ("fp32", "bf16"):
            return Compute(device, precision)
        if device == "cuda":
            if precision == "int8":
                raise InputError("int8 is for CPUs: on a GPU, use --precision bf16 or fp32")
            return Compute(device, "bf16")
        return Compute(device, "bf16" if precision == "auto" and _cpu_has_bf16() else "fp32", int8=True)

    @property
    def dtype(self) -> Any:
        import torch

        return torch.bfloat16 if self.precision == "bf16" else torch.float32


def cuda_works() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:  # with no driver, spare the slow import
        return False
    import torch

    return torch.cuda.is_available()


@functools.cache
def _cpu_has_bf16() -> bool:
    info = Path("/proc/cpuinfo")
    return info.exists() and "avx512_bf16" in info.read_text()


class Batcher:
    """Runs a model over items sorted by length, in batches of about `tokens` tokens with their padding.

    When the GPU runs out of memory the budget is halved, and stays so.
    """

    def __init__(self, tokens: int) -> None:
        self.tokens = tokens

    def map(
        self, run: Callable[[list[Item]], Sequence[Result]], items: Sequence[Item], length: Callable[[Any], int] = len
    ) -> list[Result]:
        lengths = [length(item) for item in items]
        order = sorted(range(len(items)), key=lengths.__getitem__, reverse=True)
        results: list[Any] = [None] * len(items)
        for index, result in zip(order, self._run(run, [items[i] for i in order], [lengths[i] for i in order])):
            results[index] = result
        return results

    def _run(self, run: Callable[[list[Item]], Sequence[Result]], items: list[Item], lengths: list[int]) -> Iterator:
        start = 0
        while start < len(items):
            batch = items[start : start + max(1, self.tokens // max(1, lengths[start]))]
            try:
                results = run(batch)
            except RuntimeError as error:
                if "out of memory" not in str(error) or len(batch) == 1:
                    raise
                self.tokens = len(batch) * lengths[start] // 2
                continue
            yield from results
            start += len(batch)
