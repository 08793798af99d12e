"""`turnlog account`: the commands with which the owner hosts other game masters."""

from collections.abc import Iterable
from typing import Annotated

import typer

from turnlog.v1.access_pb2 import Account
from turnlog_service.cli.arguments.options import AsJson, Named, number
from turnlog_service.cli.commands.people import links
from turnlog_service.cli.output import render
from turnlog_service.cli.output.confirmation import Yes, confirm
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_stream import pick_id
from turnlog_service.refusal import quoted

app, account = CommandGroup(), CommandGroup(no_args_is_help=True)
app.add_typer(account, name="account", help="Host other game masters, each with fights of their own.")

Whose = Annotated[str, typer.Option("--account", help="For the owner: that game master's.")]
Fights = Annotated[int, number("--fights", "The most fights and campaigns that it may keep.")]
Megabytes = Annotated[int, number("--megabytes", "The most that it may store.")]


def _find(connection: Connection, typed: str) -> Account:
    accounts = {one.id: one for one in connection.client.list_accounts()}
    return accounts[pick_id(typed, {key: one.name for key, one in accounts.items()}, "account")]


def account_id(connection: Connection, typed: str) -> str:
    """Empty for an option that was left out."""
    return typed and _find(connection, typed).id


def _print(accounts: Iterable[Account]) -> None:
    rows = [
        (
            one.name,
            "revoked" * one.revoked,
            f"{one.used.logs:,} of {one.quota.logs:,}",
            f"{one.used.megabytes:,} of {one.quota.megabytes:,}",
            one.id,
        )
        for one in accounts
    ]
    headings = ["Name", "", "Fights and campaigns", "Megabytes", "Id"]
    render.print_table(headings, rows, "There are no accounts. Make one with `turnlog account new`.")


@account.command()
def new(
    connection: Connection,
    name: Annotated[list[str], typer.Argument(help="Their players can see it.")],
    fights: Fights = 0,
    megabytes: Megabytes = 0,
    as_json: AsJson = False,
) -> None:
    """Make an account, and print its token."""
    made = connection.client.create_account(" ".join(name), logs=fights, megabytes=megabytes)
    if not as_json:
        _print([made.account])
    links.hand_over(connection, made, as_json)


@account.command("list")
def list_accounts(connection: Connection, as_json: AsJson = False) -> None:
    """List the accounts, with what they store. Another game master sees only their own."""
    accounts = connection.client.list_accounts()
    if as_json:
        render.print_json(*accounts)
    else:
        _print(accounts)


@account.command()
def change(
    connection: Connection,
    name: Named,
    rename: Annotated[str, typer.Option(help="A new name.")] = "",
    fights: Fights = 0,
    megabytes: Megabytes = 0,
) -> None:
    """Change an account's name or quota."""
    key = _find(connection, " ".join(name)).id
    _print([connection.client.update_account(key, name=rename, logs=fights, megabytes=megabytes).account])


@account.command()
def relink(connection: Connection, name: Named, as_json: AsJson = False) -> None:
    """Give an account a new token, which ends the old one. It also lets a revoked one back in."""
    made = connection.client.update_account(_find(connection, " ".join(name)).id, new_token=True)
    if not as_json:
        say(f"{made.account.name} has a new token, and the old one no longer works.")
    links.hand_over(connection, made, as_json)


@account.command()
def revoke(connection: Connection, name: Named, yes: Yes = False) -> None:
    """End an account's token. What it has stored stays, and its members play on."""
    found = _find(connection, typed := " ".join(name))
    confirm(f"end the token of {quoted(found.name)}", typed, found.name, found.id, yes)
    connection.client.update_account(found.id, revoke=True)
    say(f"The token of {found.name} no longer works. `turnlog account relink` gives them a new one.")
