"""Exports and imports, forks, deletion and backups."""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_OWNER
from turnlog.v1.audit_pb2 import EXPORT_FORMAT_ARCHIVE
from turnlog_service.cli.commands.audit.options import (
    Archive,
    AsSpectator,
    Format,
    Kind,
    Output,
    Secrets,
    format_for,
    is_public,
    unused,
)
from turnlog_service.cli.output.confirmation import Yes, confirm
from turnlog_service.cli.output.files import STANDARD, opened, progress, save, written
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import pick_system
from turnlog_service.refusal import invalid, not_now, quoted

app = CommandGroup()


@app.command()
def export(
    connection: Connection,
    output: Output = None,
    kind: Format = None,
    as_spectator: AsSpectator = False,
    secrets: Secrets = False,
) -> None:
    """Save the encounter as an archive, a transcript, a spreadsheet or a report.

    An archive holds all that you can see. The others are for the group, and hold no secrets unless asked.
    With --campaign and no --encounter, or between fights, it saves the campaign with all its fights.
    """
    where = connection.where
    stream_id = where.campaign_id if where.named_campaign and not where.named_encounter else where.looked_at
    chosen = format_for(kind, output, Kind.ARCHIVE)
    public = is_public(as_spectator, secrets, by_default=chosen != EXPORT_FORMAT_ARCHIVE)
    parts = iter(connection.client.export_encounter(stream_id, chosen, as_spectator=public))
    first = next(parts)
    path = output or unused(Path(Path(first.file_name).name))
    if first.file_name.endswith(".zip") and (
        path.suffix.lower() == ".jsonl" or (path == STANDARD and sys.stdout.isatty())
    ):
        raise invalid(
            "UNKNOWN_FORMAT", "A campaign's archive is a ZIP file.", "Give -o a name that ends in .zip."
        )
    secret = not public and connection.client.get_caller().role in (ROLE_OWNER, ROLE_GAME_MASTER)
    save(path, "Exporting", ((part.data, part.done) for part in chain([first], parts)), first.total, secret)
    if secret:
        say("It holds the game master's secrets. For the group, use --as-spectator.", "dim", stderr=True)


@app.command("import")
def import_(connection: Connection, archive: Archive) -> None:
    """Take in a game master's archive as a new encounter or campaign, and make it the current one."""
    from turnlog_service.audit.campaign import verifier_for

    with opened(archive) as file:
        verifier_for(file)
        with progress("Importing", file.seek(0, 2)) as advance:
            answer = connection.client.import_encounter(file, on_sent=advance)
    connection.where.remember(answer.encounter_id, answer.encounter_id if answer.campaign else "")
    if answer.campaign:
        found = connection.client.get_campaign(answer.encounter_id)
        fights = f"{len(found.fights):,} fight{'s' * (len(found.fights) != 1)}"
        say(f"Imported {found.name} with {fights} as {answer.encounter_id}. Give each member a new link.")
        say("`turnlog campaign members` lists them, and `turnlog campaign relink NAME` makes one.", "dim")
    else:
        say(f"Imported {answer.revision:,} revisions as {answer.encounter_id}. Invite the players anew.")


@app.command()
def fork(
    connection: Connection,
    at: Annotated[
        int | None, typer.Option(metavar="REVISION", min=1, max=2**32 - 1, help="By default, the last.")
    ] = None,
    name: Annotated[str, typer.Option(help="By default, the old name.")] = "",
    survivors: Annotated[
        bool, typer.Option("--survivors", help="Start a new fight with those left.")
    ] = False,
    system: Annotated[str, typer.Option(help="With --survivors: the new fight's system.")] = "",
    ruleset: Annotated[str, typer.Option(help="With --survivors: its ruleset, if not the old one.")] = "",
) -> None:
    """Start a new encounter from a point of this one, and make it the current one."""
    if system:
        system = pick_system(connection.client.list_systems(), system).id
    view = connection.client.fork_encounter(
        connection.where.looked_at,
        revision=at or 0,
        name=name,
        survivors=survivors,
        system_id=system,
        ruleset_id=ruleset,
    )
    connection.where.remember(view.encounter_id, view.campaign_id)
    origin = f"revision {view.parent.revision} of {view.parent.encounter_id}"
    players = "It is prepared in the campaign." if view.campaign_id else "Invite the players anew."
    say(f"{view.name} ({view.encounter_id}) starts from {origin}. {players}")


@app.command()
def delete(
    connection: Connection,
    which: Annotated[str, typer.Argument(metavar="ENCOUNTER", help="Its name or id.")],
    yes: Yes = False,
) -> None:
    """Remove an encounter, its log and its tokens for good."""
    if not which.strip():
        raise invalid("MISSING_FIELD", "Name the encounter to delete.", "`turnlog list` has them all.")
    encounter_id = connection.where.find_encounter(which)
    if not (yes and which == encounter_id):
        listed = connection.client.list_encounters(page_size=500)
        name = next((one.name for one in listed if one.encounter_id == encounter_id), which)
        confirm(f"delete {quoted(name)} ({encounter_id}) for good", which, name, encounter_id, yes)
    connection.client.delete_encounter(encounter_id)
    say(f"Deleted {encounter_id}.")


@app.command()
def backup(
    connection: Connection,
    file: Annotated[Path, typer.Argument(help="The SQLite file to write. It must not exist.")],
) -> None:
    """Copy the whole store, seeds and secrets included, while the server runs."""
    if file.exists():
        raise not_now("FILE_EXISTS", f"{file} exists, and a backup replaces nothing.", "Name another file.")
    with written(file, private=True) as out, progress("Backing up", None) as advance:
        size = 0
        for part in connection.client.back_up():
            size += out.write(part.data)
            advance(size, part.total)
    say(f"Wrote {file}, {size:,} bytes. It holds every seed and secret.", stderr=True)
