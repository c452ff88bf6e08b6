"""Check each actor's model on a GPU against the CPU, and time it beside stock `transformers` in the same precision.

The weights are random and of the real shapes, so this needs no network. It needs only torch and transformers, and on
a machine with no GPU it runs a few rows on the CPU. Text preparation is left out on both sides. The exit status is 1
if a result is wrong. Run it from the top of a clone: python benchmarks/gpu.py
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

sys.path[0] = str(Path(__file__).resolve().parent.parent)
# Sortal's modules import these to read files and text, which nothing here does.
for package in ("pyarrow.parquet", "msgspec", "tenacity", "pycld2", "webencodings"):
    if find_spec(root := package.partition(".")[0]) is None:
        sys.modules[root] = sys.modules[package] = MagicMock(__spec__=MagicMock())

from benchmarks.stock import extra_memory, generate, padded_inputs, seconds  # noqa: E402
from sortal.aspects.default.head import Head  # noqa: E402
from sortal.aspects.default.scorer import OpinionScorer  # noqa: E402
from sortal.aspects.default.sentiment import REVIEW_FEATURES, SentimentHead  # noqa: E402
from sortal.aspects.default.weights import Weights  # noqa: E402
from sortal.aspects.definitions import Aspect  # noqa: E402
from sortal.aspects.paper.masked import MaskedModel  # noqa: E402
from sortal.aspects.paper.verbalizer import Verbalizer  # noqa: E402
from sortal.aspects.settings import Settings  # noqa: E402
from sortal.aspects.state import FitFacts, TaggerState  # noqa: E402
from sortal.models.compute import Compute  # noqa: E402
from sortal.models.encoder import Encoder  # noqa: E402
from sortal.models.loading import load_model, load_tokenizer, quiet_transformers  # noqa: E402
from sortal.models.references import ModelReference  # noqa: E402
from sortal.naming.paper.perplexity import LanguageModel  # noqa: E402
from sortal.naming.search.settings import Search  # noqa: E402
from sortal.naming.search.torch_search import TorchSearch  # noqa: E402
from sortal.storage import StoragePath  # noqa: E402

SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
ASPECTS = [Aspect(f"aspect {number}") for number in range(7)] + [Aspect("other", catch_all=True)]
SEARCH = Search(max_tokens=12)  # random weights never end a name, and real searches take about this many steps
TOLERANCES = {"fp32": 1e-3, "bf16": 0.05}  # relative to the size of the CPU's results
Run = Callable[[Sequence], Any]


@dataclass(frozen=True)
class Contest:
    """One actor's model. Each later model adds one to `contests`."""

    name: str
    model_class: str
    shape: dict[str, int]
    layer_settings: tuple[str, ...]  # that `--one-layer` sets to 1
    make_row: Callable[[], Any]
    rows: int  # on a GPU; a CPU gets a two-hundredth
    load: Callable[[ModelReference, Compute], Run]  # gives numbers for each row
    load_stock: Callable[[Path, Compute], Run]
    stock_batches: tuple[int, ...]  # to try on a GPU


def words(least: int, most: int) -> str:
    return " ".join(f"w{random.randrange(5, 30_000)}" for _ in range(random.randint(least, most)))


def hearst_sentences() -> list[str]:
    """Make a set's 50 sentences. Its ten names share their first words, as beams do."""
    entity, start = words(2, 3), words(1, 2)
    forms = ("{y} w5 w6 {x}", "{x} w7 w8 {y}", "{y} w9 {x}", "{y} w10 w11 {x}", "{x} w12 w13 {y}")
    return [form.format(x=entity, y=name) for name in [f"{start} {words(2, 4)}" for _ in range(10)] for form in forms]


def tagger_state(model: ModelReference, weights: dict[str, np.ndarray]) -> TaggerState:
    return TaggerState(ASPECTS, Settings(), model, [], weights, FitFacts(0, 0, {}))


def generator(model: ModelReference, compute: Compute) -> Run:
    search = TorchSearch(load_model("AutoModelForSeq2SeqLM", model.fetch(), compute), SEARCH)
    tokenizer, batcher = load_tokenizer(model.fetch()), search.batcher(compute)

    def run(texts: Sequence[str]) -> Any:
        beams = batcher.map(search, tokenizer.encode_batch(list(texts)), search.cost)
        return [[beam.log_probability for beam in of_set] for of_set in beams]

    return run


def stock_generator(folder: Path, compute: Compute) -> Run:
    model, tokenizer = load_model("AutoModelForSeq2SeqLM", folder, compute), load_tokenizer(folder)
    return lambda texts: generate(model, [encoding.ids for encoding in tokenizer.encode_batch(list(texts))], SEARCH)


def opinion_scorer(model: ModelReference, compute: Compute) -> Run:
    def arrays(*shapes: tuple[int, ...]) -> list[np.ndarray]:
        return [rng.normal(0, 0.03, shape).astype(np.float32) for shape in shapes]

    rng, layer = np.random.default_rng(0), "encoder.layer.0.attention.self.query"
    weights = Weights(
        Head(*arrays((384,), (7, 384), (384 + 7 + 1, 7), (1,), (7,))),
        SentimentHead(*arrays((384, 3), (1,), (REVIEW_FEATURES, 4), (1, 4))),
        dict(zip((f"{layer}.up", f"{layer}.down"), arrays((384, 32), (32, 384)))),
    )
    return OpinionScorer(tagger_state(model, weights.stored()), Encoder(model, compute, adapter=weights.adapter)).score


def verbalizer(model: ModelReference, compute: Compute) -> Run:
    members = np.arange(800) % len(ASPECTS) == np.arange(len(ASPECTS))[:, None]
    weights = {"tokens": np.arange(5, 805), "members": members, "log_weights": np.zeros(800, np.float32)}
    return Verbalizer(tagger_state(model, weights), MaskedModel(model.fetch(), compute)).score


def stock_forward(auto_class: str, finish: Callable[[Any, dict], torch.Tensor], folder: Path, compute: Compute) -> Run:
    """Load a model for one forward pass over each batch. A row may be one text or several."""
    model, tokenizer = load_model(auto_class, folder, compute), load_tokenizer(folder)

    @torch.inference_mode()
    def run(rows: Sequence) -> Any:
        texts = [text for row in rows for text in ([row] if isinstance(row, str) else row)]
        inputs = padded_inputs([encoding.ids for encoding in tokenizer.encode_batch(texts)], model.device)
        return finish(model(**inputs), inputs).float().cpu()

    return run


def mean_state(output: Any, inputs: dict) -> torch.Tensor:
    return (output.last_hidden_state * inputs["attention_mask"][..., None]).mean(1)


def likeliest_words(output: Any, inputs: dict) -> torch.Tensor:
    return output.logits[:, 1].softmax(-1)[:, :800]


def token_losses(output: Any, inputs: dict) -> torch.Tensor:
    logits, tokens = output.logits[:, :-1].flatten(0, 1).float(), inputs["input_ids"][:, 1:].flatten()
    return torch.nn.functional.cross_entropy(logits, tokens, reduction="none")


def contests() -> Iterator[Contest]:
    sides = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}
    bart = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sides.items()}
    yield Contest(
        "generator (bart-base), sets",
        "BartForConditionalGeneration",
        {"vocab_size": 50265, "d_model": 768, **bart},
        ("encoder_layers", "decoder_layers"),
        partial(words, 100, 200),
        1024,
        generator,
        stock_generator,
        (16, 64),
    )
    yield Contest(
        "paper reranker (GPT-2), sets",
        "GPT2LMHeadModel",
        {"vocab_size": 50257},
        ("n_layer",),
        hearst_sentences,
        1024,
        lambda model, compute: LanguageModel(model, compute).log_perplexities,
        partial(stock_forward, "AutoModelForCausalLM", token_losses),
        (2, 8),
    )
    bert = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")
    yield Contest(
        "scorer (MiniLM), sentences",
        "BertModel",
        {"vocab_size": 30522, **dict(zip(bert, (384, 6, 12, 1536)))},
        ("num_hidden_layers",),
        partial(words, 5, 35),
        65536,
        opinion_scorer,
        partial(stock_forward, "AutoModel", mean_state),
        (256, 2048),
    )
    yield Contest(
        "paper scorer (RoBERTa-large), sentences",
        "RobertaForMaskedLM",
        {"vocab_size": 50265, "max_position_embeddings": 514, **dict(zip(bert, (1024, 24, 16, 4096)))},
        ("num_hidden_layers",),
        partial(words, 5, 35),
        8192,
        verbalizer,
        lambda *setup: with_template(stock_forward("AutoModelForMaskedLM", likeliest_words, *setup)),
        (64, 512),
    )


def with_template(run: Run) -> Run:
    return lambda texts: run([f"{text} {Settings.template.replace('[MASK]', 'w5')}" for text in texts])


def save_random_model(contest: Contest, one_layer: bool, folder: Path) -> ModelReference:
    size = contest.shape["vocab_size"]
    tokens = [*SPECIAL.values(), *(f"w{number}" for number in range(len(SPECIAL), size))]
    tokenizer = Tokenizer(models.WordLevel({token: number for number, token in enumerate(tokens)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    if contest.model_class != "GPT2LMHeadModel":
        tokenizer.post_processor = processors.TemplateProcessing(
            "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
        )
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL).save_pretrained(folder)
    model_class = getattr(transformers, contest.model_class)
    shape = contest.shape | (dict.fromkeys(contest.layer_settings, 1) if one_layer else {})
    model_class(model_class.config_class(**shape, bos_token_id=0, pad_token_id=1, eos_token_id=2)).save_pretrained(
        folder
    )
    return ModelReference(folder.name, "random", StoragePath(None, str(folder)))


def in_batches(run: Run, size: int, rows: Sequence) -> None:
    by_length = sorted(rows, key=len)
    for start in range(0, len(rows), size):
        run(by_length[start : start + size])


def measure(run: Run, rows: Sequence, device: str) -> tuple[float, float]:
    """Give rows a second, and peak MiB beyond the weights. Measuring memory comes first, and warms up."""
    memory = extra_memory(partial(run, rows), device)
    return len(rows) / seconds(partial(run, rows)), memory / 2**20


def relative_error(found: Any, wanted: Any) -> float:
    return float(np.linalg.norm(np.array(found) - np.array(wanted)) / np.linalg.norm(wanted))


def hold(contest: Contest, model: ModelReference, compute: Compute, rows: Sequence) -> bool:
    """Print one contest's errors, rates and memory. Returns whether its results are right."""
    on_cpu, sample = contest.load(model, Compute()), rows[:4]
    wanted = [on_cpu([row])[0] for row in sample]  # one at a time, so that batching is checked too
    errors = {
        precision: relative_error(contest.load(model, Compute(compute.device, precision))(sample), wanted)
        for precision in dict.fromkeys(["fp32", compute.precision])
    }
    rate, memory = measure(contest.load(model, compute), rows, compute.device)
    stock = contest.load_stock(model.fetch(), compute)
    sizes = contest.stock_batches if compute.uses_gpu else (max(1, contest.stock_batches[0] // 4),)
    stock_rate, stock_memory = max(measure(partial(in_batches, stock, size), rows, compute.device) for size in sizes)
    is_right = all(error < TOLERANCES[precision] for precision, error in errors.items())
    shown = ", ".join(f"{error:.1e} in {precision}" for precision, error in errors.items())
    print(f"{contest.name}: {'right' if is_right else 'WRONG'}; off the CPU by {shown}")
    print(f"  Sortal {rate:10,.1f} a second, {memory:7,.0f} MiB")
    print(f"  stock  {stock_rate:10,.1f} a second, {stock_memory:7,.0f} MiB; the ratio is {rate / stock_rate:.2f}")
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one-layer", action="store_true", help="shrink the models, to see quickly that this works")
    one_layer = parser.parse_args().one_layer
    quiet_transformers()
    random.seed(0)
    torch.manual_seed(0)
    compute = Compute.choose()
    compute = compute if compute.uses_gpu else Compute()
    hardware = torch.cuda.get_device_name() if compute.uses_gpu else f"the CPU, {torch.get_num_threads()} threads"
    print(f"Random weights, in {compute.precision} on {hardware}. Memory is the peak beyond the weights.")
    verdicts = []
    for contest in contests():
        count = 2 if one_layer else contest.rows if compute.uses_gpu else contest.rows // 200
        with tempfile.TemporaryDirectory() as folder:
            model = save_random_model(contest, one_layer, Path(folder))
            verdicts.append(hold(contest, model, compute, [contest.make_row() for _ in range(count)]))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
