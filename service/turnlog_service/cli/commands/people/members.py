"""The commands of `turnlog campaign` that let people in and out."""

from typing import Annotated
from urllib.parse import urlsplit

import typer

from turnlog_service.cli.arguments.options import AsJson, ExternalIds, external_ids_in
from turnlog_service.cli.commands.people import invitations, links
from turnlog_service.cli.commands.people.invitations import Person, Theirs, find_person, introduce
from turnlog_service.cli.output.render_campaign import print_people
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup, of_the_party
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.refusal import not_now, quoted

group = CommandGroup()

group.command(help="Give someone one link for all the campaign's fights.")(of_the_party(invitations.invite))
group.command(help="Replace a player's characters.")(of_the_party(invitations.assign))
group.command(help="End a member's link, or turn a newcomer away.")(of_the_party(invitations.revoke))


@group.command()
def members(connection: Connection) -> None:
    """List the members, and those who ask to join."""
    campaign = connection.where.campaign
    print_people((member, campaign.party) for member in campaign.members)


@group.command()
def member(
    connection: Connection,
    name: Person,
    rename: Annotated[str, typer.Option(help="A new name.")] = "",
    external_id: ExternalIds = None,
) -> None:
    """Show a member, or change their name or their ids in other programs."""
    party = CurrentEncounter.party(connection)
    key = find_person(name, party.client.list_participants(party.id)).id
    if rename or external_id:
        party.client.edit_member(party.id, key, name=rename, external_ids=external_ids_in(external_id))
    print_people((one, party.view) for one in party.client.list_participants(party.id) if one.id == key)


@group.command()
def relink(connection: Connection, name: Person, as_json: AsJson = False) -> None:
    """Give a member a new link, which ends the old one. It also lets a revoked member back in."""
    client, campaign_id = connection.client, connection.where.campaign.campaign_id
    person = find_person(name, client.list_participants(campaign_id), revoked=True)
    made = client.replace_link(campaign_id, person.id)
    if not as_json:
        say(f"{person.name} has a new link, and the old one no longer works.")
    links.hand_over(connection, made, as_json)
    if connection.credentials == connection.memory.joined and person.id == connection.where.caller.id:
        say("That was your own. Join with the new one.", "yellow", stderr=True)


@group.command()
def admit(connection: Connection, name: Person, characters: Theirs = None) -> None:
    """Let in someone who has asked to join, with the characters that they asked for or with these."""
    party = CurrentEncounter.party(connection)
    client, everyone = party.client, party.client.list_participants(party.id)
    waiting = [person for person in everyone if person.waiting and not person.revoked]
    if not waiting:
        cause = f"Nobody is waiting, so {quoted(name)} cannot be let in."
        raise not_now("NOBODY_WAITS", cause, "`turnlog campaign open` shows the link with which they ask.")
    person = find_person(name, waiting, what="newcomer")
    if characters:
        client.assign_combatants(party.id, person.id, party.ids(characters))
    client.edit_member(party.id, person.id, admit=True)
    everyone = client.list_participants(party.id)
    introduce(party.view, next(one for one in everyone if one.id == person.id), everyone)


@group.command("open")
def open_joining(connection: Connection) -> None:
    """Show a link and a QR code with which newcomers ask for a character."""
    client, campaign = connection.client, connection.where.campaign
    if not campaign.join_code:
        client.set_joining(campaign.campaign_id, True)
        campaign = client.get_campaign(campaign.campaign_id)
    if link := links.link_to(connection, f"join={campaign.join_code}"):
        links.print_qr_code(link)
        say(f"Link: {link}")
        if urlsplit(link).hostname in ("127.0.0.1", "localhost", "::1"):
            say("Only this machine can open it. For phones, use `turnlog serve --host 0.0.0.0`.", "yellow")
    else:
        say(f"Link: ADDRESS-OF-THE-PAGE/#join={campaign.join_code}")
    links.print_join_command(connection, campaign.join_code)
    say("`turnlog campaign admit NAME` lets each one in, and `turnlog campaign close` ends this link.", "dim")


@group.command("close")
def close_joining(connection: Connection) -> None:
    """End the link for newcomers. Those who have asked can still be let in."""
    campaign = connection.where.campaign
    connection.client.set_joining(campaign.campaign_id, False)
    say(f"{campaign.name} is closed to newcomers.")
