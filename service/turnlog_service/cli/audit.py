"""Archives and what is made of them, forks, deletion and backups."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_OWNER
from turnlog.v1.audit_pb2 import EXPORT_FORMAT_REPORT, ExportFormat
from turnlog_service.cli.audit_files import opened, progress, save, tracked, written
from turnlog_service.cli.connection import Connection, connected
from turnlog_service.cli.current import pick_system
from turnlog_service.cli.render import print_json, print_view
from turnlog_service.cli.terminal import say
from turnlog_service.refusal import invalid, not_now, quoted

app = typer.Typer()

Archive = Annotated[Path, typer.Argument(metavar="ARCHIVE", help="A file from `turnlog export`.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write; - is the terminal.")]
AsSpectator = Annotated[bool, typer.Option("--as-spectator", help="Leave out all that is secret.")]


class Kind(StrEnum):
    ARCHIVE = "archive"
    TRANSCRIPT = "transcript"
    MARKDOWN = "markdown"
    EVENTS_CSV = "events-csv"
    ROLLS_CSV = "rolls-csv"
    REPORT = "report"


Format = Annotated[Kind | None, typer.Option("--format", "-f", help="By default it follows the file's name.")]
_BY_SUFFIX = {
    ".txt": Kind.TRANSCRIPT,
    ".md": Kind.MARKDOWN,
    ".csv": Kind.EVENTS_CSV,
    ".html": Kind.REPORT,
    ".htm": Kind.REPORT,
}
_NOT_WRITTEN = {".pdf", ".doc", ".docx", ".odt", ".xls", ".xlsx", ".ods"}


def _format(kind: Kind | None, output: Path | None, default: Kind) -> ExportFormat.ValueType:
    name = Path(output.name.lower() if output else "")
    if kind is None and name.suffix in _NOT_WRITTEN:
        message = f"Cannot write {name.suffix} files. End the name in .txt, .md, .csv or .html instead."
        raise invalid("UNKNOWN_FORMAT", message)
    by_name = Kind.ROLLS_CSV if name.name.endswith("rolls.csv") else _BY_SUFFIX.get(name.suffix, default)
    return ExportFormat.Value(f"EXPORT_FORMAT_{(kind or by_name).name}")


@app.command()
@connected
def export(
    connection: Connection, output: Output = None, kind: Format = None, as_spectator: AsSpectator = False
) -> None:
    """Save the encounter as you see it: as an archive, a transcript, a spreadsheet or a report."""
    chosen = _format(kind, output, Kind.ARCHIVE)
    parts = iter(
        connection.client.export_encounter(connection.encounter_id, chosen, as_spectator=as_spectator)
    )
    first = next(parts)
    path = output or _unused(Path(Path(first.file_name).name))
    secret = not as_spectator and connection.client.get_caller().role in (ROLE_OWNER, ROLE_GAME_MASTER)
    save(path, "Exporting", ((part.data, part.done) for part in chain([first], parts)), first.total, secret)
    if secret:
        say("It holds the game master's secrets. For the group, add --as-spectator.", "dim", stderr=True)


def _unused(path: Path) -> Path:
    if path.exists():
        raise not_now(
            "FILE_EXISTS", f"{path} exists.", "Name it with -o to replace it, or name another file."
        )
    return path


@app.command("import")
@connected
def import_(connection: Connection, archive: Archive) -> None:
    """Take in a game master's archive as a new encounter, and make it the current one."""
    from turnlog_service.audit.archive import read_header

    with opened(archive) as file:
        read_header(file)
        with progress("Importing", file.seek(0, 2)) as advance:
            answer = connection.client.import_encounter(file, on_sent=advance)
    connection.remember(answer.encounter_id)
    say(f"Imported {answer.revision:,} revisions as {answer.encounter_id}. Invite the players anew.")


@app.command()
def verify(
    archive: Archive,
    head: Annotated[str | None, typer.Option(help="A head that you kept, which must be in the log.")] = None,
    unproved: Annotated[
        bool, typer.Option("--unproved", help="List the events that are not proved.")
    ] = False,
) -> None:
    """Check an archive's hash chain and dice, offline. Exits with 1 and names the first bad revision."""
    from turnlog_service.audit.summary import summary
    from turnlog_service.audit.verify import Verifier

    with opened(archive) as file:
        verifier = Verifier(file, head)
        tracked("Verifying", verifier.steps(), verifier.header.revisions)
    for index, line in enumerate(summary(verifier.findings, unproved)):
        say(line, "" if index else "bold green")


@app.command()
def replay(
    archive: Archive,
    at: Annotated[int | None, typer.Option(metavar="REVISION", help="By default, the last.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the view as JSON.")] = False,
) -> None:
    """Show the state at a revision of an archive, offline."""
    from turnlog_service.audit.replay import Playback

    with opened(archive) as file:
        playback = Playback(file, at)
        tracked("Replaying", playback.steps(), playback.verifier.header.revisions)
    (print_json if as_json else print_view)(playback.view())
    if playback.caveat:
        say(playback.caveat, "dim", stderr=True)


@contextmanager
def _document(
    archive: Path, chosen: int, public: bool, insist: bool
) -> Iterator[tuple[Iterable[tuple[bytes, int]], int, bool]]:
    """A document's pieces, the number of revisions, and whether it holds the game master's secrets.

    If it cannot be made `public`, it is the player's own, unless the caller should `insist`.
    """
    from turnlog_service.audit.archive import VERSION
    from turnlog_service.audit.documents import FORMATS, render
    from turnlog_service.audit.extract import Extract
    from turnlog_service.audit.replay import can_redact, redact_archive
    from turnlog_service.audit.verify import Verifier

    with opened(archive) as file, tempfile.TemporaryFile() as spool:
        if public and not can_redact(file):
            cause = "This player's archive has a log of format 1, which does not mark what only they know."
            if insist:
                raise invalid("ARCHIVE_REDACTED", cause, "Use `turnlog export --as-spectator`.")
            say(f"{cause} So this shows what that player saw.", "dim", stderr=True)
            public = False
        verifier = Verifier(file)
        if public and verifier.header.audience != "spectator":
            header = replace(verifier.header, turnlog_archive=VERSION, audience="spectator", combatant_ids=[])
            extract = Extract(header, spool)
            tracked("Leaving out secrets", redact_archive(verifier, extract.add), verifier.header.revisions)
            verifier = Verifier(extract)
        yield render(verifier, FORMATS[chosen]), verifier.header.revisions, verifier.header.complete


def _check_apart(archive: Path, output: Path) -> None:
    if output.exists() and output.samefile(archive):
        raise invalid("SAME_FILE", "That would replace the archive itself.", "Give -o another name.")


@app.command()
def report(
    archive: Archive,
    output: Output = None,
    secrets: Annotated[bool, typer.Option("--secrets", help="Keep the archive's secrets in.")] = False,
) -> None:
    """Write a battle report for the group as one HTML file, offline."""
    path = output or _unused(archive.with_name(f"{archive.stem}.html") if archive.name else archive)
    _check_apart(archive, path)
    with _document(archive, EXPORT_FORMAT_REPORT, public=not secrets, insist=False) as document:
        save(path, "Reporting", *document)


@app.command()
def transcript(
    archive: Archive, output: Output = None, kind: Format = None, as_spectator: AsSpectator = False
) -> None:
    """Tell an archive's fight in sentences, or list its events or rolls as CSV, offline."""
    if kind == Kind.ARCHIVE:
        raise invalid("UNKNOWN_FORMAT", "An archive comes from the server.", "Use `turnlog export`.")
    path = output or Path("-")
    _check_apart(archive, path)
    with _document(archive, _format(kind, output, Kind.TRANSCRIPT), as_spectator, insist=True) as document:
        save(path, "Transcribing", *document)


@app.command()
@connected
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
        connection.encounter_id,
        revision=at or 0,
        name=name,
        survivors=survivors,
        system_id=system,
        ruleset_id=ruleset,
    )
    connection.remember(view.encounter_id)
    origin = f"revision {view.parent.revision} of {view.parent.encounter_id}"
    say(f"{view.name} ({view.encounter_id}) starts from {origin}. Invite the players anew.")


@app.command()
@connected
def delete(
    connection: Connection,
    which: Annotated[str, typer.Argument(metavar="ENCOUNTER", help="Its name or id.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Remove an encounter, its log and its tokens for good."""
    if not which.strip():
        raise invalid("MISSING_FIELD", "Name the encounter to delete.", "`turnlog list` has them all.")
    encounter_id = connection.find_encounter(which)
    if not (yes and which == encounter_id):
        listed = connection.client.list_encounters(page_size=500)
        name = next((one.name for one in listed if one.encounter_id == encounter_id), which)
        if yes and name.casefold() != which.strip().casefold():
            raise invalid(
                "PARTIAL_NAME", f"Did you mean {quoted(name)}?", "With --yes, give the whole name or id."
            )
        if not yes and not sys.stdin.isatty():
            raise not_now(
                "NOT_CONFIRMED", f"This would delete {quoted(name)} for good.", "Add --yes to do it."
            )
        if not yes:
            typer.confirm(f"Delete {quoted(name)} ({encounter_id}) for good?", abort=True)
    connection.client.delete_encounter(encounter_id)
    say(f"Deleted {encounter_id}.")


@app.command()
@connected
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
