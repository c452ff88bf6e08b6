"""Sortal's beam search beside `generate`, on the packaged model in fp32 on a CPU: names, rate and extra memory."""

import argparse
from functools import partial

from sortal.jobs.console import print_table
from sortal.naming.methods import Naming
from sortal.taxonomy.entities import from_records

from ..data import read_corpus, read_sets
from ..stock import extra_memory, generate, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", help="lists titles")
    parser.add_argument("corpus")
    parser.add_argument("--count", type=int, default=64, help="sets")
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 8])
    args = parser.parse_args()
    sets = list(map(from_records, read_sets(args.sets, read_corpus(args.corpus))[: args.count]))
    generator = Naming.choose(device="cpu", precision="fp32").load_generator()
    encodings = sorted(generator.tokenizer.encode_batch(next(generator.writer.texts(sets))), key=len)
    search, rows = generator.search, []
    contenders = {
        "Sortal": search,
        "generate": lambda batch: generate(search.model, [encoding.ids for encoding in batch], search.search),
    }
    for size in args.batch_sizes:
        batches, names = [encodings[start : start + size] for start in range(0, len(encodings), size)], {}
        for contender, run in contenders.items():
            memory = extra_memory(partial(run, batches[len(batches) // 2]), "cpu")  # which also warms it up
            found = names[contender] = []
            took = seconds(
                lambda run=run, found=found, batches=batches: [found.extend(run(batch)) for batch in batches]
            )
            same = sum([beam[0] for beam in a] == [beam[0] for beam in b] for a, b in zip(found, names["Sortal"]))
            rows.append([contender, size, f"{len(sets) / took:.2f}", memory / 2**20, f"{same} of {len(sets)}"])
    print_table(["search", "batch", "sets a second", "extra MiB", "sets with Sortal's beams"], rows)


if __name__ == "__main__":
    main()
