"""Commands that make, pick and configure encounters."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Annotated

import typer
from google.protobuf.json_format import MessageToDict

from turnlog import commands
from turnlog.text import stage
from turnlog.v1.campaign_pb2 import FIGHT_STATUS_PAST
from turnlog.v1.command_pb2 import Settings
from turnlog.v1.encounter_pb2 import EncounterSummary
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_PARTY, PHASE_UNSPECIFIED, View
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.options import (
    AsJson,
    ExternalIds,
    Options,
    Roster,
    Ruleset,
    System,
    external_ids_in,
    number,
)
from turnlog_service.cli.commands.combatants.roster import RosterOptions, roster_entries
from turnlog_service.cli.commands.people.accounts import Whose, account_id
from turnlog_service.cli.output import render
from turnlog_service.cli.output.render_campaign import print_place
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter, pick_ruleset, pick_system
from turnlog_service.refusal import not_now

app = CommandGroup()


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
def new(
    connection: Connection,
    reading: RosterOptions,
    habits: Habits,
    name: Annotated[list[str] | None, typer.Argument(help="Players can see it.")] = None,
    system: System = "",
    ruleset: Ruleset = "",
    option: Options = None,
    roster: Roster = None,
    external_id: ExternalIds = None,
) -> None:
    """Make an encounter, and make it the current one.

    With --campaign, or with no --system, it is prepared in the campaign, unseen by its players.
    """
    client, where = connection.client, connection.where
    in_campaign = where.named_campaign or where.caller.campaign_id or (where.campaign_id and not system)
    usual = client.get_campaign(where.campaign_id).party if in_campaign else View()
    chosen = pick_system(client.list_systems(), system or usual.system_id)
    rules = pick_ruleset(client.list_rulesets(), ruleset or usual.ruleset_id or chosen.ruleset_id)
    options, ruleset_options = forms.fill_options(chosen.options, rules.options, option or ())
    entries = roster_entries(roster, reading)
    view = client.create_encounter(
        chosen.id,
        " ".join(name or ()),
        options=(MessageToDict(usual.options) if chosen.id == usual.system_id else {}) | options,
        ruleset_id=rules.id,
        ruleset_options=(MessageToDict(usual.ruleset_options) if rules.id == usual.ruleset_id else {})
        | ruleset_options,
        settings=habits.over(usual.settings),
        commands=[commands.add_combatants(*entries)] if entries else (),
        campaign_id=usual.encounter_id,
        external_ids=external_ids_in(external_id),
    )
    say(f"Created encounter {view.encounter_id}.")
    if in_campaign:
        say(
            f"It is prepared in {usual.name}. The party joins when it starts, "
            "and until then no player sees it."
        )
    elif where.campaign_id:
        say("It is in no campaign. `turnlog campaign move` puts it into the current one.", "yellow")
    connection.where.remember(view.encounter_id, view.campaign_id)
    render.print_view(view, hints=True)


def _summaries(connection: Connection, account: str) -> Iterable[EncounterSummary]:
    where = connection.where
    if not where.follows:
        within = where.campaign_id if where.named_campaign else ""
        return connection.client.list_encounters(
            page_size=500, campaign_id=within, account_id=account_id(connection, account)
        )
    # A player has only what the campaign tells of its fights.
    return [
        EncounterSummary(
            encounter_id=one.encounter_id,
            name=one.name,
            phase=PHASE_ENDED if one.status == FIGHT_STATUS_PAST else PHASE_UNSPECIFIED,
        )
        for one in reversed(where.campaign.fights)
    ]


@app.command("list")
def list_encounters(connection: Connection, account: Whose = "", as_json: AsJson = False) -> None:
    """List the encounters, newest first. With --campaign, only its fights."""
    found, where = list(_summaries(connection, account)), connection.where
    if as_json:
        render.print_json(*found)
        return
    campaigns: dict[str, str] = {}
    if where.caller.account and any(one.campaign_id for one in found):
        listed = connection.client.list_campaigns(page_size=500, account_id=account_id(connection, account))
        campaigns = {one.campaign_id: one.name for one in listed}
    rows = []
    for one in found:
        if where.follows:
            state = "past" if one.phase == PHASE_ENDED else "running"
        else:
            state = one.problem or stage(one.phase, one.round)
        mark, campaign = "*" * (one.encounter_id == where.current_id), campaigns.get(one.campaign_id, "")
        rows.append(
            (mark, one.name, campaign, one.system_id, state, render.date(one.created_ms), one.encounter_id)
        )
    empty = "There are no encounters." + ("" if where.follows else " Make one with `turnlog new`.")
    render.print_table(["", "Name", "Campaign", "System", "State", "Created", "Id"], rows, empty)


@app.command()
def use(connection: Connection, name: Annotated[list[str], typer.Argument(help="A name or an id.")]) -> None:
    """Make an encounter the current one. `use party` goes back to following the campaign's group."""
    if connection.where.follows:
        cause = "Your link follows the group into each fight."
        raise not_now("FOLLOWS_THE_GROUP", cause, "To look at another, add -e NAME, or `-e party`.")
    view = connection.client.get_encounter(connection.where.find_encounter(" ".join(name)))
    connection.where.remember(
        view.encounter_id, "" if connection.where.caller.encounter_id else view.campaign_id
    )
    print_place(connection.client, view)


def _check_may_rename(connection: Connection, fight: CurrentEncounter) -> None:
    """Between fights, whoever says no more than "rename" is likely to mean the last fight."""
    if fight.view.phase == PHASE_PARTY and not connection.where.named_encounter:
        way_out = "Name a fight with -e NAME, or use `turnlog campaign rename`."
        raise not_now("NO_FIGHT", "No fight is current, so this would rename the campaign.", way_out)


@app.command()
def rename(
    connection: Connection,
    name: Annotated[list[str], typer.Argument(help="The new name.")],
) -> None:
    """Rename the encounter, also after its end."""
    fight = CurrentEncounter(connection, stay=True)
    _check_may_rename(connection, fight)
    old = fight.view.name
    new = fight.client.configure(fight.id, name=" ".join(name)).view.name
    say(f"{'The campaign ' * (fight.view.phase == PHASE_PARTY)}{old} is now called {new}.")


@app.command()
def copy(
    connection: Connection,
    name: Annotated[list[str] | None, typer.Argument(help="By default, the old name.")] = None,
) -> None:
    """Prepare the encounter again as it was set up, without a campaign's party, and make that the current
    one."""
    view = connection.client.fork_encounter(connection.where.looked_at, name=" ".join(name or ()), copy=True)
    say(f"Created encounter {view.encounter_id}.")
    connection.where.remember(view.encounter_id, view.campaign_id)
    render.print_view(view, hints=True)


@app.command()
def configure(
    connection: Connection,
    habits: Habits,
    name: Annotated[str, typer.Option(help="A new name.")] = "",
    option: Options = None,
    external_id: ExternalIds = None,
) -> None:
    """Show or change the encounter's name, options, settings and external ids."""
    fight = CurrentEncounter(connection, stay=True)
    if name:
        _check_may_rename(connection, fight)
    if name or option or external_id or habits != Habits():
        view = fight.view
        own, of_ruleset = forms.fill_options(fight.system.options, fight.ruleset.options, option or ())
        change = commands.configure(
            name=name,
            settings=habits.over(view.settings) if habits != Habits() else None,
            external_ids=external_ids_in(external_id),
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
    if ids := [f"{program}={key}" for program, key in sorted(fight.view.external_ids.items())]:
        say(f"External ids: {' '.join(ids)}")
