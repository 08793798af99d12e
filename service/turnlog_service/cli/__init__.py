"""The `turnlog` command."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from turnlog.names import UnclearName
from turnlog_service.cli.arguments import option_words
from turnlog_service.cli.arguments.split_words import rejoined
from turnlog_service.cli.output.terminal import plain
from turnlog_service.refusal import Refusal

if TYPE_CHECKING:
    import typer

# The modules in `commands/`. Their commands are listed under these headings, in this order.
_MODULES = {
    "server.serve": "Serve and try out",
    "dice": "Serve and try out",
    "systems": "Serve and try out",
    "demo": "Serve and try out",
    "fights.encounters": "Encounters",
    "combatants.editing": "Combatants",
    "combatants.roster": "Combatants",
    "combatants.bestiary": "Combatants",
    "fights.rounds": "More in a round",
    "fights.actions": "More in a round",
    "fights.corrections": "More in a round",
    "fights.vitals": "More on hit points and effects",
    "fights.history": "Looking and looking back",
    "fights.watch": "Looking and looking back",
    "odds.odds": "Odds",
    "odds.simulate": "Odds",
    "people.invitations": "People",
    "people.joining": "People",
    "people.accounts": "People",
    "campaigns.party": "Campaigns",
    "campaigns.campaign": "Campaigns",
    "campaigns.library": "Campaigns",
    "audit.online": "Audit",
    "audit.offline": "Audit",
    "server.migrate": "Database",
}
# These are listed first, under a heading of their own.
_IN_A_FIGHT = (
    "new",
    "add",
    "start",
    "declare",
    "roll-due",
    "attack",
    "damage",
    "effect",
    "next",
    "undo",
    "show",
    "end-fight",
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("turnlog", version("turnlog"))
        sys.exit()


def build(wanted: str = "") -> "typer.Typer":
    """The command line. To start quickly it holds only the wanted command, if there is one of that name."""
    import typer

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback(context_settings={"help_option_names": ["-h", "--help"]})
    def turnlog(
        version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
    ) -> None:
        """Track initiative, with every roll on the record. Start `turnlog serve` in another terminal
        first."""

    for name, heading in _MODULES.items():
        part = import_module(f"{__name__}.commands.{name}").app
        for group in part.registered_groups:
            group.rich_help_panel = heading
            if group.name == wanted:
                app.registered_commands, app.registered_groups = [], [group]
                return app
            app.registered_groups.append(group)
        for command in part.registered_commands:
            assert command.callback
            command.name = command.name or command.callback.__name__.replace("_", "-")
            command.rich_help_panel = heading
            if command.name == wanted:
                app.registered_commands, app.registered_groups = [command], []
                return app
            app.registered_commands.append(command)
    named = {command.name: command for command in app.registered_commands}
    for name in _IN_A_FIGHT:
        named[name].rich_help_panel = "Run a fight"
    app.registered_commands = [*map(named.pop, _IN_A_FIGHT), *named.values()]
    return app


def _set_encoding() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file or a pipe in a code page that lacks most of the world's letters.
            narrow = stream.encoding.startswith("cp") and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if narrow else None, errors="backslashreplace")


def _run(arguments: list[str]) -> None:
    from typer.main import get_command

    command = get_command(build(*arguments[:1]))
    line, loose = option_words.read(command, rejoined(arguments))
    command(line, prog_name="turnlog", obj=loose)


def main() -> None:
    # Most of a command's time goes to imports, which leave no garbage to look for, then or at the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # gRPC's own log would bury the one message that a failure gets.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    _set_encoding()
    try:
        try:
            for argument in sys.argv:
                argument.encode()
        except UnicodeEncodeError:
            sys.exit("turnlog: The command line is not valid UTF-8. Set the terminal to UTF-8.")
        try:
            _run(sys.argv[1:])
        finally:
            sys.stdout.flush()
    except (Refusal, UnclearName) as refusal:
        sys.exit(f"turnlog: {plain(refusal.message)}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except RuntimeError as error:
        # Ctrl-C can land while gRPC is handing a lock over, which then fails on the way out.
        cause: BaseException | None = error
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__context__
        if cause is None:
            raise
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        # Windows calls a write to a closed pipe an invalid argument.
        closed = error.errno == errno.EPIPE or (
            sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
        )
        if closed or error.errno == errno.ENOSPC:
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if closed:
            sys.exit(1)
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"turnlog: {plain(place)}{error.strerror or error}.")
