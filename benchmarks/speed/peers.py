"""Every path beside its peers, in one run. Models are loaded before timing, except for fits and whole commands."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import harmonic_mean

from sortal.aspects.suites import find_suites
from sortal.jobs.console import print_table

from ..data import distinct_sentences
from .timing import Contest


def spread(rates: list[float]) -> str:
    low, mean, high = (f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (min(rates), harmonic_mean(rates), max(rates)))
    return f"{mean} ({low} to {high})" if rates[1:] else mean


def contests(args: argparse.Namespace, scratch: Path) -> Iterator[Contest]:
    scale = 8 if args.device == "cuda" else 1  # of batches and rounds
    if args.sets:
        from . import suggest

        yield from suggest.contests(*args.sets, args.device, scale, scratch)
    if args.reviews:
        from . import tag

        [suite], sentences = find_suites(args.reviews[:1]), distinct_sentences(find_suites(args.reviews[1:]))
        yield from tag.contests(suite, sentences, args.device, scale, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs=2, metavar=("SETS", "CORPUS"), help="time naming; SETS lists titles")
    parser.add_argument("--reviews", nargs=2, metavar=("SUITE", "SUITES"), help="fit on the one, and tag the others")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for path, name, own, peer in contests(args, Path(scratch)):
            rows.append([path, name, spread(own), spread(peer), f"{harmonic_mean(own) / harmonic_mean(peer):.2f}"])
            print(rows[-1], file=sys.stderr)
    print_table(["path", "peer", "rows a second", "the peer's", "times as fast"], rows)


if __name__ == "__main__":
    main()
