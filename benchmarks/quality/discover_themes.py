"""How often `discover` proposes an aspect that was taken out of a suite, among its first five themes.

A theme is that aspect if it has five sentences, and at least half of the 20 most typical carry the label.
"""

import argparse

from sortal.aspects.suites import find_suites
from sortal.discovery.themes import TaggedReview, find_themes
from sortal.jobs.console import print_table
from sortal.language.cleaning import clean
from sortal.language.passages import passages

from .tag import Fitter, remembering


def tagged_without(removed, suite, rows, fitter: Fitter):
    """Give the other aspects, and each review with its evidence for them."""
    aspects, texts = [aspect for aspect in suite.aspects if aspect != removed], [row.text for row in rows]
    real = {aspect.name for aspect in aspects if not aspect.catch_all}
    evidence = fitter.fit(aspects).tag(texts)["evidence"].to_pylist()
    caught = [[sentence for name, sentence in pairs or () if name in real] for pairs in evidence]
    return aspects, list(map(TaggedReview, texts, caught))


def place_of(name: str, themes: list, rows: list) -> int | None:
    labelled = {one for row in rows if name in row.labels for one in passages(clean(row.text))}
    typical = [one.passages[:20] for one in themes]
    hits = [len(own) >= 5 and 2 * len(labelled.intersection(own)) >= len(own) for own in typical]
    return hits.index(True) if any(hits) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--on-pool", action="store_true", help="use the pool, to choose settings")
    args, table = parser.parse_args(), []
    for suite in find_suites(args.suites):
        rows, found, missed = (suite.pool if args.on_pool else suite.test)[:1500], [], []
        fitter = Fitter([row.text for row in rows])
        for removed in (aspect for aspect in suite.aspects if not aspect.catch_all):
            aspects, reviews = tagged_without(removed, suite, rows, fitter)
            place = place_of(
                removed.name, find_themes(reviews, aspects, remembering(fitter.request.model), most=5), rows
            )
            (missed if place is None else found).append(removed.name)
        table.append([suite.name, len(found), len(found) + len(missed), ", ".join(missed)])
    print_table(["suite", "found", "aspects", "missed"], table)


if __name__ == "__main__":
    main()
