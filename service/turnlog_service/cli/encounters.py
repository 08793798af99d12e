"""Commands that make, pick and configure encounters."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Annotated

import typer
from google.protobuf.json_format import MessageToDict

from turnlog import commands
from turnlog.v1.command_pb2 import Settings
from turnlog_service.cli import forms, render
from turnlog_service.cli.connection import Connection, connected
from turnlog_service.cli.current import CurrentEncounter, pick_ruleset, pick_system
from turnlog_service.cli.options import AsJson, Options, Roster, Ruleset, System, number, spread
from turnlog_service.cli.roster import RosterOptions, roster_entries
from turnlog_service.cli.terminal import draw, say

app = typer.Typer()


@dataclass
class Habits:
    auto_roll: Annotated[bool | None, typer.Option(help="Make every roll as soon as it is due.")] = None
    forbid_player_entered_rolls: Annotated[
        bool | None,
        typer.Option("--no-player-faces/--player-faces", help="Whether players may enter physical dice."),
    ] = None
    forbid_player_damage: Annotated[
        bool | None,
        typer.Option("--no-player-damage/--player-damage", help="Whether players may damage and heal."),
    ] = None
    hide_odds: Annotated[
        bool | None, typer.Option("--no-odds/--odds", help="Whether anyone is shown odds.")
    ] = None
    turn_seconds: Annotated[int | None, number("--turn-seconds", "A turn clock for screens; 0 for none.")] = (
        None
    )

    def over(self, settings: Settings) -> Settings:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return Settings(**MessageToDict(settings, preserving_proto_field_name=True) | given)


@app.command()
@connected
@spread("habits")
@spread("reading")
def new(
    connection: Connection,
    reading: RosterOptions,
    habits: Habits,
    name: Annotated[list[str] | None, typer.Argument(help="Players can see it.", show_default=False)] = None,
    system: System = "",
    ruleset: Ruleset = "",
    option: Options = None,
    roster: Roster = None,
) -> None:
    """Make an encounter, and make it the current one."""
    chosen, entries = pick_system(connection.client.list_systems(), system), roster_entries(roster, reading)
    rules = pick_ruleset(connection.client.list_rulesets(), ruleset or chosen.ruleset_id)
    options, ruleset_options = forms.fill_options(chosen.options, rules.options, option or ())
    view = connection.client.create_encounter(
        chosen.id,
        " ".join(name or ()),
        options=options,
        ruleset_id=rules.id,
        ruleset_options=ruleset_options,
        settings=habits.over(Settings()),
        commands=[commands.add_combatants(*entries)] if entries else (),
    )
    say(f"Created encounter {view.encounter_id}.")
    connection.remember(view.encounter_id)
    render.print_view(view, hints=True)


@app.command("list")
@connected
def list_encounters(connection: Connection, as_json: AsJson = False) -> None:
    """List the encounters, newest first."""
    current, rows = connection.memory.encounters.get(connection.address), []
    for one in connection.client.list_encounters(page_size=500):
        if as_json:
            render.print_json(one)
        created = f"{datetime.fromtimestamp(one.created_ms / 1000):%Y-%m-%d %H:%M}"
        state = one.problem or render.stage(one.phase, one.round)
        rows.append(
            ("*" * (one.encounter_id == current), one.name, one.system_id, state, created, one.encounter_id)
        )
    if rows and not as_json:
        draw(render.table(["", "Name", "System", "State", "Created", "Id"], rows))
    elif not as_json:
        say("There are no encounters. Make one with `turnlog new`.")


@app.command()
@connected
def use(connection: Connection, name: Annotated[list[str], typer.Argument(help="A name or an id.")]) -> None:
    """Make an encounter the current one."""
    view = connection.client.get_encounter(connection.find_encounter(" ".join(name)))
    connection.remember(view.encounter_id)
    render.print_view(view, hints=True)


@app.command()
@connected
@spread("habits")
def configure(
    connection: Connection,
    habits: Habits,
    name: Annotated[str, typer.Option(help="A new name.")] = "",
    option: Options = None,
) -> None:
    """Show or change the encounter's name, options and settings."""
    fight = CurrentEncounter(connection)
    if name or option or habits != Habits():
        view = fight.view
        own, of_ruleset = forms.fill_options(fight.system.options, fight.ruleset.options, option or ())
        change = commands.configure(
            name=name,
            settings=habits.over(view.settings),
            options=MessageToDict(view.options) | own if own else None,
            ruleset_options=MessageToDict(view.ruleset_options) | of_ruleset if of_ruleset else None,
        )
        fight.send(change)
    settings = fight.view.settings
    flags = [
        "--auto-roll" if settings.auto_roll else "--no-auto-roll",
        "--no-player-faces" if settings.forbid_player_entered_rolls else "--player-faces",
        "--no-player-damage" if settings.forbid_player_damage else "--player-damage",
        "--no-odds" if settings.hide_odds else "--odds",
        f"--turn-seconds {settings.turn_seconds}",
    ]
    say(f"Settings: {' '.join(flags)}")
    options = dict.fromkeys(
        (*forms.words_of(fight.view.options), *forms.words_of(fight.view.ruleset_options))
    )
    say(f"Options: {' '.join(options) or 'the defaults'}")
    say(f"Ruleset: {fight.view.ruleset_id}")
