"""The commands that read the archive of a fight or a campaign, and need no server."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from turnlog.v1.audit_pb2 import EXPORT_FORMAT_REPORT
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
from turnlog_service.cli.output.files import STANDARD, opened, save, tracked
from turnlog_service.cli.output.render import print_json, print_view
from turnlog_service.cli.output.terminal import say
from turnlog_service.refusal import invalid

if TYPE_CHECKING:
    from turnlog_service.audit.campaign import AnyVerifier

app = typer.Typer()


@app.command()
def verify(
    archive: Archive,
    head: Annotated[str | None, typer.Option(help="A head that you kept, which must be in the log.")] = None,
    unproved: Annotated[
        bool, typer.Option("--unproved", help="List the events that are not proved.")
    ] = False,
) -> None:
    """Check an archive's hash chain and dice, offline. Exits with 1 and names the first bad revision."""
    from turnlog_service.audit import campaign_summary
    from turnlog_service.audit.campaign import CampaignVerifier, verifier_for
    from turnlog_service.audit.summary import summary

    with opened(archive) as file:
        verifier = verifier_for(file, head)
        tracked("Verifying", verifier.steps(), verifier.revisions)
    if isinstance(verifier, CampaignVerifier):
        lines = [*campaign_summary.lines(verifier, unproved)]
    else:
        lines = [*summary(verifier.findings, unproved)]
        if verifier.created.campaign:
            lines.append(
                "This is a campaign's own log. To check its fights, verify the ZIP file that it came in."
            )
    for index, line in enumerate(lines):
        say(line, "" if index else "bold green")


@app.command()
def replay(
    archive: Archive,
    at: Annotated[int | None, typer.Option(metavar="REVISION", help="By default, the last.")] = None,
    fight: Annotated[
        int,
        typer.Option(metavar="NUMBER", help="Of a campaign, as `verify` lists them. By default, the party."),
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the view as JSON.")] = False,
) -> None:
    """Show the state at a revision of an archive, offline."""
    from turnlog_service.audit.campaign import CampaignVerifier, verifier_for
    from turnlog_service.audit.replay import Playback

    with opened(archive) as file:
        whole = verifier_for(file)
        if isinstance(whole, CampaignVerifier):
            tracked("Verifying", whole.steps(), whole.revisions)
            playback = Playback(whole.open(whole.file_numbered(fight)), at)
        elif fight:
            raise invalid("CAMPAIGN_ONLY", "This archive holds one log.", "Leave out --fight.")
        else:
            playback = Playback(file, at)
        tracked("Replaying", playback.steps(), playback.verifier.revisions)
    (print_json if as_json else print_view)(playback.view())
    if playback.caveat:
        say(playback.caveat, "dim", stderr=True)


@contextmanager
def _reading(archive: Path, public: bool, insist: bool) -> Iterator["AnyVerifier"]:
    """If it cannot be made `public`, it is the player's own, unless the caller should `insist`."""
    from turnlog_service.audit.campaign import verifier_for
    from turnlog_service.audit.public_copy import PublicCopy, can_redact

    with opened(archive) as file, tempfile.TemporaryFile() as spool:
        if public and not can_redact(file):
            cause = "This player's archive has a log of format 1, which does not mark what only they know."
            if insist:
                raise invalid("ARCHIVE_REDACTED", cause, "Use `turnlog export --as-spectator`.")
            say(f"{cause} So this shows what that player saw.", "dim", stderr=True)
            public = False
        source = verifier_for(file)
        if public and source.header.audience != "spectator":
            copy = PublicCopy(source, spool)
            tracked("Leaving out secrets", copy.steps(), source.revisions)
            source = copy.verifier()
        yield source


def _write(source: "AnyVerifier", chosen: int, archive: Path, output: Path, title: str) -> None:
    from turnlog_service.audit.documents import FORMATS, render

    if output.exists() and output.samefile(archive):
        raise invalid("SAME_FILE", "That would replace the archive itself.", "Give -o another name.")
    save(output, title, render(source, FORMATS[chosen]), source.revisions, private=source.header.complete)


@app.command()
def report(
    archive: Archive,
    output: Output = None,
    secrets: Secrets = False,
) -> None:
    """Write a report on a fight or a campaign for the group, as one HTML file, offline."""
    from turnlog_service.audit.documents import WITH_SECRETS

    with _reading(archive, public=not secrets, insist=False) as source:
        mark = WITH_SECRETS * (source.header.audience != "spectator")
        path = output or unused(archive.with_name(f"{archive.stem.replace(WITH_SECRETS, '')}{mark}.html"))
        _write(source, EXPORT_FORMAT_REPORT, archive, path, "Reporting")


@app.command()
def transcript(
    archive: Archive,
    output: Output = None,
    kind: Format = None,
    as_spectator: AsSpectator = False,
    secrets: Secrets = False,
) -> None:
    """Tell an archive's fights in sentences, or list their events or rolls as CSV, offline.

    It is for the group, and holds no secrets unless asked.
    """
    if kind == Kind.ARCHIVE:
        raise invalid("UNKNOWN_FORMAT", "An archive comes from the server.", "Use `turnlog export`.")
    chosen = format_for(kind, output, Kind.TRANSCRIPT)
    public = is_public(as_spectator, secrets, by_default=True)
    with _reading(archive, public, insist=as_spectator) as source:
        _write(source, chosen, archive, output or STANDARD, "Transcribing")
