"""On which device and in what precision models run, and what their actors hold."""

from __future__ import annotations

import functools
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from .cuda import GpuProbe, gpus_are_logical, probe_gpu

AUTO = "auto"
DEVICES = (AUTO, "cpu", "cuda")
PRECISIONS = (AUTO, "fp32", "bf16", "int8")


@dataclass(frozen=True)
class Compute:
    """A device and a precision, with nothing left to choose."""

    device: str = "cpu"
    precision: str = "fp32"
    int8: bool = False  # for the models that take it well; the others keep `precision`

    @staticmethod
    def choose(device: str = AUTO, precision: str = AUTO) -> Compute:
        """Choose for this process's own machine."""
        check_choices(device, precision)
        if device == "cpu":
            return Compute.on_cpu(precision)
        gpu = probe_gpu()
        if gpu.fault and device == "cuda":
            raise InputError(f"torch cannot use a GPU here: {gpu.fault}")
        return Compute.on_cpu(precision) if gpu.fault or precision == "int8" else Compute.on_gpu(precision, gpu)

    @staticmethod
    def on_cpu(precision: str) -> Compute:
        if precision in ("fp32", "bf16"):
            return Compute("cpu", precision)
        return Compute("cpu", "bf16" if precision == AUTO and _cpu_has_bf16() else "fp32", int8=True)

    @staticmethod
    def on_gpu(precision: str, gpu: GpuProbe) -> Compute:
        best = "bf16" if gpu.has_bf16 else "fp32"
        return Compute("cuda", best if precision == AUTO else precision)

    @property
    def uses_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def torch_device(self) -> str:
        return "cpu" if gpus_are_logical() else self.device

    @property
    def dtype(self) -> Any:
        import torch

        return torch.bfloat16 if self.precision == "bf16" else torch.float32

    def autocast(self, enabled: bool = True) -> Any:
        """Give a context in which fp32 weights multiply in this precision."""
        import torch

        device_type = "cpu" if self.torch_device == "cpu" else "cuda"
        return torch.autocast(device_type, torch.bfloat16, enabled=enabled and self.precision == "bf16")


@dataclass(frozen=True)
class Resources:
    """What one actor or one fit holds, besides its cores."""

    memory_gib: float
    gpus: float = 0


@dataclass(frozen=True)
class Workload:
    """How a model's work is spread over actors."""

    resources: Resources
    unit_rows: int  # in one unit of work, which takes a few minutes at most
    least_rows: int  # fewer are not worth another actor


def check_choices(device: str, precision: str) -> None:
    if device not in DEVICES or precision not in PRECISIONS:
        raise InputError(f"device is one of {DEVICES} and precision one of {PRECISIONS}: got {device}, {precision}")
    if (device, precision) == ("cuda", "int8"):
        raise InputError("int8 is for CPUs: give --device cpu, or on a GPU use --precision bf16 or fp32")


def core_count(threads: int) -> int:
    """Count the cores that `threads` stands for, where 0 is all that this process may use."""
    return threads or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


@functools.cache
def _cpu_has_bf16() -> bool:
    info = Path("/proc/cpuinfo")
    return info.exists() and "avx512_bf16" in info.read_text()
