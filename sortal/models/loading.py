"""Loading and saving `transformers` models and their tokenizers, without pickles."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..documents import Json
from ..errors import InputError
from .compute import Compute


def quiet_transformers() -> Any:
    """Import `transformers`, with its warnings and progress bars off."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def read_config(folder: Path, name: str = "config.json") -> Json:
    """Read a model's configuration without the slow import of `transformers`. A folder with none gives nothing."""
    file = folder / name
    try:
        return json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from None


def load_model(auto_class: str, folder: Path, compute: Compute, **options: Any) -> Any:
    """Load a model with one of the `transformers` auto classes, ready for inference."""
    transformers = quiet_transformers()
    if not any(folder.glob("model*.safetensors")):
        raise InputError(f"{folder} has no safetensors weights, and Sortal loads no pickles")
    options |= {"trust_remote_code": False, "use_kernels": False}  # either would run unpinned code from the hub
    try:
        model = getattr(transformers, auto_class).from_pretrained(
            folder, dtype=compute.dtype, use_safetensors=True, **options
        )
    except ValueError as error:
        raise InputError(f"{folder} does not load as {auto_class}: {str(error).splitlines()[0]}") from None
    return model.to(compute.torch_device).eval()


def save_model(model: Any, base: Path, target: Path) -> None:
    """Save a tuned model's weights, with the tokenizer of the `base` that it came from."""
    for file in base.iterdir():
        if file.suffix in (".json", ".txt", ".model") and not file.name.startswith(("model.", "sortal.", "run.")):
            shutil.copyfile(file, target / file.name)
    model.save_pretrained(target)


def load_tokenizer(folder: Path) -> Any:
    """Load a `tokenizers.Tokenizer` to which `<mask>` or `</s>` in users' text is only text."""
    from tokenizers import Tokenizer

    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    else:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    tokenizer.encode_special_tokens = True
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def use_threads(threads: int) -> None:
    """Set torch's threads. 0 leaves its own choice."""
    import torch

    if threads:
        torch.set_num_threads(threads)


def padded(sequences: Sequence[Sequence[int]], device: Any, fill: int = 0) -> tuple[Any, Any]:
    """Pad token ids on the right. Gives them and their attention mask, both (sequences, tokens)."""
    import numpy as np
    import torch

    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, fill)
    ids[mask] = np.concatenate(sequences)
    return torch.as_tensor(ids).to(device), torch.as_tensor(mask).long().to(device)
