"""How well `place` files held-out items beside its peers, how fast, and how well it finds planted strays.

Categories with three members or more in the corpus count, and so do the items that have one.
"""

import argparse
import random
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from sortal import Placer
from sortal.jobs.console import print_table
from sortal.models.loading import use_threads
from sortal.placing.items import Item
from sortal.placing.metrics import placement_metrics
from sortal.taxonomy.paths import path_prefixes

from ..data import categories_of_size, split_for_placing, with_categories
from .place_peers import DenseOmikuji, LinearSvm, Omikuji

PEERS = {"Omikuji": Omikuji, "Omikuji-dense": DenseOmikuji, "SVM": LinearSvm}
_PLANTED, _JUDGED, _ROUNDS = 0.02, 15_000, 3


def compare(corpus: list[Item], held_out: list[Item], peers: list[str]) -> None:
    """Time each on one thread, in turns. The items show no categories."""
    golds, items = [item["categories"] for item in held_out], with_categories(held_out, ())
    makers, models, fitting = {"Sortal": Placer.fit} | {name: PEERS[name] for name in peers}, {}, {}
    for name, make in makers.items():
        began = time.process_time()
        models[name] = make(corpus)
        fitting[name] = time.process_time() - began
    answers, rates = {}, defaultdict(list)
    for name, model in [*models.items()] * (1 + _ROUNDS):
        began = time.process_time()
        answers[name] = model.place(items)
        rates[name].append(len(items) / (time.process_time() - began))
    offered = {name: [[{"name": one, "score": 0} for one in names] for names in answers[name]] for name in peers}
    offered["Sortal"] = [list(map(vars, placement.suggestions)) for placement in answers["Sortal"]]
    rows = []
    for name in models:
        found = placement_metrics(golds, offered[name], implied_by=lambda _: ())
        sure = [found.get("sure_precision", ""), found["items_with_a_sure_one"] or ""]
        rows.append(
            [name, found["precision@1"], found["precision@3"], *sure, fitting[name], round(median(rates[name][1:]))]
        )
    print_table(
        [f"{len(items):,} items", "at 1", "at 3", "sure and right", "with a sure one", "fit, s", "items/s"], rows
    )


def place_by_paths(corpus: list[Item], held_out: list[Item], counted: set[str]) -> None:
    """Take each entity's categories as one path. The steps of the offered paths count, from the top down."""
    placer = Placer.fit([{**entity, "categories": [" > ".join(entity["categories"])]} for entity in corpus])
    offered = []
    for placement in placer.place(with_categories(held_out, ())):
        steps = (prefix.rpartition(" > ")[2] for one in placement.suggestions for prefix in path_prefixes(one.name))
        offered.append([{"name": step, "score": 0} for step in dict.fromkeys(steps) if step in counted])
    found = placement_metrics([item["categories"] for item in held_out], offered, implied_by=lambda _: ())
    print(f"Sortal, given paths: {found['precision@1']:.1f} at 1, {found['precision@3']:.1f} at 3")


def find_strays(corpus: list[Item], kind: str) -> list:
    """Plant strays, and give the percentages of them and of the real memberships that are flagged."""
    draw, members = random.Random(0), defaultdict(list)
    memberships = [(row, name) for row, entity in enumerate(corpus) for name in entity["categories"]]
    for row, name in memberships:
        members[name].append(row)
    names, planted = sorted(members), set()
    while len(planted) < _PLANTED * len(memberships):
        row, name = draw.choice(memberships)
        if kind == "a neighbour's":  # of an entity that shares a category with this one
            name = draw.choice(corpus[draw.choice(members[name])]["categories"])
        else:
            name = draw.choice(names) if kind == "any category" else draw.choice(memberships)[1]
        if name not in corpus[row]["categories"]:
            planted.add((row, name))
    spoilt = [{**entity, "categories": [*entity["categories"]]} for entity in corpus]
    for row, name in sorted(planted):
        spoilt[row]["categories"].append(name)
    rows = draw.sample(range(len(corpus)), min(len(corpus), _JUDGED))
    was_flagged = defaultdict(list)
    for row, placement in zip(rows, Placer.fit(spoilt).place([spoilt[row] for row in rows])):
        flagged = {doubt.name for doubt in placement.doubtful}
        for name in spoilt[row]["categories"]:
            was_flagged[(row, name) in planted].append(name in flagged)
    return [kind, 100 * fmean(was_flagged[True]), f"{100 * fmean(was_flagged[False]):.2f}"]


def main() -> None:
    kinds = ["any category", "any membership's", "a neighbour's"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entities", type=Path)
    parser.add_argument("--modulus", type=int, default=40, help="one entity in this many is held out")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["Omikuji", "Omikuji-dense"])
    parser.add_argument("--paths", action="store_true", help="also read each list of categories as a path")
    parser.add_argument("--strays", action="store_true", help="plant strays instead")
    parser.add_argument("--on-validation", action="store_true", help="to choose settings")
    options = parser.parse_args()
    use_threads(1)
    test, validation, corpus = split_for_placing(options.entities, options.modulus)
    if not options.on_validation and options.modulus < 40:  # a catalogue is too small to spare its validation part
        corpus += validation
    counted = categories_of_size(corpus, 3)
    held_out = with_categories(validation if options.on_validation else test, counted)
    held_out = [item for item in held_out if item["categories"]]
    if options.strays:
        rows = [find_strays(with_categories(corpus, counted), kind) for kind in kinds]
        print_table(["strays from", "flagged", "real ones flagged"], rows)
        return
    compare(with_categories(corpus, counted), held_out, options.peers)
    if options.paths:
        place_by_paths(corpus, held_out, counted)


if __name__ == "__main__":
    main()
