"""The settings of one training run."""

from dataclasses import dataclass

from ..errors import InputError


@dataclass(frozen=True)
class Recipe:
    epochs: int = 3
    batch_size: int = 16  # on each worker
    learning_rate: float | None = None
    lora_rank: int = 16  # 0 tunes all weights
    checkpoint_steps: int = 400
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.epochs, self.lora_rank) < 0 or min(self.batch_size, self.checkpoint_steps, self.rate) <= 0:
            raise InputError(f"a training setting is out of range: {self}")

    @property
    def rate(self) -> float:
        if self.learning_rate is not None:
            return self.learning_rate
        return 6e-4 if self.lora_rank else 5e-5
