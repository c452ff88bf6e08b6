"""Train an opinion encoder's adapter on Ray Train. The same command goes on from its last checkpoint."""

import argparse
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean

from sortal.jobs.cluster.session import connected
from sortal.models.compute import AUTO, Compute
from sortal.models.references import ModelReference
from sortal.storage import StoragePath

from .batches import batches
from .domains import LEFT_OUT, WRITTEN, Domain, public_domain, written_domains

TRAINED_FILE = "trained.safetensors"
_RATE, _HEAD_RATE, _WARM_UP_STEPS, _CHECKPOINT_STEPS = 1e-3, 4e-3, 30, 200
_ENGLISH_SETS = {"phones": 13, "hotels": 10, "mams": 4, "london-restaurants": 3, "opentable": 2}
_OTHER_SETS = {"id-hotels": 3, "hi-phones": 2, "zh-restaurants": 2, "id-cars": 1}


@dataclass(frozen=True)
class Recipe:
    base: str
    steps: int
    frozen_layers: int
    shares: dict[str, float]  # of the batches, by public set
    written_shares: dict[Path, float]  # by folder


RECIPES = {
    "english": Recipe(
        "sentence-transformers/all-MiniLM-L6-v2", 2100, 0, _ENGLISH_SETS, {WRITTEN: 66, WRITTEN / "named_things": 6}
    ),
    "multilingual": Recipe(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        steps=3000,
        frozen_layers=4,
        shares=_ENGLISH_SETS | _OTHER_SETS,
        written_shares={WRITTEN: 26, WRITTEN / "multilingual": 38},
    ),
}


def training_domains(recipe: Recipe, public: Path) -> tuple[list[Domain], list[float]]:
    domains, shares = [public_domain(public / name) for name in recipe.shares], list(recipe.shares.values())
    for folder, share in recipe.written_shares.items():
        written = [domain for domain in written_domains(folder) if domain.name not in LEFT_OUT]
        domains += written
        shares += [share / len(written)] * len(written)
    return domains, shares


def train(recipe: Recipe, public: Path, out: Path, compute: Compute, threads: int) -> None:
    import ray.train
    import safetensors.numpy
    import torch
    from safetensors.torch import load_file, save_file

    from .network import Network

    torch.manual_seed(0)
    network = Network(ModelReference.resolve(recipe.base), recipe.frozen_layers, compute, threads)
    weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    head = network.head_parameters()
    groups = [{"params": [weight for weight in weights.values() if weight not in set(head)]}, {"params": head}]
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)
    done = 0
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            for key, value in load_file(Path(folder, "state.safetensors")).items():
                part, name = key.split("/")
                if part == "weight":
                    weights[name].data.copy_(value)
                else:
                    optimizer.state[weights[name]][part] = value.clone().to(weights[name].device)
        done = int(optimizer.state[network.bias]["step"])

    drawn = batches(*training_domains(recipe, public), lambda text: len(network.tokenizer.encode(text)))
    losses, began = [], time.monotonic()
    for step, batch in enumerate(islice(drawn, done, recipe.steps), done + 1):
        for group, rate in zip(optimizer.param_groups, (_RATE, _HEAD_RATE)):
            group["lr"] = rate * min(step / _WARM_UP_STEPS, 1 - (step - 1) / recipe.steps)
        loss = network.loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % _CHECKPOINT_STEPS == 0 or step == recipe.steps:
            state = {name: {"weight": weight.data, **optimizer.state[weight]} for name, weight in weights.items()}
            tensors = {f"{part}/{name}": value for name, parts in state.items() for part, value in parts.items()}
            with tempfile.TemporaryDirectory() as folder:
                save_file(tensors, Path(folder, "state.safetensors"))
                ray.train.report({"step": step}, ray.train.Checkpoint.from_directory(folder))
            with (out / "losses.txt").open("a") as log:
                print(f"step {step}: loss {fmean(losses):.3f}, {time.monotonic() - began:.0f} s", file=log)
            losses.clear()
    safetensors.numpy.save_file(network.arrays(), out / TRAINED_FILE)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", choices=RECIPES)
    parser.add_argument("public", type=Path, help="a folder for each public set, with aspects.yaml and reviews.jsonl")
    parser.add_argument("--out", type=Path, required=True, help=f"gets {TRAINED_FILE}, and losses.txt as it goes")
    parser.add_argument("--steps", type=int)
    options = parser.parse_args(arguments)
    recipe, out = RECIPES[options.encoder], options.out.resolve()
    recipe = replace(recipe, steps=options.steps or recipe.steps)
    out.mkdir(parents=True, exist_ok=True)
    with connected(None) as session:
        from sortal.jobs.cluster.nodes import Cluster
        from sortal.jobs.cluster.trainer import train_together

        cluster = Cluster(session, wait_minutes=10)
        compute = cluster.choose_compute(AUTO, AUTO)
        loop = partial(train, recipe, options.public.resolve(), out, compute)
        train_together(cluster, compute, loop, StoragePath.at(out), most_workers=1)


if __name__ == "__main__":
    main()
