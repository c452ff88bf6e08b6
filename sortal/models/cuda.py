"""What a GPU can do, how much of it one process may use, and what its errors mean."""

from __future__ import annotations

import ctypes
import os
import re
from dataclasses import dataclass

_CONTEXT_BYTES = 600 * 2**20  # that each process holds outside torch's allocator
_OUT_OF_MEMORY = re.compile(r"out of memory|_STATUS_ALLOC_FAILED")
_DEVICE_FAULT = re.compile(r"CUDA (driver )?error|CUBLAS_STATUS_|CUDNN_STATUS_|cuDNN error|device-side assert")


@dataclass(frozen=True)
class GpuProbe:
    """What happened when torch tried a GPU."""

    fault: str | None = None  # why it cannot be used
    has_bf16: bool = False  # in hardware; older cards emulate it slowly


def gpus_are_logical() -> bool:
    """Whether this is a rehearsal, in which Ray's GPUs are only numbers and their models run on CPUs."""
    return os.environ.get("SORTAL_LOGICAL_GPUS") == "1"


def has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def probe_gpu() -> GpuProbe:
    """Run a kernel on this process's GPU. Counting devices would pass a card that torch has no kernels for."""
    if gpus_are_logical():
        return GpuProbe()
    if not has_driver():  # which spares the slow import
        return GpuProbe("there is no NVIDIA driver")
    import torch

    try:
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).softmax(-1).sum().item()
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        return GpuProbe(str(error).splitlines()[0])
    return GpuProbe(has_bf16=torch.cuda.is_bf16_supported(including_emulation=False))


def limit_memory(share: float) -> None:
    """Keep this process within its share of the GPU's memory. Ray's fractions alone cap nothing."""
    if gpus_are_logical() or not has_driver():
        return
    import torch

    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(max(share - _CONTEXT_BYTES / total, share / 2))


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, RuntimeError) and bool(_OUT_OF_MEMORY.search(str(error)))


def spoils_process(error: BaseException) -> bool:
    """Whether an error is a CUDA fault, after which every later call in the process may fail too."""
    return isinstance(error, RuntimeError) and bool(_DEVICE_FAULT.search(str(error)))
