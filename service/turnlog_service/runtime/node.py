"""One server's live streams: it loads them, keeps them while they are used, and ends their calls."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from functools import partial
from weakref import WeakValueDictionary

from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log.database import unavailable
from turnlog_service.log.directory import DELETED, unreported_statement
from turnlog_service.log.shielding import shielded
from turnlog_service.log.sqlite import SqliteStore
from turnlog_service.log.store import Store
from turnlog_service.log.streams import CAMPAIGN, OWNER, StreamRow
from turnlog_service.pool import Pool
from turnlog_service.refusal import Code, Refusal
from turnlog_service.runtime.access import Access, Grant
from turnlog_service.runtime.background import Lane
from turnlog_service.runtime.campaign import LiveCampaign, reducer_for
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.history import History, StateAt, unknown_campaign, unknown_encounter
from turnlog_service.runtime.memory import Memory
from turnlog_service.runtime.store_health import POLL_SECONDS, StoreHealth
from turnlog_service.runtime.weighing import weigh
from turnlog_service.views.prompts import Seats

# With the timer's own pace a heartbeat comes within 12 seconds, and clients give up on a stream after 18.
HEARTBEAT_SECONDS = 9.0
IDLE_SECONDS = 600.0
# For each account. A stream takes memory while it loads, before it can be weighed.
_LOADS_AT_ONCE = 4

_STOPPING = ("SERVER_STOPPING", "The server is stopping.", "Connect again shortly.")
_CUT_OFF = ("STORE_UNAVAILABLE", "This node has lost its database.", "Connect again shortly.")


def _to_keep(row: StreamRow, replayed: StateAt[Encounter]) -> tuple[StateAt[Encounter], int]:
    """A copy and its weight. Each message of a replayed state holds on to the whole revision it came from."""
    snapshots = reducer_for(row).snapshots
    copy = snapshots.decode(snapshots.encode(replayed))
    return copy, weigh(copy)


class Node:
    def __init__(
        self,
        store: Store,
        owner_token: str,
        heartbeat_seconds: float = HEARTBEAT_SECONDS,
        idle_seconds: float = IDLE_SECONDS,
    ) -> None:
        self.store = store
        self.access = Access(store, owner_token)
        self.heartbeat_seconds = min(heartbeat_seconds, HEARTBEAT_SECONDS)
        self.live: dict[str, LiveEncounter] = {}
        self.memory = Memory(self.live)
        self.watchers = 0
        self.pool = Pool()
        # What `GetCaller` says about this server's addresses.
        self.public_url = self.public_grpc_address = ""
        self.health = StoreHealth(store)
        # Why every watch must end, while there is such a reason.
        self.ending: tuple[str, str, str] | None = None
        self._idle_seconds = idle_seconds
        self._lanes: WeakValueDictionary[str, Lane] = WeakValueDictionary()
        self._opening: dict[str, asyncio.Task[LiveEncounter]] = {}
        self._loads: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._incoming: dict[asyncio.Timeout, Grant] = {}
        loops = (self._tick(), self._settle_doubts(), self.health.watch(), self.memory.watch())
        self._tasks = [asyncio.create_task(loop) for loop in (self._note_file(), *loops)]

    async def _note_file(self) -> None:
        """Closes the join codes of a restored SQLite file. It runs before any call does."""
        while isinstance(self.store, SqliteStore):
            with contextlib.suppress(Refusal):
                await self.store.directory.note_file(self.store.path, self.store.restored)
                break
            await asyncio.sleep(POLL_SECONDS)

    def lane(self, stream_id: str) -> Lane:
        return self._lanes.setdefault(stream_id, Lane())

    async def load(self, row: StreamRow) -> tuple[History[Encounter], StateAt[Encounter]]:
        """Reads an encounter from the store, and does not keep it."""
        history = History(self.store, row, reducer_for(row), self.lane(row.id))
        try:
            return history, await history.latest()
        except Refusal as refusal:
            if refusal.reason == "NEWER_LOG":
                self.store.directory.forget_summary(row.id)
            raise

    async def row_of(self, grant: Grant, stream_id: str) -> StreamRow:
        """Of a stream that the token is good for. Nothing else of another's is read."""
        grant.check_valid()
        row = (
            await self.store.directory.find(stream_id)
            if len(stream_id) <= 64 and stream_id.isalnum()
            else None
        )
        if row is None or not grant.reaches(row):
            raise unknown_encounter()
        return row

    async def _load_live(self, row: StreamRow) -> LiveEncounter:
        try:
            async with self._loads.setdefault(row.account_id, asyncio.Semaphore(_LOADS_AT_ONCE)):
                await self.memory.before_load(row)
                history, now = await self.load(row)
                now, weight = await self.lane(row.id).run(partial(_to_keep, row, now))
            # A deletion during the load would have found nothing to end.
            if not row.is_same_log(await self.store.directory.find(row.id)):
                raise unknown_encounter()
            kind = LiveCampaign if row.kind == CAMPAIGN else LiveEncounter
            stream = self.live[row.id] = kind(self.store, row, history, self.lane(row.id), now)
            if isinstance(stream, LiveCampaign):
                stream.find_seats = stream.seats
            self.memory.add(stream, weight)
            return stream
        finally:
            del self._opening[row.id]

    async def open(self, row: StreamRow) -> LiveEncounter:
        """For the server's own use: no token is checked."""
        stream = self.live.get(row.id)
        if stream is None or stream.gone:
            if row.id not in self._opening:
                self._opening[row.id] = asyncio.create_task(self._load_live(row))
            stream = await shielded(self._opening[row.id])
        stream.used = time.monotonic()
        return stream

    async def campaign_of(self, stream: LiveEncounter) -> LiveCampaign | None:
        """A fight's campaign, or a campaign itself. A fight plays on even if its campaign cannot be read."""
        if isinstance(stream, LiveCampaign):
            return stream
        await stream.learn_campaign()
        if not (campaign_id := stream.row.campaign_id):
            return None
        campaign = self.live.get(campaign_id)
        if campaign is None or campaign.gone:
            row, campaign, alone = await self.store.directory.find(campaign_id), None, Seats(campaign_id)
            stream.find_seats = lambda: alone
            with contextlib.suppress(Refusal):
                campaign = await self.open(row) if row else None
        if not isinstance(campaign, LiveCampaign):
            return None
        campaign.used, stream.find_seats = time.monotonic(), campaign.seats
        return campaign

    async def check_known_to(self, caller: Caller, stream: LiveEncounter) -> None:
        """A campaign's players and spectators do not know of a fight that has not started."""
        if caller.game_master or isinstance(stream, LiveCampaign):
            return
        if not stream.now.state.fight.round and stream.may_be_behind:
            await stream.catch_up()
        if not stream.now.state.fight.round:
            raise unknown_encounter()

    async def encounter(self, grant: Grant, encounter_id: str) -> LiveEncounter:
        """An encounter, or a campaign's party, that the token is good for. It may be behind the store, which
        a write sees to itself."""
        stream = self.live.get(encounter_id)
        if stream is None or stream.gone or grant.revoked or not grant.reaches(stream.row):
            stream = await self.open(await self.row_of(grant, encounter_id))
        stream.used = time.monotonic()
        if grant.campaign_id:
            grant.check_admitted()
            await self.check_known_to(grant.caller, stream)
        if stream.row.campaign_id or stream.now.state.fight.moves:
            await self.campaign_of(stream)
        return stream

    async def current(self, grant: Grant, encounter_id: str) -> LiveEncounter:
        """As `encounter`, with all that has been acknowledged anywhere."""
        encounter = await self.encounter(grant, encounter_id)
        if encounter.may_be_behind:
            await encounter.catch_up()
            campaign = await self.campaign_of(encounter)
            if campaign and campaign is not encounter:
                await campaign.catch_up()
        return encounter

    async def campaign(self, grant: Grant, campaign_id: str) -> LiveCampaign:
        """A campaign that the token is good for, with all that has been acknowledged anywhere."""
        campaign = self.live.get(campaign_id)
        try:
            if campaign is None or campaign.gone or grant.revoked or not grant.reaches(campaign.row):
                row = await self.row_of(grant, campaign_id)
                campaign = await self.open(row) if row.kind == CAMPAIGN else None
            if isinstance(campaign, LiveCampaign) and campaign.may_be_behind:
                await campaign.catch_up()
        except Refusal as refusal:
            raise unknown_campaign() if refusal.reason == "UNKNOWN_ENCOUNTER" else refusal from None
        if not isinstance(campaign, LiveCampaign):
            raise unknown_campaign()
        campaign.used = time.monotonic()
        return campaign

    async def delete(self, row: StreamRow) -> None:
        """Removes a stream, and ends its calls and tokens, even if the caller gives up."""

        async def whole() -> None:
            try:
                await self.store.streams.delete(
                    row.id, *[unreported_statement(row, DELETED)] * bool(row.campaign_id)
                )
            finally:
                if not await self.store.directory.find(row.id):
                    if stream := self.live.pop(row.id, None):
                        stream.end(unknown_campaign if row.kind == CAMPAIGN else unknown_encounter)
                    await self.participants_changed(row.id)

        await shielded(whole())

    async def participants_changed(self, stream_id: str) -> None:
        """The empty id stands for the accounts."""
        if not await self.access.refresh(stream_id) and not stream_id:
            return
        changed = self.live.get(stream_id)
        if changed and not isinstance(changed, LiveCampaign):
            changed.watchers.wake()
        else:
            for stream in self.live.values():
                if (
                    stream_id in (stream.id, stream.row.campaign_id)
                    if stream_id
                    else stream.row.account_id != OWNER
                ):
                    stream.watchers.wake()
        self._interrupt()

    def check_serving(self) -> None:
        if self.ending:
            raise Refusal(Code.UNAVAILABLE, *self.ending)

    @contextlib.asynccontextmanager
    async def incoming(self, grant: Grant) -> AsyncIterator[None]:
        """Holds a call that waits for its client's messages, and ends it with its token or the server."""
        self.check_serving()
        try:
            async with asyncio.timeout(None) as scope:
                self._incoming[scope] = grant
                yield
        except TimeoutError:
            grant.check_valid()
            self.check_serving()
            raise
        finally:
            self._incoming.pop(scope, None)

    def _interrupt(self) -> None:
        for scope, grant in list(self._incoming.items()):
            if grant.revoked or self.ending is _STOPPING:
                del self._incoming[scope]
                scope.reschedule(0)

    def followed(self) -> set[str]:
        """The streams that have a watch or another long call open."""
        watched = [stream for stream in self.live.values() if stream.watchers.count]
        ids = {key for stream in watched for key in (stream.id, stream.row.campaign_id)}
        return ids.union(grant.stream_id for grant in self._incoming.values()) - {""}

    async def _settle_doubts(self) -> None:
        """A write that failed may have been stored all the same, and watchers must not miss it."""
        while not self.store.shared:
            await asyncio.sleep(POLL_SECONDS)
            for stream in [stream for stream in self.live.values() if stream.may_be_behind]:
                with contextlib.suppress(Refusal):
                    await stream.catch_up()

    async def _tick(self) -> None:
        """One timer serves every watch's heartbeat, and drops idle streams from memory."""
        while True:
            await asyncio.sleep(min(self.heartbeat_seconds, self._idle_seconds) / 3)
            if self.store.shared and self.ending is not _STOPPING:
                # Other nodes may be playing on, and heartbeats would pass an old view off as the present one.
                self.ending = _CUT_OFF if self.health.lost else None
            for index, stream in enumerate(list(self.live.values())):
                stream.watchers.wake()
                # A stream that was loaded anew during a commit would stay behind the log.
                if stream.watchers.count or stream.busy:
                    stream.used = time.monotonic()
                    if campaign := self.live.get(stream.row.campaign_id):
                        campaign.used = stream.used
                elif (
                    time.monotonic() - stream.used > self._idle_seconds and self.live.get(stream.id) is stream
                ):
                    del self.live[stream.id]
                    stream.end(unavailable)
                if index % 20 == 19:
                    await asyncio.sleep(0)
            self.access.forget_all_but(self.live)

    def end_watches(self) -> None:
        self.ending = _STOPPING
        self._interrupt()
        for stream in self.live.values():
            stream.watchers.wake()

    @property
    def healthy(self) -> bool:
        return not self.health.problem and not self.ending

    async def close(self) -> None:
        self.pool.close()
        for task in self._tasks:
            task.cancel()
        if loops := [stream.end(unavailable) for stream in self.live.values()]:
            await asyncio.wait(loops, timeout=5)
        await self.store.close()
