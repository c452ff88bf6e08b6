"""The default tagger's macro-F1: by shots, with each part turned off, and on reviews of several sentences.

It draws examples and scores as `sortal experiment` does, but encodes each text once for all fits.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import replace
from statistics import mean

import numpy as np

from sortal.aspects.default.method import DefaultMethod, sample_passages
from sortal.aspects.default.student import Student
from sortal.aspects.default.teaching import TEACHERS, Lesson, Tuning
from sortal.aspects.definitions import Example
from sortal.aspects.method import FitRequest
from sortal.aspects.settings import Settings
from sortal.aspects.state import FitFacts
from sortal.aspects.suites import Suite, find_suites
from sortal.jobs.console import print_table
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference

ABLATIONS = {
    "no best word": Tuning(word_share=0),
    "no corpus baseline": Tuning(baseline_share=0),
    "no smoothing": Tuning(smoothing=0),
    "no corrections": Tuning(correction=0),
}


class Remembering(Encoder):
    def __init__(self, name: str) -> None:
        super().__init__(ModelReference.resolve(name), Compute.choose())
        self.seen: dict[str, np.ndarray] = {}

    def vectors(self, sentences):
        if new := sorted(set(sentences) - self.seen.keys()):
            self.seen.update(zip(new, super().vectors(new)))
        return np.array([self.seen[sentence] for sentence in sentences])


def lengthened(suite: Suite, extra: int, padding: bool) -> Suite:
    """Each test row among `extra` others. Padding has only the catch-all; otherwise any row joins, with its labels."""
    rng, catch_all = random.Random(0), {aspect.name for aspect in suite.aspects if aspect.catch_all}
    others = [example for example in suite.test if not padding or set(example.labels) <= catch_all]
    if len(others) < extra:
        raise SystemExit(f"{suite.name} has too few catch-all rows to pad with")
    rows = []
    for example in suite.test:
        parts = rng.sample([example, *rng.sample(others, extra)], extra + 1)
        labels = {label for part in parts for label in part.labels} - catch_all
        rows.append(Example("\n".join(part.text for part in parts), tuple(sorted(labels or catch_all))))
    return replace(suite, pool=[], test=rows)


def measure(suite: Suite, shots: int, seed: int, encoders: list[Remembering], args: argparse.Namespace) -> dict:
    examples, _ = suite.draw(shots, seed)
    request = FitRequest(
        suite.aspects, examples, Settings(seed=seed), ModelReference.resolve(DefaultMethod.default_model)
    )
    sample = sample_passages(request, suite.sample())
    if args.on_pool:
        suite = replace(suite, test=[example for example in suite.pool if example not in examples][:800])

    def score(lesson: Lesson, tuning: Tuning = Tuning(), test: Suite = suite) -> float:
        weights, _ = lesson.learn(range(len(examples)), tuning)
        student = Student(request.state(weights, FitFacts(0, 0, {})), encoders[0])
        return test.metrics(student.tag([row.text for row in test.test]).to_pylist()).macro_f1

    lesson = Lesson(suite.aspects, examples, sample, encoders)
    found = {"default": score(lesson)}
    for name, extras in {"padded": args.pad, "joined": args.join}.items():
        for extra in extras if not seed else ():
            long = lengthened(suite, extra, name == "padded")  # fitted on such reviews, as a user's tagger would be
            own = Lesson(suite.aspects, examples, sample_passages(request, long.sample()), encoders)
            found[f"{name} with {extra}"] = score(own, test=long)
    if args.ablate and not seed:
        found |= {name: score(lesson, tuning) for name, tuning in ABLATIONS.items()}
        found["no teachers"] = score(Lesson(suite.aspects, examples, sample, encoders[:1]))
    return found


def main(encoders: list[Remembering], argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--shots", nargs="+", default=["0:1"], metavar="SHOTS:SEEDS")
    parser.add_argument("--pad", nargs="*", type=int, default=[])
    parser.add_argument("--join", nargs="*", type=int, default=[])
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
    return [Remembering(name) for name in (DefaultMethod.default_model, *TEACHERS)]


if __name__ == "__main__":
    main(load_encoders())
