"""Learn the weights that fitting uses, on domains that the encoder never saw, and write the encoder's package.

"plain" learns them for an encoder with no adapter. They serve any encoder of a user's own.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from sortal.aspects.default import packaged
from sortal.aspects.default.encoded import EncodedReviews
from sortal.aspects.default.fitting import Fitting
from sortal.aspects.default.head import Head, review_lengths
from sortal.aspects.default.learning import group_maxima, learnt_sentiment, most_probable, sentiment_inputs
from sortal.aspects.default.packaged import Base, Calibration, EncoderCard, OpinionEncoder, Spreads, Teaching
from sortal.aspects.default.prototypes import described_head
from sortal.aspects.default.sentiment import REVIEW_FEATURES
from sortal.aspects.default.teachers import TEACHERS, teacher_cosines
from sortal.aspects.definitions import SENTIMENTS
from sortal.aspects.method import report_nothing
from sortal.aspects.suites import Suite
from sortal.language.passages import passages
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference
from sortal.storage import StoragePath

from .domains import LEFT_OUT, WRITTEN, Domain, public_domain, written_domains
from .train_encoder import RECIPES, TRAINED_FILE

# Those that the base model was trained on, with the other codes and the near kin that the detector reports them as.
LANGUAGES = {
    "english": "en",
    "multilingual": "af ar bg bs ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it iw ja ka ko ku lt lv mk "
    "mn mr ms my nb nl nn no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh",
}
_REVIEWS, _TAUGHT_REVIEWS, _MANY_EXAMPLES = 500, 100, 250  # of a public set
_WIDE = 10  # the spread of priors that should not matter
_UNLEARNT = EncoderCard(None, Calibration(1, 0, 0, 0), Teaching(0, 0, 0), Spreads(2, 2.5, 1.5, 0.3, 2, 0.2))


@dataclass(frozen=True)
class Unseen:
    """A domain that was left out of training, encoded."""

    domain: Domain
    reviews: EncodedReviews
    is_public: bool

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([[name in review.labels for name in self.domain.wordings] for review in self.domain.reviews])

    @cached_property
    def classes(self) -> np.ndarray:
        """Give each label's place in `SENTIMENTS`, and -1 where there is no label."""
        places = {name: place for place, name in enumerate(SENTIMENTS)}
        names, reviews = self.domain.wordings, self.domain.reviews
        return np.array([[places.get(review.sentiment.get(name), -1) for name in names] for review in reviews])

    @property
    def is_real(self) -> np.ndarray:
        return np.ones(len(self.domain.wordings), bool)

    def loss(self, by_passage: torch.Tensor, length_penalty: torch.Tensor | float) -> torch.Tensor:
        """Give the cross-entropy of the first reviews' labels, given their passages' log-odds."""
        counts = self.reviews.passage_counts
        counts = counts[counts.cumsum() <= len(by_passage)]
        log_odds = group_maxima(by_passage, counts) - length_penalty * torch.tensor(review_lengths(counts))[:, None]
        labels = torch.tensor(self.labels[: len(counts)]).float()
        return binary_cross_entropy_with_logits(log_odds, labels, reduction="sum")

    def episodes(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Split the reviews into examples and others: 8 for each aspect, twice, and then many at random.

        A written domain is too small for those, and is cut in half.
        """
        everything = np.arange(len(self.reviews))
        if not self.is_public:
            return [(everything[::2], everything[1::2])]
        rows = {id(review): row for row, review in enumerate(self.domain.reviews)}
        suite = Suite(self.domain.name, self.domain.aspects, self.domain.reviews, [])
        drawn = [[rows[id(review)] for review in suite.draw(8, seed)[0]] for seed in range(2)]
        return [(np.array(shown), np.setdiff1d(everything, shown)) for shown in (*drawn, range(_MANY_EXAMPLES))]


def unseen_domains(encoder: Encoder, public: Path, folders: list[Path]) -> list[Unseen]:
    def encoded(domain: Domain, is_public: bool) -> Unseen:
        reviews = random.Random(0).sample(domain.reviews, min(_REVIEWS, len(domain.reviews)))
        states = EncodedReviews.of(encoder, [passages(review.text) for review in reviews])
        return Unseen(replace(domain, reviews=reviews), states, is_public)

    written = [domain for folder in folders for domain in written_domains(folder) if domain.name in LEFT_OUT]
    sets = [public_domain(public / name) for name in sorted(LEFT_OUT) if (public / name).is_dir()]
    return [*(encoded(domain, True) for domain in sets), *(encoded(domain, False) for domain in written)]


def calibration(unseen: list[Unseen], heads: list[Head]) -> Calibration:
    """Fit the log-odds to both cosines. The heads give the sentence's cosine as it is."""
    inputs = [part.reviews.features(head) for part, head in zip(unseen, heads)]
    sentence = [torch.tensor(rows @ head.weights) for rows, head in zip(inputs, heads)]
    word = [torch.tensor(rows[:, len(head.centre) : -1]) for rows, head in zip(inputs, heads)]

    def loss(weights: torch.Tensor) -> torch.Tensor:
        of_sentence, of_word, bias, penalty = _WIDE * weights
        by_passage = (of_sentence * first + of_word * second + bias for first, second in zip(sentence, word))
        return sum(_share(part) * part.loss(odds, penalty.clamp(0)) for part, odds in zip(unseen, by_passage))

    *weights, penalty = _rounded(_WIDE * most_probable(loss, (4,))[0])
    return Calibration(*weights, length_penalty=max(0.0, penalty))  # or idle sentences would bring labels


def teaching(unseen: list[Unseen], heads: list[Head], kept: Path) -> Teaching:
    """Fit the teachers' correction. Their cosines are slow to get, and are kept for the next encoder."""
    english, terms = [file.stem for file in WRITTEN.glob("*.txt")], []
    teachers = [Encoder(ModelReference.resolve(name), Compute.choose()) for name in TEACHERS]
    for part, head in zip(unseen, heads):
        if part.is_public or part.domain.name in english:
            reviews = EncodedReviews(part.reviews.reviews[:_TAUGHT_REVIEWS])
            file = kept / f"{part.domain.name}.npy"
            if not file.exists():
                texts = [passage.text for passage in reviews.passages]
                np.save(file, teacher_cosines(teachers, part.domain.aspects, texts, report_nothing))
            own = reviews.features(head) @ head.weights
            terms.append((part, torch.tensor(np.load(file)), torch.tensor(own), float(head.length_penalty[0])))

    def loss(weights: torch.Tensor) -> torch.Tensor:
        of_teachers, of_own, bias = _WIDE * weights
        return sum(
            part.loss(own + of_teachers * cosines + of_own * own + bias, penalty)
            for part, cosines, own, penalty in terms
        )

    return Teaching(*_rounded(_WIDE * most_probable(loss, (3,))[0]))


def sentiment_weights(start: OpinionEncoder, unseen: list[Unseen], heads: list[Head]) -> np.ndarray:
    """Fit a review's sentiment to what its passages read as: (REVIEW_FEATURES, sentiments)."""
    terms = []
    for part, head in zip(unseen, heads):
        inputs = [sentiment_inputs(head, start.sentiment, review, part.is_real)[0] for review in part.reviews.reviews]
        known = part.classes >= 0
        terms.append((_share(part), torch.tensor(np.array(inputs)[known]), torch.tensor(part.classes[known])))

    def loss(weights: torch.Tensor) -> torch.Tensor:
        return sum(
            share * cross_entropy(2 * inputs @ weights, right, reduction="sum") for share, inputs, right in terms
        )

    return 2 * most_probable(loss, (REVIEW_FEATURES, len(SENTIMENTS)))[0]


def best_spreads(spreads: Spreads, names: list[str], loss: Callable[[Spreads], float]) -> Spreads:
    """Search these spreads for the lowest loss."""

    def at(logs: np.ndarray) -> Spreads:
        return replace(spreads, **dict(zip(names, _rounded(np.exp(logs)))))

    first = np.log([getattr(spreads, name) for name in names])
    options = {"maxfev": 4 * len(names) + 2, "initial_simplex": [first, *(first - 0.7 * np.eye(len(names)))]}
    return at(minimize(lambda logs: loss(at(logs)), first, method="Nelder-Mead", options=options).x)


def aspect_loss(start: OpinionEncoder, encoder: Encoder, part: Unseen, head: Head) -> float:
    """Fit on each episode's examples, and give the cross-entropy of the other reviews' labels."""
    fitting, total = Fitting(start, encoder, part.domain.aspects, part.reviews, report_nothing), 0.0
    for shown, hidden in part.episodes():
        learnt = fitting.learn_aspects(head, part.reviews.take(shown), part.labels[shown], part.is_real)
        chances = part.reviews.chances(learnt)[hidden]
        total -= np.log(np.where(part.labels[hidden], chances, 1 - chances) + 1e-6).mean()
    return total


def sentiment_loss(start: OpinionEncoder, part: Unseen, head: Head, inputs: np.ndarray, states: np.ndarray) -> float:
    """The same for sentiment. `inputs` and `states` are every review's `sentiment_inputs`."""
    total = 0.0
    for shown, hidden in part.episodes():
        examples = (part.reviews.take(shown), part.classes[shown], part.is_real)
        learnt = learnt_sentiment(head, start.sentiment, start.card.spreads, *examples)
        log_odds = inputs @ learnt.weights + states @ learnt.readers[:, -len(SENTIMENTS) :] + learnt.biases
        classes = part.classes[hidden]
        total -= np.take_along_axis(log_softmax(log_odds[hidden], -1), classes[..., None], 2)[classes >= 0].mean()
    return total


def learn(start: OpinionEncoder, encoder: Encoder, unseen: list[Unseen], kept: Path) -> OpinionEncoder:
    def with_card(**changes: object) -> OpinionEncoder:
        return replace(start, card=replace(start.card, **changes))

    def heads() -> list[Head]:
        return [described_head(start, encoder, part.domain.aspects) for part in unseen]

    start = with_card(calibration=calibration(unseen, heads()))
    start = with_card(teaching=teaching(unseen, heads(), kept))
    described = list(zip(unseen, heads()))
    start = with_card(
        spreads=best_spreads(
            start.card.spreads,
            ["sentence", "word", "bias", "shared"],
            lambda spreads: sum(aspect_loss(with_card(spreads=spreads), encoder, *pair) for pair in described),
        )
    )
    if not start.sentiment:
        return start
    start.arrays["sentiment/weights"] = sentiment_weights(start, unseen, heads())
    cases = []
    for part, head in described:
        by_review = [sentiment_inputs(head, start.sentiment, review, part.is_real) for review in part.reviews.reviews]
        cases.append((part, head, *map(np.array, zip(*by_review))))
    return with_card(
        spreads=best_spreads(
            start.card.spreads,
            ["sentiment_word", "sentiment_bias"],
            lambda spreads: sum(sentiment_loss(with_card(spreads=spreads), *case) for case in cases),
        )
    )


def _share(part: Unseen) -> float:
    """Weigh the reviews so that the public sets, which are larger, count as much as the written ones."""
    return 0.4 if part.is_public else 1


def _rounded(values: np.ndarray) -> list[float]:
    return [round(float(value), 3) for value in values]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", choices=[*RECIPES, "plain"])
    parser.add_argument("public", type=Path, help="as for train_encoder")
    parser.add_argument("--trained", type=Path, required=True, help="holds each --out of train_encoder, by its name")
    parser.add_argument("--out", type=Path, default=packaged.FOLDER, help="gets the package, by its name")
    options = parser.parse_args(arguments)
    recipe = RECIPES.get(options.encoder, RECIPES["english"])
    model, start = ModelReference.resolve(recipe.base), OpinionEncoder(_UNLEARNT, {})
    if options.encoder in RECIPES:
        checksum = StoragePath.at(model.fetch() / packaged.BASE_WEIGHTS_FILE).checksum()
        arrays = safetensors.numpy.load_file(options.trained / options.encoder / TRAINED_FILE)
        arrays["sentiment/weights"] = np.zeros((REVIEW_FEATURES, len(SENTIMENTS)), np.float32)
        arrays["sentiment/biases"] = np.zeros((1, len(SENTIMENTS)), np.float32)
        base = Base(model.version, checksum, LANGUAGES[options.encoder].split())
        start = OpinionEncoder(replace(_UNLEARNT, base=base), arrays)
    encoder = Encoder(model, Compute.choose(), adapter=start.adapter)
    (options.trained / "teachers").mkdir(parents=True, exist_ok=True)
    unseen = unseen_domains(encoder, options.public, list(recipe.written_shares))
    learnt, out = learn(start, encoder, unseen, options.trained / "teachers"), options.out / options.encoder
    packaged.CARD_FORMAT.write(learnt.card, StoragePath.at(out / packaged.CARD_FILE))
    if learnt.arrays:
        safetensors.numpy.save_file(learnt.arrays, out / packaged.WEIGHTS_FILE)
    print(learnt.card.calibration, learnt.card.teaching, learnt.card.spreads, sep="\n")


if __name__ == "__main__":
    main()
