"""Looks creatures up in the bestiary."""

from typing import Annotated, Literal

import typer

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.cli.commands.combatants import sheets
from turnlog_service.cli.output import previews, render
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.refusal import Refusal, invalid, not_found, quoted

app = typer.Typer()

Monsters = Annotated[
    list[str] | None,
    typer.Option("--monster", "-m", help='From the library or the bestiary, such as "Goblin x3".'),
]
_MOST_OFFERED = 8


def _names(entries: list[Entry]) -> str:
    return ", ".join(quoted(entry.sheet.name) for entry in entries[:_MOST_OFFERED])


def _unknown(name: str, edition: str, close: list[Entry]) -> Refusal:
    way_out = f"Did you mean {_names(close)}?" if close else f"See `turnlog bestiary --edition {edition}`."
    return not_found("UNKNOWN_MONSTER", f"The bestiary of {edition} has no {quoted(name)}.", way_out)


def monster_entry(fight: CurrentEncounter, typed: str) -> Entry:
    """From the campaign's library, or else the server's bestiary, in the fight's edition."""
    from turnlog_service.bestiary import is_named
    from turnlog_service.rosters.notations import name_and_count

    name, count = name_and_count(typed.strip())
    if count == 0:
        raise invalid("BAD_COUNT", f"{quoted(typed)} adds nobody.", "Give a count of 1 or more.")
    found = fight.client.search_bestiary(name, encounter_id=fight.id, page_size=_MOST_OFFERED)
    if not found.entries or not is_named(found.entries[0], name):
        raise _unknown(name, found.edition, list(found.entries) if name else [])
    found.entries[0].count = count or 1
    return found.entries[0]


def print_creature(entry: Entry) -> None:
    effects = [("Effects", previews.effects(entry))] if entry.effects else []
    render.print_table(["", ""], [*sheets.lines(entry.sheet), *effects])


def _row(entry: Entry) -> tuple[str, ...]:
    sheet = entry.sheet
    return sheet.name, sheet.challenge_rating, str(sheet.max_hp), str(sheet.armor_class)


@app.command()
def bestiary(
    name: Annotated[list[str] | None, typer.Argument(help="A name, or the start of one.")] = None,
    edition: Annotated[Literal["2014", "2024"], typer.Option(help="SRD 5.1 or SRD 5.2.")] = "2014",
    as_json: Annotated[bool, typer.Option("--json", help="One object per creature.")] = False,
) -> None:
    """List or show the creatures that `add --monster` takes. No server is needed."""
    from turnlog_service.bestiary import credit, is_named, search

    query = " ".join(name or ())
    found = search(query, edition)
    if not found:
        raise _unknown(query, edition, [])
    shown = found[:1] if is_named(found[0], query) else found
    if as_json:
        previews.print_json(shown)
    elif len(shown) > 1:
        render.print_table(["Name", "CR", "HP", "AC"], map(_row, shown))
    else:
        print_creature(shown[0])
        if found[1:]:
            say(f"See also {_names(found[1:])}.")
    say(credit(edition), "dim", stderr=as_json)
