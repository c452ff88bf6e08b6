"""CTranslate2 copies of models, which run in int8 on CPUs. Each is converted once on a machine."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .models import cached, quiet_transformers
from .storage import Place

_ARCHITECTURES = {"bart", "t5", "mt5", "pegasus", "bert", "distilbert"}


def converts(folder: Path) -> bool:
    return Place.at(folder / "config.json").read_json().get("model_type") in _ARCHITECTURES


def converted(revision: str, folder: Path, load: Callable[[], Any], shortlist: Callable[[], str] | None = None) -> str:
    """The path of the int8 copy of what `load` gives. `folder` holds its configuration and tokenizer."""

    def convert(target: Path) -> None:
        from ctranslate2.converters import TransformersConverter

        quiet_transformers()

        class Converter(TransformersConverter):
            def load_model(self, *_: Any, **__: Any) -> Any:
                model = load()
                if model.config.model_type == "bart":
                    model.config.normalize_before = False  # the converter asks; not every configuration says
                return model

        Converter(str(folder)).convert(str(target), quantization="int8")
        if shortlist:
            (target / "vmap.txt").write_text(shortlist(), encoding="utf-8")

    return str(cached(f"int8-{version('ctranslate2')}-{revision}{'-short' * bool(shortlist)}", convert))


def workers(threads: int) -> int:
    """Batches that run at once, a thread each: faster than one batch on all threads. 0 is every core."""
    return threads or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def load(kind: str, path: str, at_once: int) -> Any:
    """In a thread of its own: loading sets the caller's OpenMP threads, which are torch's too."""
    import ctranslate2

    with ThreadPoolExecutor(1) as aside:
        options = {"compute_type": "int8", "inter_threads": at_once, "intra_threads": 1}
        return aside.submit(getattr(ctranslate2, kind), path, **options).result()
