"""Commands that only a campaign's party has. It also takes the ordinary ones, such as `heal` and `edit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from turnlog import commands, names
from turnlog.v1.campaign_pb2 import FIGHT_STATUS_RUNNING, Settlement
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.view_pb2 import CombatantView
from turnlog_service.cli.arguments.options import Picks
from turnlog_service.cli.commands.combatants.roster import RosterOptions, roster_entries
from turnlog_service.cli.output.render_campaign import print_open_questions, print_party
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.refusal import invalid, not_now, quoted

app = CommandGroup()

Characters = Annotated[list[str] | None, typer.Argument(help="By default, all of yours.")]

# A file may say these too, but they belong to the table.
_NOT_FROM_A_FILE = ("name", "side", "group", "player_character", "visibility", "show_hp", "surprised", "note")
_SETTLEMENTS = ("both", "fight", "campaign")


def _own(party: CurrentEncounter) -> list[CombatantView]:
    return [who for who in party.view.combatants if who.yours or party.game_master]


def _check_not_fighting(connection: Connection, ids: Sequence[str]) -> None:
    """Players are not told who is in which fight."""
    for fight in connection.where.campaign.fights:
        if fight.status == FIGHT_STATUS_RUNNING and (
            connection.where.follows or {*ids} & {*fight.character_ids}
        ):
            cause = f"{quoted(fight.name)} is still running, and its wounds have yet to reach the party."
            raise not_now("FIGHT_RUNNING", cause, "Rest after its end, or add `-e party` to rest now.")


@app.command()
def rest(
    connection: Connection,
    who: Characters = None,
    long: Annotated[bool, typer.Option("--long/--short", help="A night's rest, or a short one.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Heal fully, whatever the ruleset says.")] = False,
) -> None:
    """Let the party rest between fights: counters fill, and the ruleset says what heals."""
    party = CurrentEncounter.party(connection)
    named = party.ids(who)
    if not connection.where.named_encounter:
        _check_not_fighting(connection, named or [one.id for one in _own(party)])
    party.send(commands.rest(named, long=long, full_hit_points=full))
    print_party(party.client.get_campaign(party.id))
    party.tell_how_to_undo()


@app.command()
def absent(
    connection: Connection,
    who: Characters = None,
    back: Annotated[bool, typer.Option("--back", help="They take part again.")] = False,
) -> None:
    """Have characters sit out the fights that start from now on."""
    party = CurrentEncounter.party(connection)
    if party.game_master and not (who or back):
        raise invalid("MISSING_NAME", "Say who is absent, as in `turnlog absent ada`.")
    named = party.ids(who) or [one.id for one in _own(party)]
    party.send(commands.set_absent(named, absent=not back))


def _whose_sheet(party: CurrentEncounter, typed: str, entries: Sequence[Entry]) -> CombatantView:
    own, in_file = _own(party), {entry.sheet.name.casefold() for entry in entries}
    fitting = [party.one(typed)] if typed else [who for who in own if who.sheet.name.casefold() in in_file]
    if len(fitting := fitting or own * (not party.game_master)) != 1:
        choices = names.listed(who.sheet.name for who in own) or "you play nobody yet"
        raise invalid(
            "MISSING_NAME", "It is not clear whose sheet this is.", f"Name one after the file: {choices}."
        )
    return fitting[0]


def _sheet_for(character: CombatantView, entries: Sequence[Entry]) -> Sheet:
    own = [entry for entry in entries if entry.sheet.name.casefold() == character.sheet.name.casefold()]
    if len(own := own or list(entries)) > 1:
        cause = f"The file has several sheets, and it is not clear which is {quoted(character.sheet.name)}."
        raise invalid("MISSING_NAME", cause, "Say which with --pick NAME.")
    return own[0].sheet


def _clear_table_fields(sheet: Sheet, but: str = "") -> None:
    for name in _NOT_FROM_A_FILE:
        if name != but:
            sheet.ClearField(name)  # type: ignore[arg-type]


@app.command()
def import_sheet(
    connection: Connection,
    file: Annotated[Path, typer.Argument(help="Whatever `turnlog roster` reads.")],
    who: Annotated[list[str] | None, typer.Argument(help="Whose it is.")] = None,
    pick: Picks = None,
    encoding: Annotated[str, typer.Option(help="Of a file that is not in Unicode, such as cp1250.")] = "",
) -> None:
    """Bring a character's sheet in the party up to date from a file. What the file does not have stays."""
    party = CurrentEncounter.party(connection)

    def narrow(entries: list[Entry]) -> None:
        """Leaves only what will be imported, so that the preview and the remarks are about that."""
        character = _whose_sheet(party, " ".join(who or ()), entries)
        sheet = _sheet_for(character, entries)
        _clear_table_fields(sheet, but="name")
        sheet.side, sheet.player_character = character.sheet.side, character.sheet.player_character
        entries[:] = [Entry(id=character.id, sheet=sheet, count=1)]

    (entry,) = roster_entries(file, RosterOptions(pick=pick, encoding=encoding), narrow)
    _clear_table_fields(entry.sheet)
    party.send(commands.edit_combatant(entry.id, entry.sheet, portable=True))
    party.tell_how_to_undo()


def settle(
    connection: Connection,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WHO both|fight|campaign]", help="Whose, and what counts."),
    ] = None,
) -> None:
    """Say what counts for a character who changed both in a fight and outside it. Alone, it lists them."""
    campaign = connection.where.campaign
    if not campaign.clashes:
        say("No clash waits to be settled.")
        return
    if words:
        if len(words) < 2 or words[-1].casefold() not in _SETTLEMENTS:
            raise invalid("MISSING_FIELD", "Say whose clash it is, and then: both, fight or campaign.")
        party, waiting = (
            CurrentEncounter.party(connection),
            {clash.character_id for clash in campaign.clashes},
        )
        torn = [who for who in party.view.combatants if who.id in waiting]
        key = names.pick(
            " ".join(words[:-1]), torn, "character with a clash", lambda who: [who.sheet.name]
        ).id
        oldest = next(clash for clash in campaign.clashes if clash.character_id == key)
        party.send(
            commands.settle_clash(
                oldest.encounter_id, key, Settlement.Value(f"SETTLEMENT_{words[-1].upper()}")
            )
        )
        campaign = party.client.get_campaign(party.id)
    print_open_questions(campaign)
