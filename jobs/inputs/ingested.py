"""The folder of an earlier run, such as `sortal ingest`'s, as an input to another command."""

from sortal.errors import InputError
from sortal.storage import OUTPUT_MARKER, StoragePath
from sortal.tables import find_files

from ..runs.record import Run, published_run


def run_at(location: str, command: str) -> Run | None:
    """Read the run at a location, if that is this command's folder."""
    marker = StoragePath.at(location) / OUTPUT_MARKER
    return published_run(marker.parent) if marker.is_file() and marker.read().decode().strip() == command else None


def corpus_files(location: str) -> list[StoragePath]:
    """Find the tables at a location, or an ingested corpus's articles."""
    run = run_at(location, "ingest")
    return run.folder_of("results", StoragePath.at(location)).files() if run else find_files(location)


def tree_files(location: str) -> list[StoragePath]:
    """Find the category pages at a location. Only an ingested corpus has any."""
    run = run_at(location, "ingest")
    return run.folder_of("categories", StoragePath.at(location)).files() if run else []


def split_files(location: str, split: str) -> list[StoragePath]:
    """Find an ingested corpus's train, validation or test sets."""
    run, folder = run_at(location, "ingest"), StoragePath.at(location)
    if not (run and run.sets):
        raise InputError(f"--split needs a folder from `sortal ingest`, and {folder} is none")
    if split not in run.sets or not run.counts.sets_in(split):
        raise InputError(f"{folder} has no {split} sets: ingest more, or widen --members or --layers")
    return (folder / run.sets[split]).files()
