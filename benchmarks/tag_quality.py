"""The default tagger's macro-F1: by shots, with each part turned off, and on rows padded to several sentences.

It draws examples and scores as `sortal experiment` does, but encodes each text once for all fits.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import replace
from statistics import mean

import numpy as np

from sortal.aspects.decisions import decide
from sortal.aspects.definitions import Example
from sortal.aspects.encoder import Encoder
from sortal.aspects.fitting import Fit
from sortal.aspects.protocol import draw
from sortal.aspects.saved import Fitted
from sortal.aspects.settings import Settings
from sortal.aspects.student import Student
from sortal.aspects.teaching import TEACHERS, Lesson, Tuning
from sortal.compute import Compute
from sortal.jobs.console import print_table
from sortal.jobs.experiment import Suite, find_suites
from sortal.models import ModelRef

ABLATIONS = {
    "no best word": Tuning(word_share=0),
    "no corpus baseline": Tuning(baseline_share=0),
    "no smoothing": Tuning(smoothing=0),
    "no corrections": Tuning(correction=0),
}


class Remembering(Encoder):
    def __init__(self, name: str) -> None:
        super().__init__(ModelRef.resolve(name), Compute.choose())
        self.seen: dict[str, np.ndarray] = {}

    def vectors(self, sentences):
        if new := sorted(set(sentences) - self.seen.keys()):
            self.seen.update(zip(new, super().vectors(new)))
        return np.array([self.seen[sentence] for sentence in sentences])


def padded(suite: Suite, extra: int) -> Suite:
    """Each test row among `extra` rows that have only the catch-all."""
    rng, catch_all = random.Random(0), tuple(aspect.name for aspect in suite.aspects if aspect.catch_all)
    fillers = [example.text for example in suite.test if example.labels == catch_all]
    if len(fillers) < extra:
        raise SystemExit(f"{suite.name} has too few catch-all rows to pad with")
    rows = []
    for example in suite.test:
        texts = [example.text, *rng.sample(fillers, extra)]
        rows.append(Example("\n".join(rng.sample(texts, len(texts))), example.labels))
    return replace(suite, test=rows)


def measure(suite: Suite, shots: int, seed: int, encoders: list[Remembering], args: argparse.Namespace) -> dict:
    examples, _ = draw(suite.pool, suite.names, shots, seed)
    fit = Fit(suite.aspects, examples, Settings(seed=seed), ModelRef.resolve(Settings().model_name))
    sample = fit.passages_of(suite.sample())
    if args.on_pool:
        suite = replace(suite, test=[example for example in suite.pool if example not in examples][:800])

    def score(lesson: Lesson, tuning: Tuning, tests: list[Suite]) -> list[float]:
        weights, _ = lesson.learn(range(len(examples)), tuning)
        fitted = Fitted(suite.aspects, fit.settings, fit.model, fit.languages(), weights, {})
        student = Student(encoders[0], weights, suite.aspects)
        return [one.macro_f1(decide([row.text for row in one.test], fitted, student).to_pylist()) for one in tests]

    lesson = Lesson(suite.aspects, examples, sample, encoders)
    tests = {"default": suite} | {f"padded with {extra}": padded(suite, extra) for extra in args.pad if not seed}
    found = dict(zip(tests, score(lesson, Tuning(), list(tests.values()))))
    if args.ablate and not seed:
        found |= {name: score(lesson, tuning, [suite])[0] for name, tuning in ABLATIONS.items()}
        [found["no teachers"]] = score(Lesson(suite.aspects, examples, sample, encoders[:1]), Tuning(), [suite])
    return found


def main(encoders: list[Remembering], argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--shots", nargs="+", default=["0:1"], metavar="SHOTS:SEEDS")
    parser.add_argument("--pad", nargs="*", type=int, default=[])
    parser.add_argument("--ablate", action="store_true")
    parser.add_argument("--on-pool", action="store_true", help="score on the pool, to choose settings")
    args = parser.parse_args(argv)
    suites, scores = find_suites(args.suites), defaultdict(lambda: defaultdict(list))
    for shots, seeds in (map(int, pair.split(":")) for pair in args.shots):
        for suite in suites:
            for seed in range(seeds):
                for variant, score in measure(suite, shots, seed, encoders, args).items():
                    scores[shots, variant][suite.name].append(score)
    rows = [[*key, *map(mean, own.values()), mean(map(mean, own.values()))] for key, own in scores.items()]
    print_table(["shots", "variant", *(suite.name for suite in suites), "mean"], rows)


def load_encoders() -> list[Remembering]:
    return [Remembering(name) for name in (Settings().model_name, *TEACHERS)]


if __name__ == "__main__":
    main(load_encoders())
