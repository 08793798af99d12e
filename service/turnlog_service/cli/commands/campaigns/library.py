"""`turnlog library`: the game master's own creatures in a campaign."""

from typing import Annotated

import typer

from turnlog import commands, names
from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.effect_pb2 import EffectPlan
from turnlog.v1.view_pb2 import CombatantView
from turnlog_service.cli.arguments.options import Anyone, AsJson, Roster
from turnlog_service.cli.commands.combatants.bestiary import print_creature
from turnlog_service.cli.commands.combatants.roster import RosterOptions, roster_entries
from turnlog_service.cli.output import previews
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.refusal import denied, invalid, quoted

app, library = CommandGroup(), CommandGroup(no_args_is_help=True)
app.add_typer(library, name="library", help="Keep creatures of your own for `add --monster`.")


def _creature(who: CombatantView) -> Entry:
    """Without what holds in one fight alone. Regeneration is a part of them."""
    entry = Entry(sheet=who.sheet, portable=True)
    if who.sheet.group and who.sheet.name.removeprefix(who.sheet.group).strip().isdigit():
        entry.sheet.name = who.sheet.group
    for name in ("group", "visibility", "surprised", "external_ids"):
        entry.sheet.ClearField(name)
    entry.effects.extend(
        EffectPlan(name=effect.name, recurring=effect.recurring, secret=effect.secret)
        for effect in who.effects
        if effect.recurring.healing and not (effect.HasField("expiry") or effect.concentration)
    )
    return entry


@library.command()
def save(
    connection: Connection,
    reading: RosterOptions,
    who: Anyone = None,
    roster: Roster = None,
    rename: Annotated[str, typer.Option("--as", help="Another name for it there.")] = "",
) -> None:
    """Save combatants of the current fight, or a file's creatures. Each replaces the one of its name."""
    campaign, entries = connection.where.campaign, roster_entries(roster, reading)
    if who:
        creatures = map(_creature, CurrentEncounter(connection, stay=True).several(who))
        entries += {entry.sheet.name: entry for entry in creatures}.values()
    if not entries:
        raise invalid("MISSING_NAME", "That saves nobody.", "Name a combatant, or give a file with --roster.")
    if rename and len(entries) > 1:
        raise invalid("NAME_TAKEN", "--as is for one creature.", "Save them one at a time.")
    entries[0].sheet.name = rename or entries[0].sheet.name
    (logged, *_) = connection.client.save_creatures(campaign.campaign_id, *entries).events
    saved = [entry.sheet.name for entry in logged.event.library_changed.saved]
    say(f"Saved in the library of {campaign.name}: {names.listed(dict.fromkeys(saved))}.")
    known = {name.casefold() for name in campaign.library}
    if replaced := [name for name in saved if name.casefold() in known]:
        say(f"That replaces the earlier {names.listed(replaced)}.", "yellow")


@library.command("list")
def list_creatures(
    connection: Connection,
    name: Annotated[list[str] | None, typer.Argument(help="Show this one whole.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the library's creatures, or show one."""
    campaign = connection.where.campaign
    found = connection.client.search_bestiary(
        campaign_id=campaign.campaign_id, page_size=max(1, len(campaign.library))
    )
    entries = [entry for entry in found.entries if entry.sheet.name in found.library_names]
    if name:
        entries = [names.pick(" ".join(name), entries, "creature", lambda entry: [entry.sheet.name])]
    if as_json:
        previews.print_json(entries)
    elif name:
        print_creature(entries[0])
    elif entries:
        previews.print_table(entries)
    else:
        say(f"The library of {campaign.name} is empty. See `turnlog library save`.")


@library.command()
def remove(
    connection: Connection,
    name: Annotated[list[str], typer.Argument(help="Its whole name.")],
) -> None:
    """Take a creature out of the library, for good. Fights keep their copies."""
    campaign, typed = connection.where.campaign, " ".join(name)
    if connection.where.follows:
        raise denied("GAME_MASTER_ONLY", "Only the game master has a library.")
    found = names.pick(typed, campaign.library, "creature", lambda one: [one])
    if found.casefold() != typed.strip().casefold():
        raise invalid(
            "PARTIAL_NAME", f"Did you mean {quoted(found)}?", "This cannot be undone, so give the whole name."
        )
    connection.client.submit(campaign.campaign_id, commands.remove_creatures(found))
    say(f"{found} is no longer in the library of {campaign.name}.")
