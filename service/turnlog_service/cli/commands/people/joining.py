"""Commands with which someone takes their seat at a server, and leaves it."""

import re
from typing import Annotated

import typer
from msgspec.structs import replace

from turnlog import names
from turnlog_service.cli.commands.people import links
from turnlog_service.cli.commands.people.invitations import introduce
from turnlog_service.cli.output import render
from turnlog_service.cli.output.render_campaign import print_campaign
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.memory import Membership
from turnlog_service.refusal import invalid

app = CommandGroup()

_JOIN_CODE = re.compile(r"(?:.*#join=|(?=[0-9a-f]{16}-))(.*)")


def _ask(connection: Connection, code: str, name: str, characters: list[str]) -> None:
    offer = connection.client.get_join_offer(code)
    if not name:
        free = names.listed(option.label for option in offer.characters)
        cause = f"In {offer.name}, " + (
            f"you can ask for: {free}." if free else "every character has a player."
        )
        raise invalid(
            "MISSING_NAME", cause, "Add your own name and any choice, as in --as NAME --play CHARACTER."
        )
    chosen = [
        names.pick(typed, offer.characters, "character on offer", lambda option: [option.label]).id
        for typed in characters
    ]
    token = connection.client.ask_to_join(code, name, chosen).token
    connection.join(replace(connection.credentials, token=token))
    # Nobody else has this token, so nobody else can put it on their phone.
    say(f"To sign in on another device: {links.link_to(connection, f'token={token}') or token}")


@app.command()
def join(
    connection: Connection,
    invitation: Annotated[str, typer.Argument(help="A token or a campaign's join code, or a link with one.")],
    name: Annotated[str, typer.Option("--as", help="With a join code: your own name.")] = "",
    play: Annotated[list[str] | None, typer.Option(help="With a join code: a character to ask for.")] = None,
) -> None:
    """Remember a token and its server for later commands, or ask to join a campaign."""
    connection.given_token = invitation = invitation.strip()
    if code := _JOIN_CODE.fullmatch(invitation):
        _ask(connection, code[1], name, play or [])
    elif name or play:
        raise invalid("BAD_OPTION", "This link already says who you are.", "Leave out --as and --play.")
    client, caller = connection.client, connection.where.caller
    campaign = client.get_campaign(caller.campaign_id) if caller.campaign_id else None
    if campaign:
        connection.memory.memberships[campaign.campaign_id] = Membership(
            campaign.name, connection.credentials
        )
    elif caller.account:
        connection.memory.account = connection.credentials
    connection.memory.joined = connection.credentials
    connection.keep()
    say(f"Joined {connection.address}. `turnlog leave` forgets it.")
    if campaign:
        if not caller.waiting:
            introduce(campaign.party, caller)
        print_campaign(campaign)
    elif caller.account:
        say(f"You are {caller.name}. `turnlog campaign list` and `turnlog list` show what is yours.")
    if fight_id := campaign.running_id if campaign else caller.encounter_id:
        view = client.get_encounter(fight_id)
        if not campaign:
            introduce(view, caller)
        render.print_view(view, hints=True)


@app.command()
def leave(connection: Connection) -> None:
    """Forget the token and the server that were joined."""
    memory = connection.memory
    if not memory.joined:
        say("No server was joined.")
        return
    say(f"Left {memory.joined.server}.")
    memory.memberships = {key: one for key, one in memory.memberships.items() if one.joined != memory.joined}
    memory.account = None if memory.account == memory.joined else memory.account
    memory.joined = None
    connection.keep()
    if others := [one.campaign for one in memory.memberships.values()]:
        say(f"`turnlog campaign use NAME` goes back to {names.listed(others)}.")
