"""`turnlog campaign`: the commands that make, pick and show campaigns, and move fights into them."""

from collections.abc import Sequence
from typing import Annotated

import typer

from turnlog import commands, names
from turnlog.v1.campaign_calls_pb2 import CampaignSummary
from turnlog.v1.campaign_pb2 import FIGHT_STATUS_RUNNING
from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.command_pb2 import Settings
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.options import (
    AsJson,
    ExternalIds,
    Named,
    Options,
    Roster,
    Ruleset,
    System,
    external_ids_in,
)
from turnlog_service.cli.commands.campaigns import party
from turnlog_service.cli.commands.combatants.roster import RosterOptions, roster_entries
from turnlog_service.cli.commands.fights import encounters
from turnlog_service.cli.commands.fights.encounters import Habits
from turnlog_service.cli.commands.fights.watch import Screen
from turnlog_service.cli.commands.people import members
from turnlog_service.cli.commands.people.accounts import Whose, account_id
from turnlog_service.cli.output import render
from turnlog_service.cli.output.confirmation import Yes, confirm
from turnlog_service.cli.output.render_campaign import print_campaign
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup, of_the_party
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import pick_ruleset, pick_system
from turnlog_service.cli.session.current_stream import listing_in, pick_id
from turnlog_service.refusal import invalid, quoted

app, campaign = CommandGroup(), CommandGroup(no_args_is_help=True)
app.add_typer(campaign, name="campaign", help="Keep a party and its players' links from fight to fight.")


def _in_the_party(entries: Sequence[Entry]) -> list[Entry]:
    """The player characters, and all who are on their side."""
    sheets = [entry.sheet for entry in entries]
    sides = {"party", *(sheet.side.casefold() for sheet in sheets if sheet.player_character and sheet.side)}
    return [
        entry for entry in entries if entry.sheet.player_character or entry.sheet.side.casefold() in sides
    ]


def _mark_the_party(entries: Sequence[Entry]) -> None:
    marked = _in_the_party(entries)
    if not any(entry.sheet.player_character for entry in marked):
        for entry in marked or entries:
            entry.sheet.player_character = True


@campaign.command()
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
    """Make a campaign, and make it the current one. A roster's foes go to its library."""
    client = connection.client
    chosen = pick_system(client.list_systems(), system)
    rules = pick_ruleset(client.list_rulesets(), ruleset or chosen.ruleset_id)
    options, ruleset_options = forms.fill_options(chosen.options, rules.options, option or ())
    entries = roster_entries(roster, reading, _mark_the_party)
    characters = _in_the_party(entries)
    creatures = [entry for entry in entries if not any(entry is one for one in characters)]
    setup = [commands.add_combatants(*characters)] if characters else []
    made = client.create_campaign(
        chosen.id,
        " ".join(name or ()),
        options=options,
        ruleset_id=rules.id,
        ruleset_options=ruleset_options,
        settings=habits.over(Settings()),
        commands=setup + [commands.save_creatures(*creatures)] * bool(creatures),
        external_ids=external_ids_in(external_id),
    )
    connection.where.remember(made.campaign_id, made.campaign_id)
    say(f"Created campaign {made.campaign_id}.")
    if creatures:
        say(f"Not of the party, so they went to the library: {names.listed(made.library)}.")
        made.ClearField("library")
    print_campaign(made)
    say(
        "Next: turnlog campaign invite NAME CHARACTER for each player, and turnlog new NAME for a fight",
        "dim",
    )


@campaign.command("list")
def list_campaigns(connection: Connection, account: Whose = "", as_json: AsJson = False) -> None:
    """List the campaigns, newest first."""
    where = connection.where
    if where.caller.campaign_id and not account:
        joined = {key: one.campaign for key, one in connection.memory.memberships.items()}
        joined[where.campaign_id] = where.campaign.name
        found = [CampaignSummary(campaign_id=key, name=name) for key, name in joined.items()]
    else:
        found = list(
            connection.client.list_campaigns(page_size=500, account_id=account_id(connection, account))
        )
    if as_json:
        render.print_json(*found)
        return
    rows = []
    for one in found:
        mark = "*" if one.campaign_id == where.campaign_id else ""
        rows.append(
            (mark, one.name, one.system_id, one.problem, render.date(one.created_ms), one.campaign_id)
        )
    empty = "There are no campaigns. Make one with `turnlog campaign new`."
    render.print_table(["", "Name", "System", "Problem", "Created", "Id"], rows, empty)


@campaign.command()
def use(connection: Connection, name: Named) -> None:
    """Make a campaign the current one: one of your own, or one that you have joined."""
    typed, joined = " ".join(name), connection.memory.memberships
    # The token in use may have ended, so the server is not asked first.
    known = {} if connection.given_token else {key: one.campaign for key, one in joined.items()}
    if typed in known or names.matches(typed, known.values(), lambda one: [one]):
        key = pick_id(typed, known, "campaign")
        connection.join(joined[key].joined)
    else:
        as_member = known and any(one.joined == connection.memory.joined for one in joined.values())
        if as_member and (connection.memory.account or connection.from_folder("owner-token")):
            connection.join(connection.memory.account)
        key = connection.where.find_campaign(typed)
    view = connection.client.get_campaign(key)
    connection.where.remember(view.campaign_id, view.campaign_id)
    print_campaign(view)


@campaign.command()
def show(connection: Connection, as_json: AsJson = False) -> None:
    """Show the party, the fights, and what waits for the game master."""
    (render.print_json if as_json else print_campaign)(connection.where.campaign)


@campaign.command()
def watch(connection: Connection, as_json: AsJson = False) -> None:
    """Follow the group from fight to fight, until you interrupt it."""
    campaign_id = connection.where.campaign.campaign_id
    with Screen(connection.client, as_json) as screen:
        if as_json:
            for answer in connection.client.watch_campaign(campaign_id):
                render.print_json(answer)
        else:
            screen.follow_campaign(campaign_id)


campaign.command(help="Rename the campaign.")(of_the_party(encounters.rename))
campaign.command(help="Show or change its name, external ids, and what its fights begin with.")(
    of_the_party(encounters.configure)
)


@campaign.command()
def move(
    connection: Connection,
    fight: Annotated[list[str] | None, typer.Argument(help="By default, the current one.")] = None,
    characters: Annotated[
        bool, typer.Option(help="Its player characters join the party, unless it has one of that name.")
    ] = True,
) -> None:
    """Move a fight that has no campaign into this one, for good."""
    client, where = connection.client, connection.where
    # The fight is not in the campaign yet, so neither may be looked for by way of the other.
    outside = connection.stream_named(where.named_encounter, "")
    fight_id = outside.find_encounter(" ".join(fight)) if fight else outside.looked_at
    before = connection.stream_named("", where.named_campaign).campaign
    view = client.move_encounter(fight_id, before.campaign_id, adopt_characters=characters)
    after, known = client.get_campaign(before.campaign_id), {who.id for who in before.party.combatants}
    say(f"{view.name} is now a fight of {after.name}.")
    if new := [who.sheet.name for who in after.party.combatants if who.id not in known]:
        say(f"New in the party: {names.listed(new)}.")
    listing = listing_in(after, fight_id)
    apart = [w for w in view.combatants if w.sheet.player_character and w.id not in listing.character_ids]
    if apart and listing.status == FIGHT_STATUS_RUNNING:
        told = names.listed(who.sheet.name for who in apart)
        say(f"These are not the party's own, so what happens to them stays in this fight: {told}.", "yellow")
    if fight_id == where.current_id:
        connection.where.remember(fight_id, after.campaign_id)


@campaign.command()
def find(
    connection: Connection,
    external_id: Annotated[str, typer.Argument(metavar="PROGRAM=ID")],
    as_json: AsJson = False,
) -> None:
    """Find the campaigns, fights and members that have an id in another program."""
    client, ((program, key),) = connection.client, external_ids_in([external_id]).items()
    found = client.find_external_id(program, key)
    for match in found:
        if as_json:
            render.print_json(match)
        elif match.encounter_id:
            say(f"The fight {client.get_encounter(match.encounter_id).name} ({match.encounter_id})")
        else:
            view = client.get_campaign(match.campaign_id)
            member = "".join(f"{one.name} ({one.id}) in" for one in view.members if one.id == match.member_id)
            say(f"{member + ' the' if member else 'The'} campaign {view.name} ({view.campaign_id})")
    if not found:
        say("Nothing has that id.", stderr=True)


@campaign.command()
def delete(connection: Connection, name: Named, yes: Yes = False) -> None:
    """Remove a campaign with its fights and links for good."""
    client, typed = connection.client, " ".join(name)
    if not typed.strip():
        raise invalid(
            "MISSING_FIELD", "Name the campaign to delete.", "`turnlog campaign list` has them all."
        )
    # The list also has those that cannot be opened.
    key = connection.where.find_campaign(typed)
    called = next((one.name for one in client.list_campaigns(page_size=500) if one.campaign_id == key), typed)
    confirm(f"delete {quoted(called)} and all its fights for good", typed, called, key, yes)
    client.delete_campaign(key)
    connection.where.forget(key)
    say(f"Deleted {called} ({key}).")


campaign.command()(party.settle)
campaign.add_typer(members.group)
