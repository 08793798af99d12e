"""Gives commands what their parameters ask for: a `Connection`, and dataclasses of options."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from turnlog_service.cli.arguments.options import THE_PARTY, spread, spread_dataclasses
from turnlog_service.cli.session.connection import Connection


def _connected(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(connection: Connection, **options: Any) -> None:
        from turnlog import TurnlogError

        try:
            command(connection, **options)
        except TurnlogError as error:
            raise connection.refusal(error) from None
        finally:
            connection.close()

    return spread(run, "connection")


class CommandGroup(typer.Typer):
    """A command that has the parameter `connection` gets the options of a `Connection`, and one that has a
    dataclass gets that class's fields as options."""

    def command(self, *arguments: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*arguments, **settings)

        def decorate(command: Callable[..., None]) -> Callable[..., None]:
            command = spread_dataclasses(command)
            needs_server = "connection" in inspect.signature(command).parameters
            return register(_connected(command) if needs_server else command)

        return decorate


def of_the_party(command: Callable[..., None]) -> Callable[..., None]:
    """Another group's command, for the campaign itself and not for one of its fights."""

    @wraps(command)
    def run(**options: Any) -> None:
        command(**options | {"encounter": THE_PARTY})

    return run
