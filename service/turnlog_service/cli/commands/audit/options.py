"""The options that the audit commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from turnlog.v1.audit_pb2 import ExportFormat
from turnlog_service.refusal import invalid, not_now

Archive = Annotated[
    Path, typer.Argument(metavar="ARCHIVE", help="A fight's or a campaign's, from `turnlog export`.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write; - is the terminal.")]
AsSpectator = Annotated[bool, typer.Option("--as-spectator", help="Leave out all that is secret.")]
Secrets = Annotated[bool, typer.Option("--secrets", help="Keep the secrets in.")]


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


def format_for(kind: Kind | None, output: Path | None, default: Kind) -> ExportFormat.ValueType:
    name = Path(output.name.lower() if output else "")
    if kind is None and name.suffix in _NOT_WRITTEN:
        message = f"Cannot write {name.suffix} files. End the name in .txt, .md, .csv or .html instead."
        raise invalid("UNKNOWN_FORMAT", message)
    by_name = Kind.ROLLS_CSV if name.name.endswith("rolls.csv") else _BY_SUFFIX.get(name.suffix, default)
    return ExportFormat.Value(f"EXPORT_FORMAT_{(kind or by_name).name}")


def is_public(as_spectator: bool, secrets: bool, by_default: bool) -> bool:
    if as_spectator and secrets:
        raise invalid("BAD_FIELD", "--as-spectator leaves out what --secrets keeps in.", "Give one of them.")
    return as_spectator or (by_default and not secrets)


def unused(path: Path) -> Path:
    if path.exists():
        raise not_now(
            "FILE_EXISTS", f"{path} exists.", "Name it with -o to replace it, or name another file."
        )
    return path
