"""Batches, and running out of GPU memory."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal.models.batching import Batcher

OUT_OF_MEMORY = ["CUDA out of memory.", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"]


@given(st.lists(st.text(max_size=30)), st.integers(1, 60), st.integers(1, 3))
def test_batches_keep_order_and_budget_with_any_workers(texts, tokens, workers):
    def run(batch):
        assert len(batch) == 1 or len(batch) * max(map(len, batch)) <= tokens
        return [text.upper() for text in batch]

    assert Batcher(tokens, workers).map(run, texts) == [text.upper() for text in texts]


@pytest.mark.parametrize("message", OUT_OF_MEMORY)
def test_running_out_of_memory_makes_the_batch_smaller(message):
    def run(batch):
        if len(batch) > 2:
            raise RuntimeError(message)
        return [text.upper() for text in batch]

    batcher, texts = Batcher(1000), ["a", "bbb", "cc", "dddd", "eee", "ff"]
    assert batcher.map(run, texts) == [text.upper() for text in texts]
    assert batcher.tokens < 24


def test_the_budget_recovers_after_one_small_batch_ran_out_of_memory():
    sizes, faults = [], [RuntimeError(OUT_OF_MEMORY[0])]

    def run(batch):
        if faults:
            raise faults.pop()
        sizes.append(len(batch))
        return batch

    batcher = Batcher(16_384)
    batcher.map(run, ["x" * 100] * 2)
    batcher.map(run, ["x" * 100] * 3000)
    assert (sizes[:2], max(sizes)) == ([1, 1], 163)
