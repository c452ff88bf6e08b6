"""The naming methods. Each knows its input, its search, its ranker, and what its actors hold."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

from ..errors import InputError
from ..language.detection import foreign_language
from ..models.compute import AUTO, Compute, Resources, Workload
from ..models.loading import read_config
from ..models.references import PACKAGED, ModelReference
from ..storage import Location
from ..taxonomy.entities import Entity, excerpt
from .default.ranker import LearntRanker
from .folder import GeneratorCard
from .generator import Generator
from .input_forms import CONCEPTUAL, DIGEST, InputForm
from .records import Ranker
from .search.settings import Search

DEFAULT_METHOD = "default"
LANGUAGE_MODEL = "openai-community/gpt2"
TOP = 5  # names that are given for each set


class NamingMethod(ABC):
    """One way from a set to its ranked names."""

    name: str
    input_form: InputForm  # that it trains a model on
    search: Search
    uses_language_model: bool
    scores_are_calibrated: bool

    def resolve_generator(self, model: Location | None, revision: str | None = None) -> ModelReference:
        """Pin a generator, by default the method's packaged one, and check that it is one."""
        reference = ModelReference.resolve(model or PACKAGED + self.name, revision)
        base = self.read_card(reference).base_folder(reference.fetch(weights=False), weights=False)
        if not read_config(base).get("is_encoder_decoder"):
            raise InputError(f"{reference.name} is not a sequence-to-sequence model or a folder from `sortal train`")
        return reference

    def read_card(self, generator: ModelReference) -> GeneratorCard:
        return GeneratorCard.read(generator.fetch(weights=False), self.input_form)

    def generator_workload(self, compute: Compute) -> Workload:
        """Say how the generator is spread. Several actors share a GPU, so that it is busy while one reads or writes."""
        return Workload(Resources(2, gpus=0.25), 1024, 256) if compute.uses_gpu else Workload(Resources(2), 64, 16)

    @abstractmethod
    def ranker_workload(self, compute: Compute) -> Workload: ...

    @abstractmethod
    def load_ranker(self, naming: Naming, threads: int) -> Ranker: ...


class DefaultMethod(NamingMethod):
    name = DEFAULT_METHOD
    input_form = DIGEST
    search = Search()
    uses_language_model = False
    scores_are_calibrated = True

    def ranker_workload(self, compute: Compute) -> Workload:
        return Workload(Resources(0.5), 2048, 512)

    def load_ranker(self, naming: Naming, threads: int) -> Ranker:
        return LearntRanker(naming.card.ranker)


class PaperMethod(NamingMethod):
    name = "paper"
    input_form = CONCEPTUAL
    search = Search(length_penalty=1.0)
    uses_language_model = True
    scores_are_calibrated = False

    def ranker_workload(self, compute: Compute) -> Workload:
        return self.generator_workload(compute)

    def load_ranker(self, naming: Naming, threads: int) -> Ranker:
        from .paper.prompts import PromptRanker

        assert naming.language_model
        return PromptRanker(naming.language_model, naming.compute, threads, naming.batch_tokens)


METHODS = {method.name: method for method in (DefaultMethod(), PaperMethod())}


def naming_method(name: str) -> NamingMethod:
    if name not in METHODS:
        raise InputError(f"method is one of {tuple(METHODS)}: got {name!r}")
    return METHODS[name]


@dataclass(frozen=True)
class Naming:
    """A method with its models and its device: all that decides a set's names."""

    method: NamingMethod
    generator: ModelReference
    language_model: ModelReference | None
    compute: Compute
    batch_tokens: int | None = None

    @staticmethod
    def choose(
        model: Location | None = None,
        method: str = DEFAULT_METHOD,
        language_model: str = LANGUAGE_MODEL,
        device: str = AUTO,
        precision: str = AUTO,
    ) -> Naming:
        """Pin the models, and choose a device on this machine."""
        chosen = naming_method(method)
        ranking = ModelReference.resolve(language_model) if chosen.uses_language_model else None
        return Naming(chosen, chosen.resolve_generator(model), ranking, Compute.choose(device, precision))

    @cached_property
    def card(self) -> GeneratorCard:
        return self.method.read_card(self.generator)

    def fault(self, members: list[Entity]) -> str | None:
        """Say why a set cannot be named."""
        if not any(member["text"] for member in members):
            return "no member has any text"
        language = foreign_language(excerpt(members), self.card.languages)
        return language and f"the text is in {language}, which the model does not know: give --model one trained on it"

    def load_generator(self, threads: int = 0) -> Generator:
        return Generator(self.generator, self.card, self.method.search, self.compute, threads, self.batch_tokens)

    def load_ranker(self, threads: int = 0) -> Ranker:
        return self.method.load_ranker(self, threads)
