"""The default tagger's quality, by suite and by number of examples.

It draws examples and scores as `sortal experiment` does, but reads each suite's sample once for all of its fits.
"""

import argparse
import functools
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean

import numpy as np

from sortal.aspects.default.encoded import EncodedReviews
from sortal.aspects.default.fitting import Fitting
from sortal.aspects.default.method import DefaultMethod, sample_reviews
from sortal.aspects.default.packaged import FOLDER, OpinionEncoder, packaged_name
from sortal.aspects.default.scorer import OpinionScorer
from sortal.aspects.definitions import Aspect, Example
from sortal.aspects.method import FitRequest, report_nothing
from sortal.aspects.settings import EFFORTS, Settings
from sortal.aspects.state import FitFacts
from sortal.aspects.suites import Suite, find_suites
from sortal.jobs.console import print_table
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference

METHOD = DefaultMethod()
MEASURES = {
    "macro_f1": "macro-F1",
    "macro_f1_without_catch_all": "macro-F1 without the catch-all",
    "sentiment_accuracy": "sentiment accuracy",
    "joint_macro_f1": "joint macro-F1",
}
_BINS = 10


class Remembering(Encoder):
    """An encoder that embeds each sentence once."""

    def __init__(self, model: ModelReference) -> None:
        super().__init__(model, Compute.choose())
        self.seen: dict[str, np.ndarray] = {}

    def vectors(self, sentences):
        if new := sorted(set(sentences) - self.seen.keys()):
            self.seen.update(zip(new, super().vectors(new)))
        return np.array([self.seen[sentence] for sentence in sentences])


remembering = functools.cache(Remembering)


class Fitter:
    """Fits default taggers on one sample of reviews."""

    def __init__(self, sample: Sequence[str], settings: Settings = Settings()) -> None:
        choice = METHOD.choose_model(settings, [sample])
        self.request = FitRequest([], [], settings, ModelReference.resolve(choice.name, choice.revision))
        self.start = OpinionEncoder.read(FOLDER / packaged_name(self.request.model))
        self.encoder = Encoder(self.request.model, Compute.choose(), adapter=self.start.adapter)
        self.sample = EncodedReviews.of(self.encoder, sample_reviews(sample, METHOD.languages(self.request), 0))
        self.teachers = list(map(remembering, METHOD.teachers(self.request, len(self.sample.passages))))

    def fit(self, aspects: list[Aspect], examples: Sequence[Example] = ()) -> OpinionScorer:
        fitted = Fitting(self.start, self.encoder, aspects, self.sample, report_nothing).fit(examples, self.teachers)
        state = METHOD.state(replace(self.request, aspects=aspects), fitted.weights.stored(), FitFacts(0, 0, {}))
        return OpinionScorer(state, self.encoder)


def measures(suite: Suite, rows: list[dict]) -> dict[str, float]:
    """Score the test reviews' tags, in every way that they and the suite allow."""
    metrics = suite.metrics(rows)
    found = {title: getattr(metrics, name) for name, title in MEASURES.items() if getattr(metrics, name) is not None}
    real = [aspect.name for aspect in suite.aspects if not aspect.catch_all]
    found["mean recall"] = mean(metrics.aspects[name].recall for name in real if name in metrics.aspects)
    scored = [(row["scores"], example) for row, example in zip(rows, suite.test) if row.get("scores")]
    if scored:
        scores, truths = np.array([(of[name], name in example.labels) for of, example in scored for name in real]).T
        gaps = np.bincount(np.minimum(scores * _BINS, _BINS - 1).astype(int), scores - truths)
        found["calibration error"] = 100 * np.abs(gaps).sum() / len(scores)
    return found


def print_measures(results: dict[tuple[str, str], list[dict[str, float]]]) -> None:
    """Print a table for each measure. `results` has each trial's measures, by the row's title and the suite."""
    titles, suites = (list(dict.fromkeys(part)) for part in zip(*results))
    for measure in dict.fromkeys(name for trials in results.values() for name in trials[0]):
        rows = []
        for title in titles:
            trials = [results.get((title, suite), [{}]) for suite in suites]
            if all(measure in of_suite[0] for of_suite in trials):
                means = [float(mean(trial[measure] for trial in of_suite)) for of_suite in trials]
                rows.append([title, *means, mean(means)])
        print_table([measure, *suites, "mean"], rows)
        print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--shots", nargs="+", default=["0:1"], metavar="SHOTS:SEEDS", help="`all` is the whole pool")
    parser.add_argument("--effort", choices=EFFORTS, default="auto")
    parser.add_argument("--model", default="")
    parser.add_argument("--on-pool", action="store_true", help="test on a third of the pool, to choose settings")
    options, results = parser.parse_args(), {}
    for suite in find_suites(options.suites):
        if options.on_pool:
            suite = replace(suite, pool=[*suite.pool[1::3], *suite.pool[2::3]], test=suite.pool[::3])
        fitter = Fitter(suite.sample(), Settings(model=options.model, effort=options.effort))
        for shots, seeds in (pair.split(":") for pair in options.shots):
            for seed in range(int(seeds)):
                scorer = fitter.fit(suite.aspects, suite.pool if shots == "all" else suite.draw(int(shots), seed)[0])
                rows = scorer.tag([example.text for example in suite.test]).to_pylist()
                results.setdefault((f"{shots} shots", suite.name), []).append(measures(suite, rows))
    print_measures(results)


if __name__ == "__main__":
    main()
