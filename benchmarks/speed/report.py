"""The tag report on generated results: its size, its time, the memory of one process, and what it calls out.

python -m benchmarks.speed.report --reviews 3000000 --out runs/large-report
"""

import argparse
import multiprocessing
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa

from sortal.jobs.report.result_files import map_in_this_process
from sortal.jobs.report.tag_summary import summarise_tags
from sortal.jobs.report.tags import tags_report
from sortal.jobs.runs.record import published_run
from sortal.storage import StoragePath

from .generated_tags import aspects_named, draw_opinions, publish, results_table

PART_ROWS = 100_000  # about what `tag` puts in a file of short reviews
PRODUCTS, COUNTRIES, YEARS = 5_000, 30, 5
PLANTED_PRODUCT, PLANTED_FROM = 40, np.datetime64("2025-11-01")


def parts(reviews: int, aspects: int) -> Iterator[pa.Table]:
    """Make reviews of many products, in which one product's complaints about the first aspect rise at the end."""
    rng, popularity = np.random.default_rng(0), 1 / np.arange(1, PRODUCTS + 1)
    for first in range(0, reviews, PART_ROWS):
        rows = min(PART_ROWS, reviews - first)
        times = np.datetime64("2025-12-31T23:59:59") - rng.integers(0, YEARS * 365 * 86_400, rows)
        products = rng.choice(PRODUCTS, rows, p=popularity / popularity.sum())
        rates = np.full((rows, aspects), 0.8 / aspects)
        rates[(products == PLANTED_PRODUCT) & (times >= PLANTED_FROM), 0] += 0.2
        kept = {
            "date": times.astype(str),
            "product": np.char.add("P", products.astype(str)),
            "country": np.char.add("C", rng.integers(0, COUNTRIES, rows).astype(str)),
            "rating": rng.integers(1, 6, rows).astype(str),
        }
        yield results_table(aspects_named(aspects), draw_opinions(rng, rates, 1 / aspects), kept, first)


def generate(options: argparse.Namespace) -> None:
    publish(options.out, aspects_named(options.aspects), parts(options.reviews, options.aspects))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=3_000_000)
    parser.add_argument("--aspects", type=int, default=10)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # so that its memory is not counted
        pool.apply(generate, [options])

    out, began = StoragePath.at(options.out), time.process_time()
    run = published_run(out)
    summary = summarise_tags(run, out, map_in_this_process)
    page = tags_report(run, None, out, SimpleNamespace(map=map_in_this_process), summary).encode()
    (out / "report.html").write(page)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{len(page) / 1e6:.1f} MB, in {time.process_time() - began:.0f} core-seconds and {megabytes:.0f} MB of memory"
    )
    for change in summary.changes.found:
        print(change.headline, change.figures, change.mix)


if __name__ == "__main__":
    main()
