"""How many of a suite's aspects `discover` finds: with no aspects given, or with each one taken out in turn.

A theme covers an aspect if it has five sentences, and at least half of the 20 most typical carry the label. A sentence
carries its review's labels, so one theme may cover several aspects; "one to one" lets it count for only one.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from sortal.aspects.definitions import Example
from sortal.aspects.suites import Suite, find_suites
from sortal.discovery.theme_sample import SampledReview, ThemeSample
from sortal.discovery.themes import Theme, ThemeFinder
from sortal.jobs.console import print_table
from sortal.language.cleaning import clean
from sortal.language.decoration import undecorated
from sortal.language.passages import passages

from .tag import Fitter


def covers(name: str, themes: Sequence[Theme], rows: Sequence[Example]) -> list[bool]:
    """Tell for each theme whether it covers the aspect."""
    labelled = {one for row in rows if name in row.labels for one in passages(clean(row.text))}
    typical = [theme.passages[:20] for theme in themes]
    return [len(own) >= 5 and 2 * len(labelled.intersection(own)) >= len(own) for own in typical]


def first_list(suite: Suite, rows: Sequence[Example], finder: ThemeFinder) -> dict:
    """Find themes with no aspects given."""
    themes, names = finder.find(), [aspect.name for aspect in suite.aspects if not aspect.catch_all]
    print(f"{suite.name}: {', '.join(theme.name for theme in themes)}\n", flush=True)
    is_covered = np.array([covers(name, themes, rows) for name in names], bool)  # (aspects, themes)
    return {
        "themes": len(themes),
        "covered": int(is_covered.any(1).sum()),
        "one to one": int(is_covered[linear_sum_assignment(is_covered, maximize=True)].sum()),
        "aspects": len(names),
        "missed": ", ".join(name for name, by_theme in zip(names, is_covered) if not by_theme.any()),
    }


def each_taken_out(suite: Suite, rows: Sequence[Example], finder: ThemeFinder, fitter: Fitter) -> dict:
    """Tag without each aspect in turn, and look for it among the first five themes."""
    names, missed = [aspect.name for aspect in suite.aspects if not aspect.catch_all], []
    for name in names:
        aspects = [aspect for aspect in suite.aspects if aspect.name != name]
        evidence = fitter.fit(aspects).tag([row.text for row in rows])["evidence"].to_pylist()
        caught = {undecorated(sentence) for pairs in evidence for label, sentence in pairs or () if label in names}
        if not any(covers(name, finder.find(aspects, caught)[:5], rows)):
            missed.append(name)
    return {"found": len(names) - len(missed), "aspects": len(names), "missed": ", ".join(missed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--first-list", action="store_true", help="give no aspects, as `discover --reviews` does")
    parser.add_argument("--on-pool", action="store_true", help="use the pool, to choose settings")
    options, table = parser.parse_args(), []
    for suite in find_suites(options.suites):
        rows = (suite.pool if options.on_pool else suite.test)[:1500]
        fitter = Fitter([row.text for row in rows])
        finder = ThemeFinder(ThemeSample([SampledReview(row.text) for row in rows]), fitter.start, fitter.encoder)
        measured = (
            first_list(suite, rows, finder) if options.first_list else each_taken_out(suite, rows, finder, fitter)
        )
        table.append({"suite": suite.name, **measured})
    print_table(list(table[0]), [list(row.values()) for row in table])


if __name__ == "__main__":
    main()
