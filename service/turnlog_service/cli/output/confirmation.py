"""Asks before something is done that cannot be taken back."""

import sys
from typing import Annotated

import typer

from turnlog_service.cli.output.terminal import plain
from turnlog_service.refusal import invalid, not_now, quoted

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def confirm(deed: str, typed: str, name: str, key: str, yes: bool) -> None:
    """`deed` is such as "delete 'Saga' for good". With `yes` nobody sees what a part of a name has found."""
    if yes and typed != key and typed.strip().casefold() != name.casefold():
        raise invalid(
            "PARTIAL_NAME", f"Did you mean {quoted(name)}?", "With --yes, give the whole name or id."
        )
    if not yes and not sys.stdin.isatty():
        raise not_now("NOT_CONFIRMED", f"This would {deed}.", "Add --yes to do it.")
    if not yes:
        typer.confirm(plain(f"{deed[0].upper()}{deed[1:]}?"), abort=True)
