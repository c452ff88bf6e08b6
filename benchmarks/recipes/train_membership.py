"""Train the packaged network of the membership model, on corpora of many shapes that are cut from Wikipedia articles.

It never sees the articles that the placing benchmark holds out.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from sortal.placing.classifiers import Classifiers
from sortal.placing.corpus import Corpus
from sortal.placing.examples import Step, steps_of
from sortal.placing.hierarchy import Tree
from sortal.placing.items import Item
from sortal.placing.network import PACKAGED_NETWORK, Network
from sortal.placing.training import train

from ..data import categories_of_size, split_for_placing, with_categories

_SMALL_CORPORA, _SHOWN_OF_SMALL, _SHOWN_OF_WHOLE = 120, 192, 22_000
_THINNED = 0.15  # of the categories: most lose all their members, and the others most of them
_PASSES, _RATE = 8, 8e-3


def steps_of_corpus(entities: list[Item], shown: list[Item], draw: random.Random) -> list[Step]:
    """Make examples of the items that are `shown`. The corpus is not told all members of some categories."""
    names = sorted(categories_of_size(entities, 2))
    kept_shares = {name: draw.choice([0, 0, 0.3]) for name in draw.sample(names, int(_THINNED * len(names)))}
    told = [
        {**entity, "categories": [name for name in entity["categories"] if draw.random() < kept_shares.get(name, 1)]}
        for entity in entities
    ]
    corpus, _ = Corpus.of(told, Tree(dict.fromkeys(kept_shares, ())))
    withheld = corpus.filed(with_categories(entities, kept_shares))[np.argsort(corpus.entities.rows_of(entities))]
    return list(
        steps_of(shown, corpus, Classifiers.fit(corpus), np.random.default_rng(draw.randrange(2**32)), withheld)
    )


def small_corpora(entities: list[Item], draw: random.Random) -> Iterator[tuple[list[Item], list[Item]]]:
    """Cut out corpora on a few topics: some with titles alone, and some with one path for each entity, as a shop has.

    Each comes with the items to show, of which some are strangers that mostly fit nothing.
    """
    members, names_with = defaultdict(list), defaultdict(list)
    for entity in entities:
        for name in entity["categories"]:
            members[name].append(entity)
    for name in sorted(categories_of_size(entities, 4)):
        names_with[name.split()[-1].lower()].append(name)
    topics = sorted(word for word, names in names_with.items() if len(names) > 2)
    for _ in range(_SMALL_CORPORA):
        paths, is_shop, has_text = {}, draw.random() < 0.6, draw.random() < 0.7
        for topic in draw.sample(topics, round(2 * 25 ** draw.random())):
            names = draw.sample(names_with[topic], min(len(names_with[topic]), draw.choice([1, 2, 4, 12])))
            paths |= {name: f"{topic} > {name}" for name in names}
        chosen = [one for name in paths for one in draw.sample(members[name], min(len(members[name]), 60))]
        chosen = list({entity["title"]: entity for entity in chosen}.values())
        both = [*chosen, *draw.sample(entities, 1 + min(len(chosen), _SHOWN_OF_SMALL) // 5)]
        if is_shop:
            spelling, both = (
                paths if draw.random() < 0.5 else {name: name for name in paths},
                with_categories(both, paths),
            )
            both = [{**item, "categories": [spelling[name] for name in item["categories"][:1]]} for item in both]
        both = [{**item, "text": item["text"] * has_text} for item in both]
        shown = [*draw.sample(both[: len(chosen)], min(len(chosen), _SHOWN_OF_SMALL)), *both[len(chosen) :]]
        yield both[: len(chosen)], draw.sample(shown, len(shown))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entities", type=Path, help="a table of articles, with title, text and categories")
    parser.add_argument("--out", type=Path, default=PACKAGED_NETWORK)
    options, draw = parser.parse_args(arguments), random.Random(0)
    _, _, entities = split_for_placing(options.entities, 40)
    steps = [step for corpus in small_corpora(entities, draw) for step in steps_of_corpus(*corpus, draw)]
    for whole in (entities, with_categories(entities, categories_of_size(entities, 3))):
        filed = [entity for entity in whole if entity["categories"]]
        steps += steps_of_corpus(whole, draw.sample(filed, min(len(filed), _SHOWN_OF_WHOLE)), draw)
    torch.manual_seed(0)
    network = Network(steps[0].inputs.pairs.shape[1], steps[0].inputs.words.shape[1])
    safetensors.numpy.save_file(train(network, steps, _PASSES, _RATE).weights(), options.out)


if __name__ == "__main__":
    main()
