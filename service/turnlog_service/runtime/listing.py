"""A page of the directory, as the calls that list encounters and campaigns give it."""

from collections.abc import Awaitable, Callable, Sequence

from turnlog.v1.encounter_pb2 import EncounterSummary
from turnlog_service import games
from turnlog_service.log.directory import Listing
from turnlog_service.refusal import Refusal, invalid
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.indexes import summary
from turnlog_service.runtime.node import Node

_Pager = Callable[[tuple[int, str] | None, int], Awaitable[Sequence[Listing]]]


def account_asked_for(grant: Grant, account_id: str) -> str:
    grant.check_account()
    if account_id not in ("", grant.account_id):
        grant.check_owner()
    return account_id[:64].replace("\0", "") or grant.account_id


async def _summary(node: Node, listing: Listing) -> EncounterSummary:
    row, stored = listing.row, listing.summary
    found = EncounterSummary(
        encounter_id=row.id,
        system_id=row.system_id,
        created_ms=row.created_ms,
        revision=listing.revision,
        campaign_id=row.campaign_id,
    )
    try:
        if stored is None:
            _, now = await node.load(row)
            stored = summary(now.state.fight)
            node.store.directory.keep_summary(row.id, now.revision, stored)
        found.MergeFromString(stored)
        games.check_installed(row.system_id, found.ruleset_id)
    except Refusal as refusal:
        found.problem = refusal.message
    return found


async def page(
    node: Node, read: _Pager, page_size: int, page_token: str
) -> tuple[list[EncounterSummary], str]:
    """Also gives the next page's token."""
    size = min(page_size or 50, 500)
    created_ms, _, last_id = page_token.partition(".")
    if page_token and not (created_ms.isdecimal() and len(created_ms) < 18 and last_id.isalnum()):
        raise invalid("BAD_PAGE_TOKEN", "That is no page token.", "Send the last page's next_page_token.")
    found = await read((int(created_ms), last_id) if last_id else None, size + 1)
    token = f"{found[size - 1].row.created_ms}.{found[size - 1].row.id}" if len(found) > size else ""
    return [await _summary(node, listing) for listing in found[:size]], token
