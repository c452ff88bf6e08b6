"""From parsed arguments to settings and inputs."""

from argparse import Namespace
from dataclasses import fields
from typing import Any, TypeVar

from ..aspects.definitions import ReviewColumns
from .reviews import Reviews
from .sets import SetColumns, Sets

Settings = TypeVar("Settings")


def settings_from(kind: type[Settings], args: Namespace, suffix: str = "") -> Settings:
    """A dataclass from the options named after its fields. One that was not given keeps the class's default."""
    given: dict[str, Any] = {field.name: getattr(args, field.name + suffix, None) for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in given.items() if value is not None})


def open_sets(args: Namespace, location: str, named: bool = False, split: str | None = None) -> Sets:
    columns = settings_from(SetColumns, args, "_column")
    return Sets.open(location, args.entities, columns, args.encoding, getattr(args, "keep", ()), named, split)


def open_reviews(args: Namespace, location: str) -> Reviews:
    columns = settings_from(ReviewColumns, args, "_column")
    return Reviews.open(location, columns, args.encoding, getattr(args, "keep", ()), getattr(args, "latest_by", ""))
