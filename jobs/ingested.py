"""The folder of `sortal ingest`, as an input to other commands."""

from typing import Any

from ..errors import InputError
from ..storage import OUTPUT_MARKER, Place
from ..tables import find_files
from .bulk.store import published


def run_at(location: str, command: str) -> dict[str, Any]:
    """What `run.json` says, if the location is that command's folder."""
    marker = Place.at(location) / OUTPUT_MARKER
    return published(marker.parent) if marker.is_file() and marker.read().decode().strip() == command else {}


def corpus_files(location: str) -> list[Place]:
    run = run_at(location, "ingest")
    return (Place.at(location) / run["results"]).files() if run else find_files(location)


def tree_files(location: str) -> list[Place]:
    """Only an ingested corpus has category pages."""
    run = run_at(location, "ingest")
    return (Place.at(location) / run["categories"]).files() if run else []


def split_files(location: str, split: str) -> list[Place]:
    if not (run := run_at(location, "ingest")):
        raise InputError(f"--split needs a folder from `sortal ingest`, and {Place.at(location)} is none")
    if not run["counts"][f"{split}_sets"]:
        raise InputError(f"{Place.at(location)} has no {split} sets: ingest more, or widen --members or --layers")
    return (Place.at(location) / run["sets"][split]).files()
