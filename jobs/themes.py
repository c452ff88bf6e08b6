"""`sortal discover` on a run of `tag`: the themes that no aspect caught."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import yaml

from ..actors.schemas import NAMES
from ..aspects.definitions import Aspect
from ..aspects.encoder import Encoder
from ..aspects.settings import MODELS
from ..compute import Compute
from ..discovery.proposals import Named
from ..discovery.themes import Theme, find_themes
from ..errors import InputError
from ..models import ModelRef
from ..storage import Place
from .bulk.command import describe
from .bulk.store import Attempt, rows_in
from .console import printable
from .outputs import claim, share_model
from .session import ray_session
from .small_run import publish_table

ALGORITHM = 1
THEMES = pa.schema(
    {"name": pa.string(), "description": pa.string(), "size": pa.int64(), "examples": NAMES, "new": pa.bool_()}
)


def run(args: Namespace, tagged: dict[str, Any], declined: Sequence[Named]) -> None:
    for name in ("known", "groups", "limit"):
        if getattr(args, name):
            raise InputError(f"--{name} is for a corpus, and {args.source} is a run of `sortal tag`")
    own = tagged["models"]["model"] if tagged["settings"]["method"] == "default" and not args.model else {}
    model = ModelRef.resolve(own.get("name") or args.model or MODELS["default"], own.get("revision"))
    out, aspects = Place.at(args.out), [Aspect(**one) for one in tagged["aspects"]]
    claim(out, "discover themes")
    with ray_session(args.address, out / "ray.log"):
        from .bulk.runner import RayRunner
        from .cluster import choose_compute

        attempt, began = Attempt(out), time.monotonic()
        try:
            runner, compute = RayRunner(attempt.marker, out), choose_compute(args.device, args.precision)
            sample, shared = Place.at(args.source) / tagged["sample"], share_model(model, attempt.scratch)
            task = partial(_find, sample, aspects, [name for name, _ in declined], shared, compute)
            themes: list[Theme] = runner.once(task, compute, 2, attempt.scratch)
            earlier = list(rows_in(out / attempt.previous["results"])) if attempt.previous else []
            rows = [_row(theme, tagged["counts"]["results"], earlier) for theme in themes]
            models, settings = describe(compute, ALGORITHM, model=model)
            counts = {"input": len(rows), "results": len(rows), "rejected": 0, "computed": len(rows), "reused": 0}
            current = {"command": "discover", "counts": counts, "models": models, "settings": settings}
            current["seconds"] = {"themes": round(time.monotonic() - began, 2)}
            shown = [{**row, "new": row["new"] and bool(attempt.previous), "yaml": _as_yaml(row)} for row in rows]
            publish_table(attempt, pa.Table.from_pylist(rows, THEMES), current, "themes", themes=shown)
        finally:
            attempt.close()
    (out / "themes.yaml").write(("aspects:\n" + "".join(map(_as_yaml, rows))).encode())
    print("".join(map(_as_yaml, rows[:5])) or "No theme stands out among what the aspects left.\n")
    print(f"Themes: {out / 'themes.yaml'}\nReport: {out / 'report.html'}")


def _find(
    sample: Place, aspects: list[Aspect], declined: list[str], model: ModelRef, compute: Compute, threads: int
) -> list[Theme]:
    reviews = [(row["text"], row["evidence"]) for row in rows_in(sample)]
    return find_themes(reviews, aspects, Encoder(model, compute, threads), declined)


def _row(theme: Theme, reviews: int, earlier: Sequence[dict[str, Any]]) -> dict[str, Any]:
    words = {theme.name, *theme.words}
    met = (
        one["name"] == theme.name or 2 * len(words & {*one["description"].split(", ")}) > len(words) for one in earlier
    )
    own = {"name": theme.name, "description": ", ".join(theme.words), "size": round(theme.share * reviews)}
    return {**own, "examples": theme.passages[:5], "new": not any(met)}


def _as_yaml(row: dict[str, Any]) -> str:
    """An entry for the aspects file. What is not for the tagger goes in comments."""
    entry = yaml.safe_dump([{name: row[name] for name in ("name", "description")}], allow_unicode=True, sort_keys=False)
    notes = [f"about {row['size']:,} reviews, such as:", *(f"  {printable(one, 110)}" for one in row["examples"][:3])]
    return "".join(f"  {line}\n" for line in (*entry.splitlines(), *(f"  # {note}" for note in notes)))
