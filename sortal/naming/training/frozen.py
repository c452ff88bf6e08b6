"""Frozen linear layers that multiply in int8, forwards and backwards: most of the work of LoRA on a CPU."""

from __future__ import annotations

import functools
from typing import Any

import torch

_ZERO_POINT = 128  # oneDNN takes unsigned inputs
# Without VNNI, a CPU adds each two products in 16 bits. With weights of 7 bits, 2 * 255 * 63 cannot overflow them.
_LARGEST_WEIGHT = 63


class _Int8Product:
    """Computes `inputs @ weight.T`, with one scale for each row of either."""

    def __init__(self, weight: torch.Tensor) -> None:
        self.scales = weight.abs().amax(1).clamp_min(1e-12) / _LARGEST_WEIGHT  # (outputs,)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self.scales[:, None]).round().to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.flatten(0, -2)  # (rows, inputs)
        largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
        scales = largest.clamp_min(1e-20) / 127  # (rows, 1)
        rounded = torch.addcdiv(torch.tensor(_ZERO_POINT + 0.5), rows, scales).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _ZERO_POINT, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scales).unflatten(0, inputs.shape[:-1])


class _Int8Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, product: _Int8Product, transposed: _Int8Product, bias: Any, inputs: Any) -> torch.Tensor:
        context.transposed = transposed
        return product(inputs) if bias is None else product(inputs).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return None, None, None, context.transposed(gradient)


def cpu_multiplies_in_int8() -> bool:
    return torch.backends.cpu.get_cpu_capability().startswith("AVX")


def multiply_in_int8(layer: torch.nn.Linear) -> None:
    """Make a frozen layer multiply in int8. It keeps its own weights, so an adapter can still be merged into them."""
    weight = layer.weight.detach()
    forward = functools.partial(_Int8Linear.apply, _Int8Product(weight), _Int8Product(weight.T), layer.bias)
    layer.forward = forward  # type: ignore[method-assign,assignment]
