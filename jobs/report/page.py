"""Filling in the page. Jinja escapes every value, so users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2

from ...storage import Place


def write_report(folder: Place, run: dict[str, Any], page: str = "", **shown: Any) -> None:
    """`shown` is what the page's template reads. By default that is the one named after the run's command."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["count"] = "{:,}".format
    pages.filters["percent"] = "{:.1%}".format
    template = pages.get_template(f"{page or run['command']}.html")
    (folder / "report.html").write(template.render(run=run, **shown).encode())
