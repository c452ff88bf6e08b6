"""Review pages of made-up results, which need no model and no Ray."""

import pyarrow as pa

from sortal.discovery.proposals import propose
from sortal.jobs.bulk.parts import write_part
from sortal.jobs.inputs.members import MemberIds
from sortal.jobs.inputs.sets import Sets
from sortal.jobs.report.names import proposals_report, suggestions_report
from sortal.jobs.report.placements import find_surest, placements_report
from sortal.jobs.runs.record import Counts, Run, RunSettings
from sortal.jobs.steps.placing import BestPlacements
from sortal.schemas import PLACEMENTS
from sortal.storage import StoragePath
from sortal.tables import Reading
from sortal.taxonomy.existing import ExistingCategories

from . import write_jsonl
from .bulk import InProcess

SCRIPT = "</script><img src=x onerror=alert(1)>"
PLAYERS = [*(f"Person {number:02}" for number in range(67)), "Zoé Montaño"]
GROUPS = {  # by parent: the titles and their names
    "Sportspeople": (PLAYERS, ["Tennis players", "Racket players", "Athletes"]),
    "Rivers": (["Adige", "Arno", "Po", "Tiber"], ["Rivers of Italy", "Streams"]),
    "Moons": (["Dione", "Rhea", f"Titan {SCRIPT}"], ["Icy moons", "Satellites"]),
}
MUGS, PANS, POTS = "Kitchen > Mugs", "Kitchen > Pans", "Garden > Pots"


def ranked(names):
    return [
        {"name": name, "score": 0.8 / rank, "evidence": ["word: 3 of 3"], "misfits": []}
        for rank, name in enumerate(names, 1)
    ]


def proposals(declined=()):
    """Make the proposals of `GROUPS`, where "Rivers of Italy" exists."""
    named_groups = []
    for parent, (titles, names) in GROUPS.items():
        profiles = {"categories": [[] for _ in titles], "words": [["italy"] for _ in titles]}
        group = {"set": f"{parent}: word", "parent": parent, "titles": titles, **profiles}
        named_groups.append((group, ranked(names)))
    return propose(named_groups, ExistingCategories({"Rivers of Italy": "Rivers of Italy"}, {}), declined, [])[0]


def placements(declined=()):
    """Present the placements of three products, two of which share a title."""

    def placed(names, words_field):
        evidence = {words_field: ["stoneware"], "members": ["Blue mug"]}
        return [{"name": name, "score": 0.9 / rank, "evidence": evidence} for rank, name in enumerate(names, 1)]

    items = pa.table({"id": ["P1", "P2", "007"], "title": ["Skillet", "Cup", "Cup"], "categories": [[POTS], [], []]})
    suggestions = [placed(names, "words") for names in ([PANS], [MUGS, POTS], [MUGS])]
    outputs = pa.table([suggestions, [placed([POTS], "missing_words"), [], []]], schema=PLACEMENTS)
    presented = BestPlacements(5, declined)(outputs, items)
    return [item | row for item, row in zip(items.to_pylist(), presented.to_pylist())]


def proposals_page(folder):
    """Write the report of a catalogue in which only the players have ids."""
    catalogue = [{"id": f"{number:04}", "title": title} for number, title in enumerate(PLAYERS)]
    ids = MemberIds.open([StoragePath.at(write_jsonl(folder / "corpus.jsonl", catalogue))], "title", "id", Reading())
    run = _published("discover", proposals(), folder)
    return _written(proposals_report(run, None, StoragePath.at(folder), InProcess(), ids), folder)


def names_page(folder):
    """Write the report of one set of 130 members, which was named from 100."""
    members = [{"set": "big", "title": f"Lake {number:03}", "text": "A lake."} for number in range(130)]
    sets = Sets.open(str(write_jsonl(folder / "sets.jsonl", members)))
    suggestions = [{**name, "exists": None} for name in ranked(["Lakes", "Ponds", "Waters"])]
    row = {"set": "big", "suggestions": suggestions, "titles": [member["title"] for member in members[:100]]}
    run = _published("suggest", [{**row, "unknown_titles": []}], folder)
    return _written(suggestions_report(run, None, StoragePath.at(folder), InProcess(), sets, None), folder)


def placements_page(folder):
    out = StoragePath.at(folder)
    run = _published("place", placements(), folder, placed=3, doubtful=1, duplicates=1)
    pair = {"name": "Kitchen > Mug", "duplicates": MUGS, "reason": "like names", "members": 1, "other_members": 9}
    write_part(pa.Table.from_pylist([{**pair, "shared_members": 0}]), out / "duplicates")
    findings = find_surest(out / "results", out / "duplicates", InProcess())
    return _written(placements_report(run, findings, out, InProcess()), folder)


def _published(command, rows, folder, **counts):
    write_part(pa.Table.from_pylist(rows), StoragePath.at(folder / "results"))
    return Run(
        command=command,
        finished="2026-01-05T09:00:00+00:00",
        generations=[],
        counts=Counts(input=len(rows), results=len(rows), **counts),
        seconds={"report": 0.1},
        results="results",
        models={},
        settings=RunSettings(1),
    )


def _written(report, folder):
    (folder / "report.html").write_text(report, encoding="utf-8")
    return folder
