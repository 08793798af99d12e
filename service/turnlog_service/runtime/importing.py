"""Stores the archive of a fight or of a campaign, once all of it is verified."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import IO

from turnlog_service.log.database import Conflict
from turnlog_service.log.directory import Listing
from turnlog_service.log.shielding import shielded
from turnlog_service.refusal import Refusal
from turnlog_service.runtime import quota, reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.archive_reading import (
    Opener,
    SpooledCampaign,
    fight_id,
    read_campaign,
    read_fight,
)
from turnlog_service.runtime.copying import Rows, copied_key, new_row
from turnlog_service.runtime.encounter import now_ms
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.payers import payer_for
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.spool import spooled
from turnlog_service.runtime.stored_log import long_cap

# On a shared store, another node may still be at work on an import that stored a fight this recently.
_UNDER_WAY_MS = 3_600_000
IMPORTING = long_cap("An import", "Get a fresh export, or import its fights one at a time.")


async def import_fight(node: Node, grant: Grant, request: RequestId, opener: Opener) -> None:
    await quota.check_room(node.store, grant.account_id, more_logs=1)
    with spooled() as spool:
        row, rows = (
            new_row(request.derived_id(), grant.account_id),
            Rows.into(spool, node.store, grant.account_id),
        )
        log = await node.pool.run(
            payer_for(grant), IMPORTING, partial(read_fight, opener, row, rows, request)
        )
        await log.store_in(node.store, spool, now_ms())


async def _was_played(node: Node, fight: Listing) -> bool:
    return await node.store.streams.repeat(fight.row.id, copied_key(fight.revision)) is None


async def _remove_leftovers(node: Node, account_id: str) -> list[Listing]:
    """Removes the fights of imports that stopped before their campaign was stored. Gives those that stay."""
    found, staying = await node.store.directory.without_their_campaign(account_id), []
    recent = now_ms() - _UNDER_WAY_MS
    under_way = {one.row.campaign_id for one in found if node.store.shared and one.row.created_ms > recent}
    for fight in found:
        if fight.row.campaign_id in under_way or await _was_played(node, fight):
            staying.append(fight)
        else:
            await node.delete(fight.row._replace(campaign_id=""))
    return staying


async def _store(node: Node, campaign: SpooledCampaign, spool: IO[bytes]) -> None:
    """The fights are stored first, and the campaign last. So a campaign never lacks a fight, and a repeat
    after a crash finds no campaign and begins again."""
    own, fights, unreported = campaign
    time_ms = now_ms() - len(fights)
    try:
        for fight in fights:
            # Lists go by this time, so no two may have the same.
            time_ms = max(time_ms + 1, now_ms() - len(fights))
            # Another node may be at work on the same request.
            with suppress(Conflict):
                await fight.store_in(node.store, spool, time_ms)
        await own.store_in(node.store, spool, now_ms(), *unreported)
    except Refusal:
        with suppress(Refusal):
            await _remove_leftovers(node, own.row.account_id)
        raise
    with suppress(Refusal):
        await reporting.report_fights(node, own.row.id)


async def import_campaign(
    node: Node, grant: Grant, request: RequestId, opener: Opener, files: Sequence[str]
) -> None:
    """`files` are those of its fights. An account may run one at a time on a node."""
    store, account_id = node.store, grant.account_id
    leftovers = await _remove_leftovers(node, account_id)
    stored = {one.row.id: one.revision for one in leftovers if one.row.campaign_id == request.derived_id()}
    if stored.keys() - {fight_id(request, file) for file in files}:
        request.check_repeats(b"")
    logs = 1 + len(files) - len(stored)
    await quota.check_room(store, account_id, more_logs=logs)
    with spooled() as spool:
        rows = Rows.into(spool, store, account_id)
        work = partial(read_campaign, opener, rows, request, grant.caller, store.run, stored)
        campaign = await node.pool.run(payer_for(grant), IMPORTING, work)
        # A caller who gives up now must not leave half of it behind.
        await shielded(_store(node, campaign, spool), wait=True)
