"""Filling in the page. Jinja escapes every value, so users' text stays text."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import jinja2

from ..runs.record import Run


def render(template: str, run: Run, **shown: Any) -> str:
    """Give a run's page. `shown` is what the template reads besides the run."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    pages.filters.update(count="{:,}".format, percent="{:.1%}".format, fields=asdict)
    return pages.get_template(f"{template}.html").render(run=run, **shown)
