"""Keeps each account within what it may store. The owner has no quota."""

from turnlog_service.log.store import Store
from turnlog_service.log.streams import OWNER
from turnlog_service.refusal import exhausted

MEGABYTE = 1_000_000
_WAY_OUT = "Export and delete old fights, or ask the server's owner for more."


async def check_room(store: Store, account_id: str, more_logs: int = 0, more_bytes: int = 0) -> None:
    usage = None if account_id == OWNER else await store.access.usage(account_id)
    if usage is None:
        return
    if more_logs and usage.logs + more_logs > usage.most_logs:
        cause = f"This account may keep at most {usage.most_logs:,} fights and campaigns."
        raise exhausted("QUOTA_SPENT", cause, _WAY_OUT, limit=usage.most_logs)
    if usage.stored_bytes + more_bytes > usage.most_megabytes * MEGABYTE:
        cause = f"This account may store at most {usage.most_megabytes:,} MB."
        raise exhausted("QUOTA_SPENT", cause, _WAY_OUT, limit=usage.most_megabytes * MEGABYTE)


async def bytes_left(store: Store, account_id: str) -> int | None:
    """How much more the account may store. None for the owner."""
    usage = None if account_id == OWNER else await store.access.usage(account_id)
    return max(0, usage.most_megabytes * MEGABYTE - usage.stored_bytes) if usage else None
