"""Every command and both classes, on small and large inputs, and how fast one core prepares rows for a model."""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from sortal import Suggester, Tagger
from sortal.aspects.suites import find_suites
from sortal.jobs.console import print_table
from sortal.models.batching import Batcher
from sortal.models.loading import padded

from ..data import distinct_sentences, read_corpus, read_sets, write_jsonl
from ..stock import seconds
from .timing import python

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
Timed = tuple[str, int, float]  # what, rows, seconds


def long_reviews(sentences: list[str], count: int) -> list[str]:
    """Of 15 sentences each. Halves of two sentences make a new one, so that none repeats."""
    rng = random.Random(0)

    def sentence() -> str:
        first, second = (text.split() for text in rng.sample(sentences, 2))
        return " ".join(first[: len(first) // 2] + second[len(second) // 2 :]).capitalize().rstrip(".") + "."

    return [" ".join(sentence() for _ in range(15)) for _ in range(count)]


def commands(folder: Path, reviews: list[str], sets: list, huge: list) -> Iterator[Timed]:
    def out(name: str) -> list[object]:
        return ["--out", folder / name]

    def members(name: str, groups: list) -> Path:
        rows = ({"set": f"set {i}", "category": f"Set {i}", **one} for i, own in enumerate(groups) for one in own)
        return write_jsonl(folder / f"{name}.jsonl", rows)

    run = partial(python, "-m", "sortal")
    aspects, labelled = ["--aspects", EXAMPLES / "aspects.yaml"], EXAMPLES / "labelled.csv"
    long = write_jsonl(folder / "long.jsonl", ({"text": text} for text in reviews))
    yield "--help", 0, run("--help")
    yield "suggest, examples", 5, run("suggest", EXAMPLES / "sets.csv", *out("few-names"))
    yield "suggest, sets of 1,000", len(huge), run("suggest", members("huge", huge), *out("names"))
    yield "suggest, the same again", len(huge), run("suggest", folder / "huge.jsonl", *out("names"))
    yield "evaluate", len(huge), run("evaluate", folder / "names", "--gold", folder / "huge.jsonl")
    yield "train, examples, one step", 5, run("train", EXAMPLES / "sets.csv", "--epochs", 1, *out("trial"))
    yield "train, one pass", len(sets), run("train", members("sets", sets), "--epochs", 1, *out("model"))
    yield "tag, examples", 20, run("tag", EXAMPLES / "reviews.csv", *aspects, *out("few-tags"))
    fit = ["fit", *aspects, "--examples", labelled, "--reviews", long]
    yield "fit, long reviews", len(reviews), run(*fit, *out("fit"))
    yield "tag, long reviews", len(reviews), run("tag", long, "--tagger", folder / "fit", *out("tags"))
    yield "export", len(reviews), run("export", folder / "tags")
    yield "export as CSV", len(reviews), run("export", folder / "tags", "--format", "csv")
    yield "discover, on those tags", len(reviews), run("discover", folder / "tags", *out("themes"))
    yield "ingest, examples", 0, run("ingest", EXAMPLES / "wiki.xml", *out("wiki"))
    yield "discover, examples", 0, run("discover", folder / "wiki", *out("missing"))
    (suite := folder / "suite").mkdir()
    for name, source in (("aspects.yaml", aspects[1]), ("pool.csv", labelled), ("test.csv", labelled)):
        shutil.copyfile(source, suite / name)
    yield "experiment, examples", 2, run("experiment", suite, "--shots", 1, "--seeds", 2, *out("grid"))


def classes(folder: Path, reviews: list[str], sets: list, huge: list) -> Iterator[Timed]:
    first_set = f"from sortal import Suggester; Suggester.load().suggest({json.dumps(sets[0][:5])})"
    first_review = f"from sortal import Tagger; Tagger.load({str(folder / 'fit')!r}).tag([{reviews[0]!r}])"
    yield "Python to the first set's names", 1, python("-c", first_set)
    yield "Python to the first review's tags", 1, python("-c", first_review)
    suggester, tagger = Suggester.load(), Tagger.load(folder / "fit")
    yield "Suggester.suggest, one at a time", 32, seconds(lambda: [suggester.suggest(one) for one in sets[:32]])
    yield "Suggester.suggest_many, sets of 1,000", len(huge), seconds(lambda: suggester.suggest_many(huge))
    yield "Tagger.tag, one long review at a time", 100, seconds(lambda: [tagger.tag([one]) for one in reviews[:100]])
    yield "Tagger.tag, long reviews", 1000, seconds(lambda: tagger.tag(reviews[-1000:]))


def preparation(folder: Path, reviews: list[str], sentences: list[str], sets: list) -> Iterator[Timed]:
    """In seconds of one core. All but the model runs, and its input is padded into tensors as for a GPU."""
    suggester, tagger = Suggester.load(), Tagger.load(folder / "fit")
    generator, student = suggester._generator, tagger._scorer
    beams = generator.search(generator.tokenizer.encode_batch(["Rivers of France"]))
    margins = np.zeros(student.is_real.sum())
    generator.search = lambda batch: beams * len(padded([encoding.ids for encoding in batch], "cpu")[0])
    generator.search.cost = len
    student.encoder._run_in_int8 = lambda _, batch: [margins] * len(padded(batch, "cpu")[0])
    student.encoder.batcher = Batcher(65536)
    tagger.tag(reviews[:1])
    for name, rows in {"sets": sets, "sentences": sentences, "long reviews": reviews}.items():
        began, run = time.process_time(), suggester.suggest_many if rows is sets else tagger.tag
        run(rows)
        yield f"one core, no model: {name}", len(rows), time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs=2, metavar=("SETS", "CORPUS"), required=True)
    parser.add_argument("--reviews", metavar="SUITES", required=True)
    args = parser.parse_args()
    corpus, sentences = read_corpus(args.sets[1]), distinct_sentences(find_suites([args.reviews]))
    entities, sets = list(corpus.values()), read_sets(args.sets[0], corpus)[:320]
    reviews = long_reviews(sentences, 4000)
    huge = [entities[start : start + 1000] for start in range(0, min(50_000, len(entities)), 1000)]

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        timed = list(commands(folder, reviews, sets, huge))
        timed += [*classes(folder, reviews, sets, huge), *preparation(folder, reviews, sentences, sets)]
    print_table(["what", "rows", "seconds", "rows a second"], [[*one, one[1] / one[2]] for one in timed])


if __name__ == "__main__":
    main()
