"""Choosing, fitting and loading the default tagger."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...hashing import digest
from ...language.cleaning import clean
from ...language.passages import passages
from ...models.compute import Compute, Resources, Workload
from ...models.encoder import Encoder
from ...models.loading import use_threads
from ...models.references import ModelReference
from ..method import SAMPLE_SIZE, FitRequest, ModelChoice, Samples, TaggingMethod
from ..scorer import Scorer, review_fault
from ..settings import Settings
from ..state import FitFacts, TaggerState
from .encoded import EncodedReviews
from .fitting import Fitting
from .languages import choose_encoder
from .packaged import FOLDER, OpinionEncoder, packaged_base, packaged_name
from .scorer import OpinionScorer
from .teachers import TEACHERS
from .weights import Weights

_TEACHERS_FROM = 200  # passages; with fewer, larger encoders have too little to teach
_PASSAGES_OF_A_REVIEW = 50  # in the sample, so that one long text does not fill it


class DefaultMethod(TaggingMethod):
    name = "default"
    default_model = "sentence-transformers/all-MiniLM-L6-v2"
    uses_sample = True
    model_is_encoder = True

    def choose_model(self, settings: Settings, samples: Samples, so_far: str | None = None) -> ModelChoice:
        return ModelChoice(settings.model) if settings.model else choose_encoder(settings, samples, so_far)

    def languages(self, request: FitRequest) -> list[str]:
        settings = request.settings
        if settings.model or settings.languages != "auto" or (name := packaged_name(request.model)) == "plain":
            return super().languages(request)
        return packaged_base(name).languages

    def fit(self, request: FitRequest, sample: Sequence[str], compute: Compute, threads: int = 0) -> Scorer:
        start = OpinionEncoder.read(FOLDER / packaged_name(request.model))
        encoder = Encoder(request.model, compute, threads, adapter=start.adapter)
        reviews = sample_reviews(sample, self.languages(request), request.settings.seed)
        teachers = self.teachers(request, len({passage for review in reviews for passage in review}))
        if request.examples:
            use_threads(threads)
        fitting = Fitting(start, encoder, request.aspects, EncodedReviews.of(encoder, reviews), request.report)
        if reviews:
            request.report("reading the sample", len(reviews), len(reviews), "reviews")
        fitted = fitting.fit(request.examples, [Encoder(teacher, compute, threads) for teacher in teachers])
        facts = FitFacts(
            examples=len(request.examples),
            sample=len(sample),
            words=fitted.words,
            effort="full" if teachers else "quick",
            teachers=[teacher.version for teacher in teachers],
            estimated_macro_f1=fitted.estimated_macro_f1,
        )
        state = self.state(request, fitted.weights.stored(), facts)
        return OpinionScorer(replace(state, embedding=encoder.embedding), encoder)

    def load(self, state: TaggerState, compute: Compute, threads: int = 0, batch_tokens: int | None = None) -> Scorer:
        adapter = Weights.of(state.weights).adapter
        return OpinionScorer(state, Encoder(state.model, compute, threads, batch_tokens, state.embedding, adapter))

    def workload(self, compute: Compute) -> Workload:
        return Workload(Resources(1, gpus=0.25 if compute.uses_gpu else 0), 8192, 1024)

    def teachers(self, request: FitRequest, passages: int) -> list[ModelReference]:
        """List the larger encoders that help to fit. They know only English, so by default they help only its own."""
        settings = request.settings
        worth_it = passages >= _TEACHERS_FROM and not settings.model and request.model.name == self.default_model
        wanted = settings.effort == "full" or (settings.effort == "auto" and worth_it)
        return [ModelReference.resolve(name) for name in TEACHERS] if wanted else []

    def warnings(self, state: TaggerState) -> list[str]:
        if Weights.of(state.weights).sentiment:
            return []
        return [f"{state.model.name} was not trained on opinions, so this tagger gives no sentiment."]

    def refit_brings_sentiment(self, state: TaggerState) -> bool:
        return not Weights.of(state.weights).sentiment and packaged_name(state.model) != "plain"


def sample_reviews(sample: Sequence[str], languages: Sequence[str], seed: int) -> list[list[str]]:
    """Choose reviews that the tagger can read, and split them, until there are enough passages."""
    reviews: list[list[str]] = []
    room = SAMPLE_SIZE
    for text in map(clean, sorted(sample, key=lambda text: digest(f"{seed} {text}"))):
        if not review_fault(text, languages):
            reviews.append(passages(text)[:_PASSAGES_OF_A_REVIEW])
            room -= len(reviews[-1])
        if room <= 0:
            break
    return reviews
