"""The `turnlog` command."""

import sys

import typer

from turnlog_service.cli import serve
from turnlog_service.refusal import Refusal

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve.serve)


@app.callback()
def _turnlog() -> None:
    """An event-sourced encounter service for tabletop role-playing games."""


def main() -> None:
    try:
        app()
    except Refusal as refusal:
        sys.exit(f"turnlog: {refusal.message}")
