"""Stock `transformers` beam search, and measuring a call. This needs nothing but torch and transformers."""

import time
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import torch
from transformers import GenerationConfig

_SPECIAL_TOKENS = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id", "forced_bos_token_id")


def generate(model: Any, inputs: list[list[int]], search: Any) -> list[list[tuple[list[int], float]]]:
    """Search with `generate`. Gives each input's beams, as their tokens and their summed log-probability."""
    special = {name: getattr(model.generation_config, name) for name in _SPECIAL_TOKENS}
    model.generation_config = GenerationConfig(
        **special,
        num_beams=search.beams,
        num_return_sequences=search.beams,
        length_penalty=search.length_penalty,
        no_repeat_ngram_size=search.no_repeat,
        max_new_tokens=search.max_tokens,
        early_stopping=True,
        return_dict_in_generate=True,
        output_scores=True,  # without which it gives no beam's score
    )
    output = model.generate(**padded_inputs(inputs, model.device))
    lengths = (output.beam_indices >= 0).sum(1).tolist()
    beams = [
        (tokens[1 : 1 + length], score * length**search.length_penalty)
        for tokens, length, score in zip(output.sequences.tolist(), lengths, output.sequences_scores.tolist())
    ]
    return [beams[start : start + search.beams] for start in range(0, len(beams), search.beams)]


def padded_inputs(inputs: list[list[int]], device: Any) -> dict[str, torch.Tensor]:
    width = max(map(len, inputs))
    ids = torch.tensor([tokens + [1] * (width - len(tokens)) for tokens in inputs], device=device)
    mask = torch.tensor([[1] * len(tokens) + [0] * (width - len(tokens)) for tokens in inputs], device=device)
    return {"input_ids": ids, "attention_mask": mask}


def seconds(run: Callable[[], object]) -> float:
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def extra_memory(run: Callable[[], object], device: str) -> int:
    """Measure the most bytes of tensors that a call holds at once, beyond those held before it."""
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        run()
        return torch.cuda.max_memory_allocated() - before
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profile:
        run()
    events = (event for event in profile.profiler.kineto_results.events() if event.name() == "[memory]")
    return max(accumulate(event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())))
