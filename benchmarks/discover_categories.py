"""How many held-out categories `sortal discover` finds again, beside K-means on sentence embeddings.

A proposal finds a category if it has its exact name, and at least three, and half, of its members are in it.
"""

import argparse
from collections import defaultdict
from itertools import islice

from sklearn.cluster import KMeans
from timing import column_rows

from sortal import Suggester
from sortal.aspects.encoder import Encoder
from sortal.aspects.settings import MODELS
from sortal.compute import Compute
from sortal.discovery.groups import OPENING
from sortal.discovery.proposals import Named, name_of
from sortal.jobs.bulk.store import published, rows_in
from sortal.jobs.console import print_table
from sortal.models import ModelRef
from sortal.naming.entities import name_key
from sortal.storage import Place


def clustered(corpus: str, count: int) -> list[Named]:
    """Each cluster gets the packaged generator's best name that no entity has as a category."""
    fields = ["title", "text", "categories"]
    entities = [dict(zip(fields, cells)) for cells in column_rows(corpus, fields) if cells[1]]
    encoder = Encoder(ModelRef.resolve(MODELS["default"]), Compute.choose())
    vectors = encoder.vectors([entity["text"][:OPENING] for entity in entities])
    means = KMeans(count, init="random", n_init=1, max_iter=15, random_state=0)
    clusters = defaultdict(list)
    for entity, cluster in zip(entities, means.fit_predict(vectors)):
        clusters[cluster].append(entity)
    groups = list(clusters.values())
    known = {name for entity in entities for name in entity["categories"]}
    named = zip(Suggester.load().suggest_many(groups, top=10, known=known), groups)
    return [(next((x.name for x in own if not x.exists), ""), [x["title"] for x in group]) for own, group in named]


def found(proposals: list[Named], gold: str) -> int:
    wanted = {name_key(name): set(titles) for name, titles in column_rows(gold, ["category", "titles"])}
    shared = ((name_key(name), len(wanted.get(name_key(name), set()) & {*own}), len(own)) for name, own in proposals)
    return len({name for name, inside, size in shared if inside >= 3 and 2 * inside >= size})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="a folder from `sortal discover`")
    parser.add_argument("--gold", nargs="+", required=True, help="sets whose categories the corpus lacks")
    parser.add_argument("--best", type=int, default=3000, help="proposals")
    parser.add_argument("--k-means", metavar="CORPUS", help="run the baseline too")
    args = parser.parse_args()
    run = Place.at(args.run)
    rows = islice(rows_in(run / published(run)["results"]), args.best)
    methods = {"discover": [(name_of(row), row["titles"]) for row in rows]}
    if args.k_means:
        methods["K-means"] = clustered(args.k_means, args.best)
    table = [[name, len(own), *(found(own, gold) for gold in args.gold)] for name, own in methods.items()]
    print_table(["method", "proposals", *(Place.at(gold).name for gold in args.gold)], table)


if __name__ == "__main__":
    main()
