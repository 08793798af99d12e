"""`turnlog demo`."""

from pathlib import Path
from typing import Annotated

import typer

from turnlog_service.cli.arguments.options import Picks, Roster, Ruleset, System
from turnlog_service.refusal import invalid

app = typer.Typer()


@app.command()
def demo(
    system: System = "",
    ruleset: Ruleset = "",
    roster: Roster = None,
    pick: Picks = None,
    export: Annotated[Path | None, typer.Option(help="Write the fight's archive to this file.")] = None,
) -> None:
    """Play a whole fight on a throw-away server, with a live watcher."""
    import asyncio

    from turnlog import TurnlogError
    from turnlog_service import games
    from turnlog_service.cli.commands.combatants.roster import RosterOptions, roster_entries
    from turnlog_service.cli.commands.systems import installed
    from turnlog_service.cli.demo import fight
    from turnlog_service.cli.output.terminal import say
    from turnlog_service.cli.session.current_encounter import pick_system

    chosen = games.rules_named(pick_system(installed(), system).id, ruleset)
    if export and (export.is_dir() or not export.absolute().parent.is_dir()):
        raise invalid("BAD_FILE", f"Cannot write {export}.", "Give --export a file in a folder that exists.")
    if export and roster and export.exists() and export.samefile(roster):
        raise invalid("BAD_FILE", "--export would overwrite the roster.", "Give another file.")
    try:
        archive = asyncio.run(
            fight.run(chosen, roster_entries(roster, RosterOptions(pick)), export is not None)
        )
    except TurnlogError as error:
        raise invalid(error.reason, error.message) from None
    if export:
        export.write_bytes(archive)
        say(f"The archive is in {export}. Try `turnlog verify`, `replay` and `report` on it.")
