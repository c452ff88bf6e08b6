"""Where and in what precision models run, and how inputs are batched for them."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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

    `workers` batches run at once. When the GPU runs out of memory the budget is halved, and stays so.
    """

    def __init__(self, tokens: int, workers: int = 1) -> None:
        self.tokens, self.workers = tokens, workers

    def map(
        self, run: Callable[[list[Item]], Sequence[Result]], items: Sequence[Item], length: Callable[[Any], int] = len
    ) -> list[Result]:
        lengths = [max(1, length(item)) for item in items]
        results: list[Any] = [None] * len(items)

        def batches(order: list[int]) -> Iterator[list[int]]:
            start = 0
            while start < len(order):
                yield (batch := order[start : start + max(1, self.tokens // lengths[order[start]])])
                start += len(batch)

        def fill(batch: list[int]) -> None:
            try:
                for index, result in zip(batch, run([items[index] for index in batch])):
                    results[index] = result
                return
            except RuntimeError as error:
                if "out of memory" not in str(error) or len(batch) == 1:
                    raise
            self.tokens = len(batch) * lengths[batch[0]] // 2
            for smaller in batches(batch):
                fill(smaller)

        longest_first = batches(sorted(range(len(items)), key=lengths.__getitem__, reverse=True))
        with ThreadPoolExecutor(self.workers) as pool:  # a lone worker is this thread, which holds torch's settings
            list((pool.map if self.workers > 1 else map)(fill, longest_first))
        return results
