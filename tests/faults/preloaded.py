"""What the fork server does once, so that no server has to."""

from importlib import import_module

from turnlog_service.dice import notation
from turnlog_service.systems import registry

for module in (
    "tests.faults.checkers",
    "tests.faults.harness",
    "tests.postgres",
    "turnlog_service.cli.commands.server.serve",
    "turnlog_service.log.postgres",
    "turnlog_service.log.sqlite",
    "turnlog_service.transport.server",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.http.h11_impl",
    "uvloop",
):
    import_module(module)
registry.installed()
notation.parse("d20")
