"""The settings of one training run."""

from dataclasses import dataclass

from ...errors import InputError

LORA_RATE, FULL_RATE = 6e-4, 5e-5


@dataclass(frozen=True)
class Recipe:
    epochs: int = 3
    batch_size: int = 16  # on each worker
    learning_rate: float | None = None  # None is LORA_RATE, or FULL_RATE when all weights are tuned
    lora_rank: int = 16  # 0 tunes all weights
    checkpoint_steps: int = 400
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.epochs, self.lora_rank) < 0 or min(self.batch_size, self.checkpoint_steps, self.peak_rate) <= 0:
            raise InputError(f"a training setting is out of range: {self}")

    @property
    def peak_rate(self) -> float:
        if self.learning_rate is not None:
            return self.learning_rate
        return LORA_RATE if self.lora_rank else FULL_RATE

    def rate_at(self, step: int, steps: int) -> float:
        """Give the learning rate: it rises over the first 4% of the steps, and falls over the last 70%."""
        return self.peak_rate * min(step / max(1, 0.04 * steps), (steps - step + 1) / (0.7 * steps), 1)


@dataclass(frozen=True)
class Schedule:
    """How the sets are dealt into shards. Each step takes a batch from every shard, however many workers there are."""

    shards: int
    steps_per_epoch: int
