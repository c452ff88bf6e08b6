"""How many held-out categories `sortal discover` finds again, beside K-means on sentence embeddings.

A proposal finds a category if it has its exact name, and at least three, and half, of its members are in it.
"""

import argparse
from collections import defaultdict
from itertools import islice

from sklearn.cluster import KMeans

from sortal import Suggester
from sortal.aspects.default.method import DefaultMethod
from sortal.discovery.groups import OPENING_CHARACTERS
from sortal.discovery.proposals import name_of
from sortal.jobs.bulk.parts import rows_in
from sortal.jobs.console import print_table
from sortal.jobs.runs.record import published_run
from sortal.models.compute import Compute
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference
from sortal.storage import StoragePath
from sortal.taxonomy.likeness import NamedTitles
from sortal.taxonomy.names import loose_key

from ..data import column_rows, read_corpus


def clustered(corpus: str, count: int) -> list[NamedTitles]:
    """Each cluster gets the packaged generator's best name that no entity has as a category."""
    entities = [entity for entity in read_corpus(corpus).values() if entity["text"]]
    encoder = Encoder(ModelReference.resolve(DefaultMethod.default_model), Compute.choose())
    vectors = encoder.vectors([entity["text"][:OPENING_CHARACTERS] for entity in entities])
    means = KMeans(count, init="random", n_init=1, max_iter=15, random_state=0)
    clusters = defaultdict(list)
    for entity, cluster in zip(entities, means.fit_predict(vectors)):
        clusters[cluster].append(entity)
    groups = list(clusters.values())
    known = {name for entity in entities for name in entity["categories"]}
    named = zip(Suggester.load().suggest_many(groups, top=10, known=known), groups)
    return [(next((x.name for x in own if not x.exists), ""), [x["title"] for x in group]) for own, group in named]


def found(proposals: list[NamedTitles], gold: str) -> int:
    wanted = {loose_key(name): set(titles) for name, titles in column_rows(gold, ["category", "titles"])}
    shared = ((loose_key(name), len(wanted.get(loose_key(name), set()) & {*own}), len(own)) for name, own in proposals)
    return len({name for name, inside, size in shared if inside >= 3 and 2 * inside >= size})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="a folder from `sortal discover`")
    parser.add_argument("--gold", nargs="+", required=True, help="sets whose categories the corpus lacks")
    parser.add_argument("--best", type=int, default=3000, help="proposals")
    parser.add_argument("--k-means", metavar="CORPUS", help="run the baseline too")
    args = parser.parse_args()
    run = StoragePath.at(args.run)
    rows = islice(rows_in(published_run(run).folder_of("results", run)), args.best)
    methods = {"discover": [(name_of(row), row["titles"]) for row in rows]}
    if args.k_means:
        methods["K-means"] = clustered(args.k_means, args.best)
    table = [[name, len(own), *(found(own, gold) for gold in args.gold)] for name, own in methods.items()]
    print_table(["method", "proposals", *(StoragePath.at(gold).name for gold in args.gold)], table)


if __name__ == "__main__":
    main()
