"""Keeps each account within what it may store. The owner has no quota."""

from turnlog_service.encounter.limits import no_room_for_players
from turnlog_service.log.access import Usage
from turnlog_service.log.store import Store
from turnlog_service.log.streams import OWNER
from turnlog_service.refusal import exhausted

MEGABYTE = 1_000_000
_WAY_OUT = "Export and delete old fights, or ask the server's owner for more."


async def _usage(store: Store, account_id: str) -> Usage | None:
    return None if account_id == OWNER else await store.access.usage(account_id)


def _left_to_players(usage: Usage) -> int:
    """The last quarter of a quota is the game master's."""
    left = usage.most_megabytes * MEGABYTE * 3 // 4 - usage.stored_bytes
    if left <= 0:
        raise no_room_for_players()
    return left


async def check_room(
    store: Store, account_id: str, more_logs: int = 0, more_bytes: int = 0, by_player: bool = False
) -> None:
    usage = await _usage(store, account_id)
    if usage is None:
        return
    if by_player:
        _left_to_players(usage)
    if more_logs and usage.logs + more_logs > usage.most_logs:
        cause = f"This account may keep at most {usage.most_logs:,} fights and campaigns."
        raise exhausted("QUOTA_SPENT", cause, _WAY_OUT, limit=usage.most_logs)
    if usage.stored_bytes + more_bytes > usage.most_megabytes * MEGABYTE:
        cause = f"This account may store at most {usage.most_megabytes:,} MB."
        raise exhausted("QUOTA_SPENT", cause, _WAY_OUT, limit=usage.most_megabytes * MEGABYTE)


async def room_for_player(store: Store, account_id: str) -> int:
    """The bytes of events that a player's next request may cause, or 0 where there is no quota."""
    usage = await _usage(store, account_id)
    # A revision also holds a public copy of its events, and the change of the view.
    return _left_to_players(usage) // 3 + 1 if usage else 0


async def most_bytes(store: Store, account_id: str) -> int | None:
    """The account's whole quota. None for the owner."""
    usage = await _usage(store, account_id)
    return usage.most_megabytes * MEGABYTE if usage else None


async def bytes_left(store: Store, account_id: str) -> int | None:
    """How much more the account may store. None for the owner."""
    usage = await _usage(store, account_id)
    return max(0, usage.most_megabytes * MEGABYTE - usage.stored_bytes) if usage else None
