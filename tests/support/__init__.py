"""What several test files share."""

import csv
import json
import socket
import time
from pathlib import Path

from sortal.jobs.bulk.parts import batches_in
from sortal.jobs.runs.record import published_run
from sortal.storage import StoragePath

ROOT = Path(__file__).parent.parent.parent
EXAMPLES = ROOT / "examples"
ASPECTS, LABELLED, REVIEWS, SETS = (
    EXAMPLES / name for name in ("aspects.yaml", "labelled.csv", "reviews.csv", "sets.csv")
)
STORED = ROOT / "tests" / "stored"
MASKED_MODEL = "distilbert/distilroberta-base"
LANGUAGE_MODEL = "distilbert/distilgpt2"
SMALL_GENERATOR = "google-t5/t5-small"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)
    return found


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def parse_jsonl(text):
    return [json.loads(line) for line in text.splitlines()]


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def example_sets():
    sets = {}
    for row in read_csv(SETS):
        sets.setdefault(row["category"], []).append({"title": row["title"], "text": row["text"]})
    return sets


def run_of(out):
    """Read `run.json` as a user's program would."""
    return json.loads((out / "run.json").read_text())


def rows_of(out, part="results"):
    folder = StoragePath.at(out)
    return [row for batch in batches_in(published_run(folder).folder_of(part, folder)) for row in batch.to_pylist()]


def assert_close(found, wanted, tolerance=2e-3, place="the rows"):
    """Compare nested rows: numbers within the tolerance, and all else exactly."""
    if isinstance(wanted, dict):
        assert list(found) == list(wanted), place
        for key in wanted:
            assert_close(found[key], wanted[key], tolerance, f"{place}, {key}")
    elif isinstance(wanted, list):
        assert len(found) == len(wanted), f"{place}: {found} is not {wanted}"
        for index, pair in enumerate(zip(found, wanted)):
            assert_close(*pair, tolerance, f"{place}, {index}")
    else:
        is_near = isinstance(wanted, float) and abs(found - wanted) <= tolerance
        assert is_near or found == wanted, f"{place}: {found!r} is not {wanted!r}"
