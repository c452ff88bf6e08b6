"""CTranslate2 copies of models, which run in int8 on CPUs. Each is converted once on a machine."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .cache import cached
from .loading import quiet_transformers, read_config

GENERATORS = ("bart", "t5", "mt5", "pegasus")
ENCODERS = ("bert", "distilbert")


def can_convert(folder: Path, architectures: tuple[str, ...] = GENERATORS) -> bool:
    return read_config(folder).get("model_type") in architectures


def converted(revision: str, folder: Path, load: Callable[[], Any], shortlist: Callable[[], str] | None = None) -> Path:
    """Give the int8 copy of the model that `load` returns. `folder` holds its configuration and tokenizer."""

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

    return cached(f"int8-{version('ctranslate2')}-{revision}{'-short' if shortlist else ''}", convert)


def load(class_name: str, folder: Path, batches_at_once: int) -> Any:
    """Load a converted model. Each batch gets one thread, which is faster than one batch on all of them."""
    import ctranslate2

    options = {"compute_type": "int8", "inter_threads": batches_at_once, "intra_threads": 1}
    with ThreadPoolExecutor(1) as aside:  # loading sets its thread's OpenMP threads, which are torch's too
        return aside.submit(getattr(ctranslate2, class_name), str(folder), **options).result()
