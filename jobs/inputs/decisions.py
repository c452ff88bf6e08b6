"""What a maintainer decided: the files that a report saves, or a list of declined names."""

from collections.abc import Iterator, Sequence
from typing import Any

from sortal.errors import InputError
from sortal.storage import StoragePath
from sortal.tables import Reading, Remarks, Table, as_list, as_text, find_files, fold
from sortal.tables.files import format_of
from sortal.taxonomy.decisions import ACCEPTED, ACTIONS, DECLINED, MEMBERS, SCOPES, VERDICTS, Decision
from sortal.taxonomy.likeness import NamedTitles

from .known import KnownNames
from .remarks import say_remarks

_COLUMNS = ("decision", "name", "titles", "ids", "action", "parent", "scope")


def read_declined_decisions(location: str | None, reading: Reading) -> list[Decision]:
    """Read what was declined. In a file that does not say which rows are, they all are."""
    declined: list[Decision] = []
    remarks = Remarks()
    for file in _saved_files(location) if location else ():
        table = Table(file, "name", reading)
        if not (format_of(file) and table.has("name")):
            declined += map(Decision, KnownNames([file], "name", reading, option="").names_in(file, remarks))
            continue
        for place, verdict, decision in _in_table(table):
            if not decision.name:
                remarks.add("Skipped declined rows that have no name", place)
            elif verdict != ACCEPTED:
                declined.append(decision)
    say_remarks([remarks])
    return declined


def read_declined(location: str | None, reading: Reading) -> list[NamedTitles]:
    """Read the declined names, each with the titles that it was declined for, if the file has them."""
    declined = read_declined_decisions(location, reading)
    return [decision.named_titles for decision in declined if decision.scope != MEMBERS]


def read_accepted_names(location: str | None, reading: Reading) -> list[NamedTitles]:
    """Read the names, with their titles, of any accepted decisions that lie among declined ones."""
    tables = (Table(file, "name", reading) for file in (_saved_files(location) if location else ()) if format_of(file))
    rows = (row for table in tables if table.has("decision") for row in _in_table(table))
    return [decision.named_titles for _, verdict, decision in rows if verdict == ACCEPTED]


def read_accepted(locations: Sequence[str], reading: Reading) -> list[Decision]:
    """Read the accepted decisions. They are to be applied, so each must be whole."""
    accepted = []
    for file in (file for location in locations for file in _saved_files(location)):
        table = Table(file, "name", reading)
        if table.columns() == ["name", "titles"]:
            raise InputError(
                f"{file} has only names and titles, as a report of Sortal 0.1.0 saves, and may lack members: "
                "run the command again, and decide in its new report"
            )
        table.require(dict.fromkeys(["name", "decision", "action", "titles"], ""), or_empty=True)
        for place, verdict, decision in _in_table(table):
            if verdict == DECLINED:
                continue
            needed = {"decision": verdict, "name": decision.name, "action": decision.action, "titles": decision.titles}
            if blank := [column for column, value in needed.items() if not value]:
                raise InputError(f"{place}: {blank[0]!r} is blank")
            accepted.append(decision)
    return accepted


def _saved_files(location: str) -> list[StoragePath]:
    """Find the files that hold anything, since a report saves an empty one if there is no such decision."""
    return [file for file in find_files(location) if file.size()]


def _in_table(table: Table) -> Iterator[tuple[str, str | None, Decision]]:
    """Give each row's place, its verdict if it has one, and its decision."""
    for number, (verdict, name, titles, ids, action, parent, scope) in table.sound_rows(_COLUMNS):
        try:
            decision = Decision(
                as_text(name),
                as_list(titles) or (),
                as_list(ids) or (),
                _one_of(ACTIONS, "action", action),
                as_text(parent) or None,
                _one_of(SCOPES, "scope", scope),
            )
            if decision.ids and len(decision.ids) != len(decision.titles):
                raise InputError(f"it has {len(decision.ids):,} ids for {len(decision.titles):,} titles")
            verdict = _one_of(VERDICTS, "decision", verdict)
        except InputError as error:
            raise InputError(f"{table.place(number)}: {error}") from None
        yield table.place(number), verdict, decision


def _one_of(choices: Sequence[str], column: str, cell: Any) -> str | None:
    value = fold(as_text(cell))
    if value and value not in choices:
        raise InputError(f"{column!r} is one of {', '.join(choices)}: got {as_text(cell)!r}")
    return value or None
