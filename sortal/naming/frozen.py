"""Frozen linear layers that multiply in int8, forwards and backwards: most of the work of LoRA on a CPU."""

from __future__ import annotations

import functools
from typing import Any

import torch

_CENTRE = 128  # oneDNN takes unsigned inputs
# Without VNNI, a CPU adds each two products in 16 bits. With weights of 7 bits, 2 * 255 * 63 cannot overflow them.
_LARGEST_WEIGHT = 63


class _Product:
    """`x @ weight.T`, with one scale for each row of either."""

    def __init__(self, weight: torch.Tensor) -> None:
        self.scales = weight.abs().amax(1).clamp_min(1e-12) / _LARGEST_WEIGHT
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self.scales[:, None]).round().to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, None)

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        rows = x.flatten(0, -2)
        scale = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min(1e-20) / 127
        rounded = torch.addcdiv(torch.tensor(_CENTRE + 0.5), rows, scale).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, _CENTRE, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(scale).unflatten(0, x.shape[:-1])


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, there: _Product, back: _Product, bias: Any, x: torch.Tensor) -> torch.Tensor:
        context.back = back
        return there(x) if bias is None else there(x).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return None, None, None, context.back(gradient)


def multiply_in_int8(layer: torch.nn.Linear) -> None:
    """The layer keeps its own weights, so an adapter can still be merged into them."""
    weight = layer.weight.detach()
    layer.forward = functools.partial(_Linear.apply, _Product(weight), _Product(weight.T), layer.bias)  # type: ignore[method-assign,assignment]
