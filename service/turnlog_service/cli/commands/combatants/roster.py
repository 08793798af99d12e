"""Shows what a file would import, and writes the turn order for Roll20."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet
from turnlog.v1.roster_pb2 import ReadRosterResponse
from turnlog_service.cli.arguments.options import Picks
from turnlog_service.cli.output import previews
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.refusal import invalid, not_found, quoted

app = CommandGroup()

Change = Callable[[list[Entry]], None]


def _marking(flag: str, help: str, metavar: str = "WHO") -> Any:
    return typer.Option(flag, help=help, metavar=metavar)


@dataclass
class RosterOptions:
    """How a roster is read. WHO is a name, a group or a side in it, or everyone."""

    pick: Picks = None
    party: Annotated[
        list[str] | None, _marking("--party", "A name or a side in the roster: they are player characters.")
    ] = None
    foes: Annotated[list[str] | None, _marking("--foes", "The same, for those who are not.")] = None
    put: Annotated[list[str] | None, _marking("--put", "Puts some of the roster on a side.", "WHO=SIDE")] = (
        None
    )
    hide: Annotated[list[str] | None, _marking("--hide", "Keeps some of the roster from the players.")] = None
    encoding: Annotated[str, typer.Option(help="Of a file that is not in Unicode, such as cp1250.")] = ""

    def mark(self, entries: Sequence[Entry]) -> None:
        """Every WHO means what the file says, before any change."""
        moves = [move.rpartition("=") for move in self.put or ()]
        if not all(who and side for who, _, side in moves):
            raise invalid("BAD_SIDE", "--put needs someone and a side.", "Write WHO=SIDE.")
        changes = [(who, Sheet(player_character=True)) for who in self.party or ()]
        changes += [(who, Sheet(side=side)) for who, _, side in moves]
        changes += [(who, Sheet(visibility=VISIBILITY_HIDDEN)) for who in self.hide or ()]
        foes = [sheet for who in self.foes or () for sheet in _meant(entries, who)]
        for sheets, change in [(_meant(entries, who), change) for who, change in changes]:
            for sheet in sheets:
                sheet.MergeFrom(change)
        for sheet in foes:
            sheet.player_character = False


def _meant(entries: Sequence[Entry], who: str) -> list[Sheet]:
    wanted = who.strip().casefold()
    found = [
        sheet
        for sheet in (entry.sheet for entry in entries)
        if wanted
        and wanted in (sheet.name.casefold(), sheet.group.casefold(), sheet.side.casefold(), "everyone")
    ]
    if not found:
        way_out = "Give a name, a group or a side in it, or everyone."
        raise not_found("UNKNOWN_PICK", f"The roster has no {quoted(who)}.", way_out)
    return found


def _read_file(path: Path, options: RosterOptions, change: Change | None = None) -> ReadRosterResponse:
    """`-` is standard input."""
    from turnlog_service.rosters import read_roster
    from turnlog_service.rosters.reading import MAX_BYTES

    def changed(entries: list[Entry]) -> None:
        options.mark(entries)
        if change:
            change(entries)

    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
        return read_roster(file.read(MAX_BYTES + 1), options.pick or (), options.encoding, changed)


def _print_remarks(response: ReadRosterResponse, *, stderr: bool = False) -> None:
    if response.ignored_columns:
        say(f"Ignored columns: {', '.join(response.ignored_columns)}", "yellow", stderr=stderr)
    for remark in response.remarks:
        say(remark, "yellow", stderr=stderr)


def _print_roster(response: ReadRosterResponse) -> None:
    total = sum(entry.count for entry in response.entries)
    say(f"{response.format}: {total:,} combatant{'s' * (total != 1)}", "bold")
    previews.print_table(response.entries)
    _print_remarks(response)


def roster_entries(
    roster: Path | None, options: RosterOptions, change: Change | None = None, quiet: bool = False
) -> list[Entry]:
    """Also shows what was ignored and, unless `quiet`, what was understood once `change` has been made."""
    if roster is None:
        if given := next((name for name, value in vars(options).items() if value), ""):
            raise invalid("NO_ROSTER", f"--{given} is for a file.", "Give one with --roster.")
        return []
    understood = _read_file(roster, options, change)
    if quiet:
        _print_remarks(understood, stderr=True)
    else:
        _print_roster(understood)
        say()
    return list(understood.entries)


@app.command()
def roster(
    options: RosterOptions,
    file: Annotated[
        Path, typer.Argument(help="A spreadsheet, a bestiary, an export or stat blocks; - to paste them.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="One object per combatant.")] = False,
) -> None:
    """Show what a file would import. Nothing is added, and no server is needed."""
    response = _read_file(file, options)
    if as_json:
        previews.print_json(response.entries)
        _print_remarks(response, stderr=True)
    else:
        _print_roster(response)


@app.command()
def roll20(
    connection: Connection,
    secrets: Annotated[
        bool, typer.Option("--secrets", help="Include hidden combatants and foes' places.")
    ] = False,
) -> None:
    """Print the turn order as Roll20's turnorder, as the players may see it."""
    print(connection.client.get_roll20_turn_order(connection.where.looked_at, with_secrets=secrets))
