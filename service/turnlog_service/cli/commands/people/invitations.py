"""Commands that let people in and out: the guests of a fight, and the members of a campaign."""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from turnlog import names
from turnlog.v1 import access_pb2 as pb
from turnlog.v1.view_pb2 import PHASE_PARTY, View
from turnlog_service.cli.arguments.options import AsJson, ExternalIds, external_ids_in
from turnlog_service.cli.commands.people import links
from turnlog_service.cli.output.confirmation import Yes, confirm
from turnlog_service.cli.output.render_campaign import played, print_people, role
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.refusal import quoted

app = CommandGroup()

Person = Annotated[str, typer.Argument(help="A participant's name or id.")]
Theirs = Annotated[list[str] | None, typer.Argument(help="A player's combatants.")]

_ROLES = {"player": pb.ROLE_PLAYER, "spectator": pb.ROLE_SPECTATOR, "gm": pb.ROLE_GAME_MASTER}


def introduce(view: View, person: pb.Participant, everyone: Sequence[pb.Participant] = ()) -> None:
    """Also says who of `everyone` has one of the same combatants."""
    if person.role == pb.ROLE_PLAYER or person.waiting:
        say(f"{person.name} plays {played(view, person) or 'nobody yet: see `turnlog assign`'}.")
    else:
        say(f"{person.name} is {'the' if person.role == pb.ROLE_OWNER else 'a'} {role(person)}.")
    for other in everyone:
        shared = pb.Participant(combatant_ids={*other.combatant_ids} & {*person.combatant_ids})
        if shared.combatant_ids and other.id != person.id and not (other.revoked or other.waiting):
            say(f"{other.name} plays {played(view, shared)} too.", "yellow")


def find_person(
    typed: str, everyone: Sequence[pb.Participant], *, revoked: bool = False, what: str = "participant"
) -> pb.Participant:
    """With `revoked`, one of those will do if nobody else fits."""
    invited = [person for person in everyone if not person.revoked]
    found: list[pb.Participant] = []
    for people in (invited, everyone if revoked else ()):
        found = found or [person for person in people if person.id == typed]
        found = found or names.matches(typed, people, lambda person: [person.name])
    # Two may have one name, so a refusal shows the ids.
    return names.pick(typed, found or invited, what, lambda p: [f"{p.name} ({p.id})", p.name, p.id])


def _everyone(connection: Connection) -> list[tuple[pb.Participant, CurrentEncounter]]:
    """A fight's guests and its campaign's members, each with where their combatants are."""
    fight = CurrentEncounter(connection, stay=True)
    places = [fight]
    if fight.view.campaign_id not in ("", fight.id) and not connection.where.caller.encounter_id:
        places.append(CurrentEncounter(connection, encounter_id=fight.view.campaign_id))
    return [(person, place) for place in places for person in place.client.list_participants(place.id)]


def _find(connection: Connection, typed: str) -> tuple[pb.Participant, CurrentEncounter]:
    everyone = _everyone(connection)
    found = find_person(typed, [person for person, _ in everyone])
    return next((person, place) for person, place in everyone if person is found)


@app.command()
def invite(
    connection: Connection,
    name: Annotated[str, typer.Argument(help="The person's name. Everyone can see it.")],
    combatants: Theirs = None,
    role: Annotated[Literal["player", "spectator", "gm"], typer.Option(case_sensitive=False)] = "player",
    external_id: ExternalIds = None,
    as_json: AsJson = False,
) -> None:
    """Make a token for a player, a spectator or another game master."""
    fight = CurrentEncounter(connection, stay=True)
    ids, for_good = external_ids_in(external_id), fight.view.phase == PHASE_PARTY
    members = fight.client.list_participants(fight.id) if for_good else []
    made = fight.client.invite(
        fight.id, name, role=_ROLES[role], combatant_ids=fight.ids(combatants), external_ids=ids
    )
    if not as_json:
        introduce(fight.view, made.participant, members)
    links.hand_over(connection, made, as_json)
    if fight.view.campaign_id and not for_good:
        say(
            "This link is for this fight only. `turnlog campaign invite` gives one for all.",
            "yellow",
            stderr=True,
        )
    if any(one.name.casefold() == made.participant.name.casefold() and not one.revoked for one in members):
        advice = "For a lost link use `turnlog campaign relink`, which ends the old one."
        say(f"Another member is called {made.participant.name}. {advice}", "yellow", stderr=True)


@app.command()
def people(connection: Connection) -> None:
    """List who was invited."""
    print_people((person, place.view) for person, place in _everyone(connection))


@app.command()
def assign(connection: Connection, name: Person, combatants: Theirs = None) -> None:
    """Replace a player's combatants."""
    person, place = _find(connection, name)
    changed = place.client.assign_combatants(place.id, person.id, place.ids(combatants))
    introduce(place.view, changed, place.client.list_participants(place.id))


@app.command()
def revoke(connection: Connection, name: Person, yes: Yes = False) -> None:
    """End a participant's token and open streams. For a campaign's member it asks first."""
    person, place = _find(connection, name)
    if person.campaign_id and not person.waiting:
        deed = f"end the link of {quoted(person.name)} to all fights of {quoted(place.view.name)}"
        confirm(deed, name, person.name, person.id, yes)
    say(f"The token of {place.client.revoke(place.id, person.id).name} no longer works.")


@app.command()
def link(connection: Connection) -> None:
    """Print a link that signs one browser in as the owner. It works once, within an hour."""
    code = connection.client.create_sign_in()
    say(f"Open: {connection.page or 'ADDRESS-OF-THE-PAGE'}/#signin={code}")
