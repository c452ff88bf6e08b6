"""`sortal place` as a whole command: at two sizes of corpus, and in a week in which 1% of the corpus changes."""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

from sortal import Placer
from sortal.jobs.bulk.parts import rows_in
from sortal.jobs.console import print_table
from sortal.placing.items import Item
from sortal.storage import StoragePath

from ..data import categories_of_size, split_for_placing, with_categories, write_jsonl
from .timing import seconds_and_memory

_NAME = re.compile(r"\b[A-Z](?=\w{4})")


def copied(entities: list[Item], copies: int) -> list[Item]:
    """Repeat entities, each time with other proper names and categories, so that the vocabulary grows too."""

    def respelt(text: str, copy: int) -> str:
        return _NAME.sub(lambda initial: initial[0] + chr(ord("a") + copy), text) if copy else text

    return [
        {
            "id": f"{copy}-{row}",
            "title": respelt(entity["title"], copy),
            "text": respelt(entity["text"], copy),
            "categories": [respelt(name, copy) for name in entity["categories"]],
        }
        for copy in range(copies)
        for row, entity in enumerate(entities)
    ]


def two_weeks(entities: list[Item]) -> tuple[list[Item], list[Item]]:
    """Give a corpus before and after: 0.4% is added, 0.2% removed and 0.2% edited, and 0.2% joins new categories."""
    draw, part = random.Random(0), len(entities) // 500
    entities = draw.sample(entities, len(entities))
    edited = [{**entity, "text": f"{entity['text']} It was edited."} for entity in entities[3 * part : 4 * part]]
    middling = sorted(categories_of_size(entities, 5) - categories_of_size(entities, 10))
    older = categories_of_size(entities, 1) - set(draw.sample(middling, part // 6))
    return with_categories(entities[2 * part :], older), [*entities[: 2 * part], *edited, *entities[4 * part :]]


def placed(title: str, items: Path, corpus: list[Item], out: Path) -> list:
    file = write_jsonl(out.parent / "corpus.jsonl", corpus)
    seconds, memory = seconds_and_memory("sortal", "place", items, "--corpus", file, "--out", out)
    run = json.loads((out / "run.json").read_text())
    counts, steps = run["counts"], run["seconds"]
    computed = f"{counts['computed']:,} of {counts['input']:,}"
    return [title, f"{len(corpus):,}", computed, seconds, steps["fit"], steps["placer"], memory]


def new_categories_offered(out: Path, items: Path, earlier_names: set[str]) -> str:
    """Count the likely suggestions of new categories that placing every item gives, and those that the refresh has."""
    results = rows_in(StoragePath.at(out / json.loads((out / "run.json").read_text())["results"]))
    found = [
        one.name in [other["name"] for other in row["suggestions"]]
        for row, placement in zip(results, Placer.load(out).place(items))
        for one in placement.suggestions
        if one.score >= 0.5 and one.name not in earlier_names
    ]
    return f"{sum(found)} of {len(found)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entities", type=Path)
    parser.add_argument("--copies", type=int, default=10, help="of the corpus, in the larger run; 0 leaves that out")
    options = parser.parse_args()
    test, validation, corpus = split_for_placing(options.entities, 10)
    held_out, (before, after) = with_categories([*test, *validation], ()), two_weeks(corpus)
    with tempfile.TemporaryDirectory() as scratch:
        items, out = write_jsonl(Path(scratch, "items.jsonl"), held_out), Path(scratch, "out")
        rows = [placed("first", items, before, out), placed("1% changed", items, after, out)]
        offered = new_categories_offered(out, items, categories_of_size(before, 1))
        if options.copies:
            write_jsonl(items, copied(held_out, options.copies))
            rows.append(placed("larger", items, copied(corpus, options.copies), Path(scratch, "larger")))
    print_table(["run", "entities", "items computed", "seconds", "of fitting", "of placing", "peak MB"], rows)
    print(f"\nLikely suggestions of new categories that the refresh made: {offered}")


if __name__ == "__main__":
    main()
