"""Tells whoever restores a backup which invitations, members and accounts work in it."""

from turnlog.text import word
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, Role
from turnlog_service.cli.output.terminal import plain
from turnlog_service.log.streams import CAMPAIGN
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.node import Node


async def _name_of(node: Node, stream_id: str) -> str:
    if (row := await node.store.directory.find(stream_id)) is None:
        return stream_id
    try:
        name = f"{(await node.load(row))[1].state.fight.name} ({stream_id})"
    except Refusal:
        name = stream_id
    return f"The campaign {name}" if row.kind == CAMPAIGN else name


async def tell_of_restore(node: Node) -> None:
    """Those that were ended after the backup was made work again, and nothing here can know which."""
    by_stream: dict[str, list[str]] = {}
    accounts = []
    for row in await node.store.access.live():
        if row.stream_id:
            role = word(Role.Name(Role.ValueType(row.role))) if row.role else "waiting"
            by_stream.setdefault(row.stream_id, []).append(f"{row.name} ({role})")
        elif row.role == ROLE_GAME_MASTER:
            accounts.append(f"{row.name} ({row.id})")
    print("Restored: this store comes from a backup. Its fights go on with new dice seeds.")
    print("Restored: every campaign's join code is closed.")
    if not (by_stream or accounts):
        print("Restored: no invitation is live.")
        return
    print(
        "Restored: these tokens are live. If you have revoked or replaced one since, do so again with "
        "`turnlog revoke`, or with `revoke` or `relink` of `turnlog campaign` and `turnlog account`."
    )
    if accounts:
        print(plain(f"  Accounts: {', '.join(accounts)}"))
    for stream_id, people in by_stream.items():
        print(plain(f"  {await _name_of(node, stream_id)}: {', '.join(people)}"))
