"""Running a model over many inputs, in batches of like length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .cuda import is_out_of_memory

Item = TypeVar("Item")
Result = TypeVar("Result")

_RECOVERY = 1.1  # the growth of a lowered budget with each batch that fits


class Batcher:
    """Cuts items into batches of about `tokens` tokens, padding included, and runs `workers` batches at once.

    When the GPU runs out of memory the budget is halved. It grows back as batches succeed.
    """

    def __init__(self, tokens: int, workers: int = 1) -> None:
        self.most_tokens, self.workers = tokens, workers
        self.tokens = float(tokens)

    def map(
        self, run: Callable[[list[Item]], Iterable[Result]], items: Sequence[Item], length: Callable[[Any], int] = len
    ) -> list[Result]:
        """Give `run`'s result for each item, in the items' order."""
        lengths = [max(1, length(item)) for item in items]
        results: list[Any] = [None] * len(items)

        def batches(longest_first: list[int]) -> Iterator[list[int]]:
            start = 0
            while start < len(longest_first):
                size = max(1, int(self.tokens) // lengths[longest_first[start]])
                yield longest_first[start : start + size]
                start += size

        def fill(batch: list[int]) -> None:
            try:
                for index, result in zip(batch, run([items[index] for index in batch])):
                    results[index] = result
                self.tokens = min(self.most_tokens, self.tokens * _RECOVERY)
                return
            except RuntimeError as error:
                if not is_out_of_memory(error) or len(batch) == 1:
                    raise
            # Only outside the handler are the failed batch's tensors freed.
            self.tokens = len(batch) * lengths[batch[0]] / 2
            for smaller in batches(batch):
                fill(smaller)

        every_batch = batches(sorted(range(len(items)), key=lengths.__getitem__, reverse=True))
        with ThreadPoolExecutor(self.workers) as pool:  # a lone worker is this thread, which holds torch's settings
            list((pool.map if self.workers > 1 else map)(fill, every_batch))
        return results
