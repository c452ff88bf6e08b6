"""Low-rank adapters (LoRA) as plain arrays, which change an encoder's linear layers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# For each changed layer, "LAYER.down" is (rank, inputs) and "LAYER.up" is (outputs, rank).
Adapter = Mapping[str, np.ndarray]


def merge_adapter(model: Any, adapter: Adapter) -> Any:
    """Add the adapter to a torch model's weights, in place."""
    import torch

    for layer in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
        weight = model.get_submodule(layer).weight.data
        up, down = (torch.tensor(adapter[f"{layer}.{part}"], device=weight.device).float() for part in ("up", "down"))
        weight.copy_(weight.float() + up @ down)
    return model
