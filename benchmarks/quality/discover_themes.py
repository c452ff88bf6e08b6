"""How often `discover` proposes an aspect that was taken out of a suite, among its first five themes.

A theme is that aspect if it has five sentences, and at least half of the 20 most typical carry the label.
"""

import argparse
from dataclasses import replace

from sortal.aspects.default.method import DefaultMethod, sample_passages
from sortal.aspects.default.student import Student
from sortal.aspects.default.teaching import Lesson
from sortal.aspects.method import FitRequest
from sortal.aspects.settings import Settings
from sortal.aspects.state import FitFacts
from sortal.aspects.suites import find_suites
from sortal.discovery.themes import find_themes
from sortal.jobs.console import print_table
from sortal.language.cleaning import clean
from sortal.language.passages import passages
from sortal.models.references import ModelReference

from .tag import Remembering, load_encoders


def tagged_without(removed, suite, rows, encoders: list[Remembering]):
    """The other aspects, and each review with its evidence for them."""
    aspects, texts = [aspect for aspect in suite.aspects if aspect != removed], [row.text for row in rows]
    model = ModelReference.resolve(DefaultMethod.default_model)
    request = FitRequest(aspects, [], Settings(), model)
    weights, _ = Lesson(aspects, [], sample_passages(request, texts), encoders).learn([])
    state = replace(request.state(weights, FitFacts(0, 0, {})), languages=[])
    real = {aspect.name for aspect in aspects if not aspect.catch_all}
    evidence = Student(state, encoders[0]).tag(texts)["evidence"].to_pylist()
    return aspects, [(text, [one for name, one in own or () if name in real]) for text, own in zip(texts, evidence)]


def place_of(name: str, themes: list, rows: list) -> int | None:
    labelled = {one for row in rows if name in row.labels for one in passages(clean(row.text))}
    typical = [one.passages[:20] for one in themes]
    hits = [len(own) >= 5 and 2 * len(labelled.intersection(own)) >= len(own) for own in typical]
    return hits.index(True) if any(hits) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--on-pool", action="store_true", help="use the pool, to choose settings")
    args, encoders, table = parser.parse_args(), load_encoders(), []
    for suite in find_suites(args.suites):
        rows, found, missed = (suite.pool if args.on_pool else suite.test)[:1500], [], []
        for removed in (aspect for aspect in suite.aspects if not aspect.catch_all):
            aspects, reviews = tagged_without(removed, suite, rows, encoders)
            place = place_of(removed.name, find_themes(reviews, aspects, encoders[0], most=5), rows)
            (missed if place is None else found).append(removed.name)
        table.append([suite.name, len(found), len(found) + len(missed), ", ".join(missed)])
    print_table(["suite", "found", "aspects", "missed"], table)


if __name__ == "__main__":
    main()
