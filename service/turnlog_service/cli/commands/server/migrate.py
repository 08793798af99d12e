"""`turnlog migrate`."""

from pathlib import Path
from typing import Annotated

import typer

from turnlog_service.cli.commands.server.serve import flag
from turnlog_service.cli.defaults import DATA_FOLDER
from turnlog_service.refusal import not_found

app = typer.Typer()


@app.command()
def migrate(
    database: Annotated[str, flag("database", "The postgresql:// URL to move to.", metavar="URL")],
    backup: Annotated[
        Path | None, typer.Argument(help="A backup to take in place of the data folder.")
    ] = None,
    data: Annotated[Path, flag("data", "The data folder to move from.")] = DATA_FOLDER,
) -> None:
    """Move a SQLite store into PostgreSQL, with its tokens and seeds. Stop its server first."""
    from turnlog_service.transport.server import DATABASE_FILE, require_postgres

    require_postgres()
    from turnlog_service.log.postgres.copy import to_postgres

    path = backup or data.expanduser() / DATABASE_FILE
    if not path.is_file() or not path.stat().st_size:
        raise not_found(
            "NO_STORE", f"There is no store at {path}.", "Name its folder with --data, or a backup."
        )
    moved, there = to_postgres(path, database.strip(), join_codes=not backup)
    print(f"Moved {moved} encounter{'s' * (moved != 1)}." + (f" Already there: {there}." if there else ""))
    print(f"From now on, serve with --database. {path} is left as it was.")
    if backup:
        from turnlog_service.transport import event_loop

        event_loop.run(_tell_of_restore(database.strip()))


async def _tell_of_restore(url: str) -> None:
    from turnlog_service.cli.commands.server.restore_notice import tell_of_restore
    from turnlog_service.log.postgres import PostgresStore
    from turnlog_service.runtime.node import Node

    node = Node(await PostgresStore.open(url), owner_token="")
    try:
        await tell_of_restore(node)
    finally:
        await node.close()
