"""Tells campaigns what has become of their fights.

A fight and its campaign are two logs, so no one commit can change both. Instead, the commit that changes a
fight also marks it as unreported. Whoever finds the mark, at once or after a crash, reports the fight as it
then is.
"""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import nullcontext, suppress
from functools import partial
from typing import TypeVar

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER
from turnlog.v1.campaign_pb2 import FightListing
from turnlog_service.campaign.fights import Report, needs_report, party_for, take_note
from turnlog_service.encounter.request_context import Party
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log.directory import DELETED
from turnlog_service.log.shielding import shielded
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.campaign import LiveCampaign, records_of
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.history import Committed
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.store_health import POLL_SECONDS

_log = logging.getLogger(__name__)

C = TypeVar("C", bound=Committed[Encounter] | None)

THE_CAMPAIGN = Caller("campaign", "The campaign", ROLE_GAME_MASTER)


async def _as_it_is(node: Node, stream_id: str, marked: int) -> Report:
    row = None if marked == DELETED else await node.store.directory.find(stream_id)
    if row is None:
        return Report(stream_id, DELETED)
    fight = await node.open(row)
    # The mark can be read before the fight's own loop has heard of its commit.
    if fight.now.revision < marked:
        await fight.catch_up()
    return Report(stream_id, fight.now.revision, fight.now.head.hex(), fight.now.state.fight)


async def _report(node: Node, stream_id: str, campaign_id: str, marked: int) -> None:
    report = await _as_it_is(node, stream_id, marked)
    if row := await node.store.directory.find(campaign_id):
        campaign = await node.open(row)
        request = RequestId(THE_CAMPAIGN, f"{stream_id}:{report.revision}:{report.head}", FightListing())
        await campaign.enact(THE_CAMPAIGN, request, partial(take_note, report=report))
    await node.store.directory.mark_reported(stream_id, report.revision)


async def report_fights(node: Node, campaign_id: str = "") -> None:
    """Those of one campaign, or of all. A fight that cannot be reported now stays marked."""
    for stream_id, of_campaign, marked in await node.store.directory.unreported():
        if campaign_id in ("", of_campaign):
            try:
                await _report(node, stream_id, of_campaign, marked)
            except Refusal as refusal:
                # The campaign would go on without wounds that it is owed. A fight that cannot be read has
                # none.
                if campaign_id and refusal.reason == "STORE_UNAVAILABLE":
                    raise


async def keep_reporting(node: Node) -> None:
    """Runs until it is cancelled. It finds what a crash, or another node's, has left marked."""
    while True:
        try:
            with suppress(Refusal):
                await report_fights(node)
        except Exception:
            _log.exception("Reporting a fight to its campaign failed")
        await asyncio.sleep(POLL_SECONDS)


async def up_to_date(node: Node, campaign: LiveCampaign) -> LiveCampaign:
    """For reading, which goes on without a report that cannot be stored, as on a full disk."""
    with suppress(Refusal):
        await report_fights(node, campaign.id)
    return await _caught_up(node, campaign)


async def _caught_up(node: Node, campaign: LiveCampaign) -> LiveCampaign:
    # If it was unloaded meanwhile, the reports went to its successor.
    if campaign.gone and isinstance(loaded := await node.open(campaign.row), LiveCampaign):
        campaign = loaded
    if campaign.may_be_behind:
        await campaign.catch_up()
    return campaign


async def party_of(node: Node, campaign: LiveCampaign, to_read: bool = False) -> Party:
    """With the wounds of every fight that has ended. `to_read`, it may lack those that cannot be stored."""
    with suppress(Refusal) if to_read else nullcontext():
        await report_fights(node, campaign.id)
    state = (await _caught_up(node, campaign)).state
    return await campaign.lane.run(partial(party_for, state))


async def with_aftermath(node: Node, stream: LiveEncounter, write: Awaitable[C]) -> C:
    """Awaits a write to a campaign or to one of its fights, and then what follows from it elsewhere."""

    async def whole() -> C:
        try:
            committed = await write
        except Refusal:
            # It may have been stored all the same.
            if isinstance(stream, LiveCampaign) and stream.may_be_behind:
                with suppress(Refusal):
                    await node.participants_changed(stream.id)
            raise
        if committed is not None:
            before, after = committed.before.state, committed.after.state
            if isinstance(stream, LiveCampaign):
                if records_of(before).members is not records_of(after).members:
                    await node.participants_changed(stream.id)
            elif needs_report(before.fight, after.fight) or before.fight.moves != after.fight.moves:
                await stream.learn_campaign()
                with suppress(Refusal):
                    await report_fights(node, stream.row.campaign_id)
        return committed

    # A caller who gives up must not leave an ended token working in memory.
    return await shielded(whole())
