"""The watches. Each is one loop: read past the cursor, send, wait. So no change can fall between."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from functools import partial

from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.campaign_calls_pb2 import WatchCampaignRequest, WatchCampaignResponse
from turnlog_service.encounter.state import Caller
from turnlog_service.refusal import Refusal
from turnlog_service.runtime import reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.calls.campaigns import view_for
from turnlog_service.runtime.calls.encounters import out_of_range
from turnlog_service.runtime.calls.events import MOST_IN_A_PAGE, read_page
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.watch import Following, Watch
from turnlog_service.views.campaign import running_id
from turnlog_service.views.knowledge import SPECTATOR
from turnlog_service.wire import as_field

_HEARTBEAT = b""
_TURN_ORDER, _CAMPAIGN = pb.WatchTurnOrderResponse, WatchCampaignResponse
_Loop = AsyncGenerator[bytes]


class WatchCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    def watch_turn_order(self, request: pb.WatchTurnOrderRequest, grant: Grant) -> AsyncIterator[bytes]:
        return Watch(self._node, grant).relay(partial(self._turn_order, request, grant))

    def watch_events(self, request: pb.WatchEventsRequest, grant: Grant) -> AsyncIterator[bytes]:
        return Watch(self._node, grant).relay(partial(self._events, request, grant))

    def watch_campaign(self, request: WatchCampaignRequest, grant: Grant) -> AsyncIterator[bytes]:
        return Watch(self._node, grant).relay(partial(self._campaign, request, grant))

    async def _turn_order(self, request: pb.WatchTurnOrderRequest, grant: Grant, watch: Watch) -> _Loop:
        encounter = await self._node.current(grant, request.encounter_id)
        fields = (_TURN_ORDER.VIEW_FIELD_NUMBER, _TURN_ORDER.CHANGE_FIELD_NUMBER * request.changes)
        following = None
        with watch.of(encounter):
            while True:
                watch.check()
                caller = SPECTATOR if request.as_spectator else grant.caller
                if following is None or following.caller != caller:
                    following = Following(encounter, caller, *fields)
                if following.behind():
                    yield watch.sending(await following.catch_up())
                elif watch.quiet():
                    yield watch.sending(_HEARTBEAT)
                else:
                    await encounter.watchers.next_change(watch.pushing(following))

    async def _events(self, request: pb.WatchEventsRequest, grant: Grant, watch: Watch) -> _Loop:
        encounter = await self._node.current(grant, request.encounter_id)
        cursor, encounter.watchers.newcomer = request.after_revision, True
        if cursor > encounter.now.revision:
            cause = f"The log ends at revision {encounter.now.revision}, before {cursor}."
            raise out_of_range(cause, "Start again from 0.")
        if cursor and request.after_head:
            _, head = await self._node.store.streams.end(encounter.id, cursor)
            if not head or head.hex() != request.after_head[:65].lower():
                raise out_of_range(
                    f"This log has another revision {cursor} than yours.", "Start again from 0."
                )
        with watch.of(encounter):
            while True:
                watch.check()
                if committed := encounter.recent(cursor + 1):
                    page = [await encounter.events(grant.caller, committed)]
                elif cursor < encounter.now.revision:
                    await encounter.watchers.turn_to_catch_up()
                    async with grant.reading():
                        page = await read_page(encounter, grant.caller, cursor, MOST_IN_A_PAGE)
                elif watch.quiet():
                    yield watch.sending(_HEARTBEAT)
                    continue
                else:
                    await encounter.watchers.next_change()
                    continue
                for revision in page:
                    cursor += 1
                    if not committed:
                        await encounter.watchers.turn_to_catch_up()
                    field = pb.WatchEventsResponse.REVISION_FIELD_NUMBER
                    yield watch.sending(as_field(field, revision.SerializeToString()))

    async def _running(self, grant: Grant, campaign: LiveCampaign, caller: Caller) -> LiveEncounter | None:
        """One that cannot be opened is tried again at the next change or heartbeat."""
        fight_id = running_id(caller, campaign.state.records) if caller.role else ""
        with suppress(Refusal):
            return await self._node.current(grant, fight_id) if fight_id else None
        return None

    async def _campaign(self, request: WatchCampaignRequest, grant: Grant, watch: Watch) -> _Loop:
        campaign = await reporting.up_to_date(
            self._node, await self._node.campaign(grant, request.campaign_id)
        )
        fields = (_CAMPAIGN.FIGHT_FIELD_NUMBER, _CAMPAIGN.FIGHT_CHANGE_FIELD_NUMBER * request.changes)
        shown, shown_to = None, None

        async def follow(caller: Caller) -> None:
            fight = await self._running(grant, campaign, caller)
            watch.follow(Following(fight, caller, *fields) if fight and not fight.gone else None)

        with watch.of(campaign):
            while True:
                watch.check()
                caller = SPECTATOR if request.as_spectator and grant.caller.role else grant.caller
                if watch.following and (watch.following.fight.gone or watch.following.caller != caller):
                    watch.follow(None)
                # The fight comes first, so that its last view is not lost when the campaign says that it has
                # ended.
                if watch.following and watch.following.behind():
                    yield watch.sending(await watch.following.catch_up())
                elif campaign.now is not shown or caller != shown_to:
                    shown, shown_to = campaign.now, caller
                    view = await view_for(campaign, caller)
                    await follow(caller)
                    yield watch.sending(as_field(_CAMPAIGN.CAMPAIGN_FIELD_NUMBER, view))
                elif watch.quiet():
                    if not watch.following:
                        await follow(caller)
                    yield watch.sending(_HEARTBEAT)
                elif watch.following:
                    change = campaign.watchers.next_change()
                    await watch.following.fight.watchers.next_change(watch.pushing(watch.following), change)
                else:
                    await campaign.watchers.next_change()
