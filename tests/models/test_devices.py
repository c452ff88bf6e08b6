"""Every model's forward and backward pass runs on torch's meta device, where a tensor left on the CPU is an error."""

import subprocess
import sys

import pytest
import torch
from support import ASPECTS, LABELLED, ROOT, example_sets
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from sortal.aspects.definitions import read_aspects
from sortal.aspects.examples import read_examples
from sortal.aspects.method import FitRequest
from sortal.aspects.methods import METHODS as TAGGING_METHODS
from sortal.aspects.paper import tuning
from sortal.aspects.settings import Settings
from sortal.models.compute import Compute
from sortal.models.loading import load_tokenizer
from sortal.models.references import ModelReference
from sortal.naming.folder import GeneratorCard
from sortal.naming.generator import Generator
from sortal.naming.paper.prompts import PromptRanker
from sortal.naming.search.settings import Search
from sortal.naming.training.examples import Examples
from sortal.naming.training.learner import Learner
from sortal.naming.training.recipe import Recipe, Schedule
from sortal.taxonomy.entities import NamedSet, from_records

SETS = [NamedSet(name, from_records(members)) for name, members in example_sets().items()]
CARD = GeneratorCard("digest", 32)
aten = torch.ops.aten


class LikeCuda(TorchDispatchMode):
    """Refuses an operation on tensors of two devices, as CUDA does. Meta tensors have no values, so reads give 1."""

    operations = 0

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        options = options or {}
        with self:  # under inference mode, an operation such as `to` arrives whole
            if (result := operation.decompose(*arguments, **options)) is not NotImplemented:
                return result
        tensors = [value for value in tree_leaves((arguments, options)) if isinstance(value, torch.Tensor)]
        if any(tensor.is_meta for tensor in tensors):
            self.operations += 1
            if operation is aten._local_scalar_dense.default:
                return torch.ones((), dtype=tensors[0].dtype).item()
            if operation is aten._to_copy.default and options.get("device") == torch.device("cpu"):
                return torch.ones(tensors[0].shape, dtype=options.get("dtype") or tensors[0].dtype)
            strays = [tensor.shape for tensor in tensors if tensor.dim() and not tensor.is_meta]
            assert not strays or operation is aten.copy_.default, f"{operation} was given {strays} on the CPU"
        return operation(*arguments, **options)


@pytest.fixture(params=["fp32", "bf16"])
def device(request, monkeypatch):
    monkeypatch.setattr(
        sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", lambda *_: None
    )  # it knows no meta
    monkeypatch.setattr(Compute, "autocast", lambda *_: torch.autocast("cpu", enabled=False))  # and nor does this
    with LikeCuda() as mode:
        yield Compute("meta", request.param)
    assert mode.operations > 0


def test_a_tensor_left_on_the_cpu_fails(device):
    with pytest.raises(AssertionError, match="on the CPU"):
        torch.nn.functional.embedding(torch.tensor([0]), torch.ones(2, 2, device="meta"))


@pytest.mark.parametrize("kind", ["bart", "t5"])
def test_the_generator(device, tiny_model, kind, monkeypatch):
    monkeypatch.setattr("sortal.naming.search.torch_search.Beams.is_done", lambda _: False)  # so that every step runs
    generator = Generator(ModelReference.resolve(tiny_model(kind)), CARD, Search(max_tokens=4), device, threads=1)
    assert len(generator.candidates([members for _, members in SETS])) == len(SETS)


def test_the_papers_reranker(device, tiny_model):
    candidates = [{"name": name, "log_probability": -1.0, "tokens": 2} for name in ("moons", "bridges")]
    [ranked] = PromptRanker(ModelReference.resolve(tiny_model("causal")), device).rank([SETS[0].members], [candidates])
    assert len(ranked) == 2


@pytest.mark.parametrize("lora_rank", [2, 0])
def test_training_a_generator_and_resuming_it(device, tiny_model, tmp_path, lora_rank):
    start, recipe = ModelReference.resolve(tiny_model("bart")), Recipe(1, 2, lora_rank=lora_rank, checkpoint_steps=1)
    examples = Examples(len(SETS), SETS.__getitem__, set(), CARD, load_tokenizer(start.fetch()))
    learner = Learner(start, CARD, recipe, device)
    next(learner.train({0: examples, 1: examples}, examples, Schedule(2, 2)))
    learner.save_checkpoint(tmp_path)
    resumed = Learner(start, CARD, recipe, device)
    resumed.load_checkpoint(tmp_path)
    assert list(resumed.train({0: examples, 1: examples}, examples, Schedule(2, 2))) == [2]


@pytest.mark.parametrize(
    ("method", "kind", "frozen"), [("default", "encoder", False), ("paper", "masked", False), ("paper", "masked", True)]
)
def test_fitting_and_scoring(device, tiny_model, monkeypatch, method, kind, frozen):
    for name in ("LEAST_STEPS", "LEAST_PASSES", "MOST_RUNS", "FROZEN_STEPS"):
        monkeypatch.setattr(tuning, name, 1)
    monkeypatch.setattr("sortal.aspects.paper.filters.specific", lambda probabilities, _: probabilities > 0)
    aspects = read_aspects(ASPECTS)
    examples = read_examples(LABELLED, [aspect.name for aspect in aspects]).labelled[:4]
    request = FitRequest(
        aspects, examples, Settings(method, frozen=frozen), ModelReference.resolve(tiny_model(kind)), examples
    )
    fitted = TAGGING_METHODS[method].fit(request, ["The bed was soft."], device)
    for scorer in (fitted, TAGGING_METHODS[method].load(fitted.state, device)):
        assert scorer.tag(["The coffee was cold. It was loud."])["reason"].to_pylist() == [None]


WITHOUT_PACKAGES = """
import runpy, sys
for package in "ray pyarrow msgspec tenacity pycld2 webencodings loky ctranslate2 nltk peft textblob".split():
    sys.modules[package] = None
sys.argv[1:] = ["--one-layer"]
runpy.run_path("benchmarks/gpu.py", run_name="__main__")
"""


def test_the_gpu_benchmark_needs_only_torch_and_transformers():
    done = subprocess.run([sys.executable, "-c", WITHOUT_PACKAGES], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.count(": right;") == 4, done.stdout + done.stderr
    assert done.returncode == 0
