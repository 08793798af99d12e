"""Commands that look at a fight, write into its log, or take things back."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

import typer

from turnlog import commands, names
from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import Event
from turnlog.v1.view_pb2 import View
from turnlog_service.cli.arguments.options import AsJson, number
from turnlog_service.cli.output import render
from turnlog_service.cli.output.render_campaign import print_campaign, print_place
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.refusal import invalid

app = CommandGroup()

Words = Annotated[list[str], typer.Argument(help="The text.")]
Steps = Annotated[int, typer.Argument(min=1, help="How many revisions.")]

_KINDS = [field.name for field in Event.DESCRIPTOR.oneofs_by_name["kind"].fields]


@app.command()
def show(
    connection: Connection,
    at: Annotated[int | None, number("--at", "Just after it.", metavar="REVISION")] = None,
    round: Annotated[int | None, number("--round", "As its turns began.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the order, the combatants and what is awaited: now, or in the past."""
    if at is not None and round is not None:
        raise invalid("BAD_MOMENT", "Give --at or --round, not both.")
    now, group = at is None and round is None, connection.where.group
    if group and group.you.waiting and not as_json:
        print_campaign(group)
        return
    view = connection.client.get_encounter(connection.where.looked_at, revision=at, round=round)
    if as_json:
        render.print_json(view)
    elif now:
        print_place(connection.client, view, group)
    else:
        render.print_view(view)


def _combatant_ever(fight: CurrentEncounter, typed: str) -> str:
    """The log also knows those who have left the fight."""
    known = {
        logged.event.combatant_added.combatant_id: logged.event.combatant_added.sheet.name
        for revision in fight.client.list_events(fight.id, kinds=["combatant_added"], page_size=1000)
        for logged in revision.events
    }
    present = {who.id: who.sheet.name for who in fight.view.combatants}
    known = {key: name for key, name in known.items() if name not in present.values()} | present
    return names.pick(typed, known, "combatant", lambda key: [known[key]])


@app.command()
def log(
    connection: Connection,
    round: Annotated[int | None, number("--round", "0 is the set-up.")] = None,
    combatant: Annotated[str, typer.Option("--combatant", "--who", help="Events that name them.")] = "",
    sender: Annotated[str, typer.Option(help="Events from the participant with this whole name.")] = "",
    kind: Annotated[list[str] | None, typer.Option(help="Such as rolled or damaged.")] = None,
    after: Annotated[int, number("--after", "Start after it.", metavar="REVISION")] = 0,
    as_json: AsJson = False,
) -> None:
    """Print the history: revision, time, sender and what happened."""
    typed_kinds = ",".join(kind).split(",") if kind else ()
    revisions = connection.client.list_events(
        connection.where.looked_at,
        after_revision=after,
        round=round,
        combatant_id=_combatant_ever(CurrentEncounter(connection, stay=True), combatant) if combatant else "",
        sender=sender,
        kinds=[names.pick(typed, _KINDS, "kind of event", lambda name: [name]) for typed in typed_kinds],
        page_size=1000,
    )
    empty = True
    for revision in revisions:
        shown = [logged for logged in revision.events if logged.text]
        empty &= not shown
        if as_json:
            render.print_json(revision)
        elif shown:
            event = shown[0].event
            time = datetime.fromtimestamp(event.time_ms / 1000)
            lead = f"{event.revision:4}  {time:%H:%M}  {event.sender.name:12} "
            for index, logged in enumerate(shown):
                render.print_event(logged, " " * len(lead) if index else lead, numbered=True)
    if empty:
        say("No event fits.", stderr=True)


@app.command()
def note(
    connection: Connection,
    text: Words,
    public: Annotated[bool, typer.Option("--public", help="Show it to everyone.")] = False,
) -> None:
    """Write a note into the log, for you and the game master."""
    CurrentEncounter(connection).send(commands.add_note(" ".join(text), public=public))


def _travel(
    connection: Connection, steps: int, target: Callable[[View], int], command: Callable[[int], Command]
) -> None:
    connection.where.check_undo_is_clear()
    fight = CurrentEncounter(connection, stay=True)
    for _ in range(steps):
        fight.send(command(target(fight.view)), quiet=True)
    render.print_view(fight.view, hints=True)


@app.command()
def undo(connection: Connection, steps: Steps = 1) -> None:
    """Take back the latest revision."""
    _travel(connection, steps, lambda view: view.undo_revision, commands.undo)


@app.command()
def redo(connection: Connection, steps: Steps = 1) -> None:
    """Restore the revision undone last."""
    _travel(connection, steps, lambda view: view.redo_revision, commands.redo)


@app.command()
def entropy(connection: Connection, text: Words) -> None:
    """Mix text of your own into all later rolls."""
    CurrentEncounter(connection).send(commands.add_entropy(" ".join(text)))


@app.command()
def rotate(connection: Connection) -> None:
    """Reveal the seeds used so far, so that their rolls can be checked, and commit to new ones."""
    CurrentEncounter(connection).send(commands.rotate_seed())
