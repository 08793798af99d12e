"""The watches. Each is one loop: read past the cursor, send, wait. So no change can fall between."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from types import TracebackType

from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.campaign_calls_pb2 import WatchCampaignRequest, WatchCampaignResponse
from turnlog_service.encounter.state import Caller
from turnlog_service.refusal import Refusal, exhausted
from turnlog_service.runtime import reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.calls.campaigns import view_for
from turnlog_service.runtime.calls.encounters import out_of_range
from turnlog_service.runtime.calls.events import MOST_IN_A_PAGE, read_page
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.node import Node
from turnlog_service.views.campaign import running_id
from turnlog_service.views.knowledge import SPECTATOR
from turnlog_service.wire import as_field

MAX_WATCHERS = 10_000
MAX_WATCHERS_OF_A_STREAM = 2_000
MAX_WATCHERS_ON_A_TOKEN = 32
# Each watcher's message waits in memory until it is read.
MAX_BYTES_IN_FLIGHT = 150_000_000
# The game master can still watch when guests have taken all the rest.
_GAME_MASTERS_SHARE = 32
_HEARTBEAT = b""


def _too_many(cause: str) -> Refusal:
    return exhausted("TOO_MANY_WATCHERS", cause, "Close some.")


class Watch:
    """One open watch: it is counted, and ends with its token, its stream or the server."""

    def __init__(self, node: Node, stream: LiveEncounter, grant: Grant) -> None:
        self._node, self._stream, self._grant = node, stream, grant
        self._sent = time.monotonic()
        self._fight: LiveEncounter | None = None

    def _count(self, change: int) -> None:
        self._node.watchers += change
        self._stream.watchers.count += change
        self._grant.watchers += change

    def __enter__(self) -> "Watch":
        game_master = self._grant.caller.game_master
        if self._node.watchers >= MAX_WATCHERS:
            raise exhausted(
                "TOO_MANY_WATCHERS", f"A node serves at most {MAX_WATCHERS:,} watchers.", "Add a node."
            )
        if self._stream.watchers.count >= MAX_WATCHERS_OF_A_STREAM + _GAME_MASTERS_SHARE * game_master:
            raise _too_many(f"An encounter may have at most {MAX_WATCHERS_OF_A_STREAM:,} watchers on a node.")
        if self._grant.watchers >= MAX_WATCHERS_ON_A_TOKEN and not game_master:
            raise _too_many(f"A token may have at most {MAX_WATCHERS_ON_A_TOKEN} watchers.")
        self._count(1)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._count(-1)
        self.follow(None)

    def follow(self, fight: LiveEncounter | None) -> LiveEncounter | None:
        """A campaign's watch also counts as one of its running fight's, which keeps that fight live."""
        if self._fight:
            self._fight.watchers.count -= 1
        if fight:
            fight.watchers.count += 1
        self._fight = fight
        return fight

    def check(self) -> None:
        self._grant.check_valid()
        if self._stream.gone:
            raise self._stream.gone()
        self._node.check_serving()

    def sending(self, message: bytes) -> bytes:
        self.check()
        few = self._grant.caller.game_master and self._grant.watchers <= _GAME_MASTERS_SHARE
        if self._stream.watchers.count * len(message) > MAX_BYTES_IN_FLIGHT and not few:
            raise _too_many("This encounter is too large for so many watchers.")
        self._sent = time.monotonic()
        return message

    def quiet(self) -> bool:
        return time.monotonic() - self._sent >= self._node.heartbeat_seconds


class WatchCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def watch_turn_order(self, request: pb.WatchTurnOrderRequest, grant: Grant) -> AsyncIterator[bytes]:
        encounter = await self._node.current(grant, request.encounter_id)
        shown, shown_to, company = None, None, None
        with Watch(self._node, encounter, grant) as watch:
            while True:
                watch.check()
                caller = SPECTATOR if request.as_spectator else grant.caller
                if (
                    encounter.now is not shown
                    or caller != shown_to
                    or encounter.find_company() is not company
                ):
                    shown, shown_to, company = encounter.now, caller, encounter.find_company()
                    view = await encounter.view(caller, shown)
                    yield watch.sending(as_field(pb.WatchTurnOrderResponse.VIEW_FIELD_NUMBER, view))
                elif watch.quiet():
                    yield watch.sending(_HEARTBEAT)
                else:
                    await encounter.watchers.next_change()

    async def watch_events(self, request: pb.WatchEventsRequest, grant: Grant) -> AsyncIterator[bytes]:
        encounter = await self._node.current(grant, request.encounter_id)
        cursor = request.after_revision
        if cursor > encounter.now.revision:
            cause = f"The log ends at revision {encounter.now.revision}, before {cursor}."
            raise out_of_range(cause, "Start again from 0.")
        if cursor and request.after_head:
            _, head = await self._node.store.streams.end(encounter.id, cursor)
            if not head or head.hex() != request.after_head[:65].lower():
                raise out_of_range(
                    f"This log has another revision {cursor} than yours.", "Start again from 0."
                )
        with Watch(self._node, encounter, grant) as watch:
            while True:
                watch.check()
                if committed := encounter.recent(cursor + 1):
                    page = [await encounter.events(grant.caller, committed)]
                elif cursor < encounter.now.revision:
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
                    field = pb.WatchEventsResponse.REVISION_FIELD_NUMBER
                    yield watch.sending(as_field(field, revision.SerializeToString()))

    async def _running(self, grant: Grant, campaign: LiveCampaign, caller: Caller) -> LiveEncounter | None:
        """One that cannot be opened is tried again at the next change or heartbeat."""
        fight_id = running_id(caller, campaign.state.book) if caller.role else ""
        with suppress(Refusal):
            return await self._node.current(grant, fight_id) if fight_id else None
        return None

    async def watch_campaign(self, request: WatchCampaignRequest, grant: Grant) -> AsyncIterator[bytes]:
        campaign = await reporting.up_to_date(
            self._node, await self._node.campaign(grant, request.campaign_id)
        )
        shown, shown_to, fight, fight_shown = None, None, None, None
        with Watch(self._node, campaign, grant) as watch:
            while True:
                watch.check()
                caller = SPECTATOR if request.as_spectator and grant.caller.role else grant.caller
                # The fight comes first, so that its last view is not lost when the campaign says that it has
                # ended.
                if fight and not fight.gone and caller == shown_to and fight.now is not fight_shown:
                    fight_shown = fight.now
                    view = await fight.view(caller, fight_shown)
                    yield watch.sending(as_field(WatchCampaignResponse.FIGHT_FIELD_NUMBER, view))
                elif campaign.now is not shown or caller != shown_to:
                    shown, shown_to = campaign.now, caller
                    view = await view_for(campaign, caller)
                    fight, fight_shown = watch.follow(await self._running(grant, campaign, caller)), None
                    yield watch.sending(as_field(WatchCampaignResponse.CAMPAIGN_FIELD_NUMBER, view))
                elif watch.quiet():
                    if fight is None or fight.gone:
                        fight, fight_shown = watch.follow(await self._running(grant, campaign, caller)), None
                    yield watch.sending(_HEARTBEAT)
                else:
                    change = campaign.watchers.next_change()
                    await (fight.watchers.next_change(change) if fight else change)
