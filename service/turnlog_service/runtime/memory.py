"""Keeps a node's loaded streams under a ceiling for each account, and one for the node."""

import asyncio
import time
from collections import Counter
from functools import partial

from msgspec import Struct

from turnlog_service.log.streams import OWNER, StreamRow
from turnlog_service.refusal import Code, Refusal
from turnlog_service.runtime.background import in_background
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.quota import MEGABYTE
from turnlog_service.runtime.weighing import weigh

MEMORY_MEGABYTES = 400
# An account may hold one of so many parts of the node's ceiling. The owner may hold all of it.
_SHARES = 4
_LOOK_SECONDS = 0.25
# Until a stream is weighed again, each new byte of its log is charged as so many bytes of memory.
_CHARGE_FOR_GROWTH = 4
# A stream in use is weighed again once its log has grown by this. Views take memory too, and the more the
# heavier the stream is. So it is also weighed when its bytes times the seconds since pass the second figure.
_GROWTH, _BYTE_SECONDS = 2**15, 15_000_000


def _unloaded() -> Refusal:
    cause = "The server is short of memory, and has unloaded this fight or campaign. Nothing is lost."
    return Refusal(Code.UNAVAILABLE, "STORE_UNAVAILABLE", cause, "Send the request again.")


def _used_last(streams: list[LiveEncounter]) -> LiveEncounter:
    """Using a fight uses its campaign too, so for a campaign this gives its last used fight, if any."""
    by_use = sorted(streams, key=lambda stream: stream.used)
    return next((fight for fight in reversed(by_use) if fight.row.campaign_id == by_use[-1].id), by_use[-1])


class _Weight(Struct):
    bytes: int
    # The size of the log then, and the time.
    log_size: int
    weighed: float


class Memory:
    def __init__(self, live: dict[str, LiveEncounter]) -> None:
        """`live` is the node's, and streams are unloaded by taking them out of it."""
        self.ceiling = MEMORY_MEGABYTES * MEGABYTE
        self._live = live
        self._weights: dict[LiveEncounter, _Weight] = {}
        self._releasing: dict[str, asyncio.Task[None]] = {}

    def _charge(self, stream: LiveEncounter) -> int:
        weight = self._weights[stream]
        return weight.bytes + _CHARGE_FOR_GROWTH * (stream.now.size - weight.log_size)

    def charges(self) -> Counter[str]:
        """The bytes that each account holds."""
        held = Counter[str]()
        for stream in self._live.values():
            held[stream.row.account_id] += self._charge(stream)
        return held

    def _share(self, account_id: str) -> int:
        return self.ceiling if account_id == OWNER else self.ceiling // _SHARES

    async def before_load(self, row: StreamRow) -> None:
        """A stream that was loaded during its own last commit would stay behind the log."""
        if row.id in self._releasing:
            await asyncio.wait([self._releasing[row.id]])

    async def _release(self, stream: LiveEncounter) -> None:
        """However a stream ends, no watcher who has stopped reading keeps it in memory."""
        await stream.finished()
        del self._weights[stream], self._releasing[stream.id]
        self._live.pop(stream.id, None)
        for release in list(stream.watchers.releases):
            await release()

    def add(self, stream: LiveEncounter, weight: int) -> None:
        """Its views are yet to be made, so it is weighed again at the next look."""
        self._weights[stream] = _Weight(weight, stream.now.size, float("-inf"))
        self._releasing[stream.id] = asyncio.create_task(self._release(stream))
        self.make_room(spared=stream)

    def _with(self, stream: LiveEncounter) -> list[LiveEncounter]:
        """What is unloaded together. A fight refers to its campaign, whose watchers follow the fight."""
        campaign_id = stream.row.campaign_id if stream.watchers.count else ""
        campaign_id = stream.id if isinstance(stream, LiveCampaign) else campaign_id
        if not campaign_id:
            return [stream]
        return [other for other in self._live.values() if campaign_id in (other.id, other.row.campaign_id)]

    def _least_used(self, account_id: str, spared: LiveEncounter | None, full: bool) -> list[LiveEncounter]:
        """Those that nobody would miss come first. A watch that resumes is no use of a fight, but play is.
        What was used last stays unless the node is `full`, or else each call would load it again."""
        own = [stream for stream in self._live.values() if stream.row.account_id == account_id]
        kept = {spared} if full or not own else {spared, _used_last(own)}
        with_fights = {stream.row.campaign_id for stream in own}

        def use(stream: LiveEncounter) -> tuple[bool, bool, float]:
            missed = bool(stream.watchers.count or stream.busy)
            return stream.id in with_fights, missed, stream.changed if missed else stream.used

        groups = map(self._with, sorted(own, key=use))
        return next((group for group in groups if kept.isdisjoint(group)), [])

    def make_room(self, spared: LiveEncounter | None = None) -> None:
        """The account that holds most gives way, so none loses a fight to one that holds more."""
        held = self.charges()
        total = held.total()
        while held:
            over = [key for key in held if total > self.ceiling or held[key] > self._share(key)]
            if not over:
                return
            account_id = max(over, key=held.__getitem__)
            group = self._least_used(account_id, spared, full=total > self.ceiling)
            for stream in group:
                del self._live[stream.id]
                stream.end(_unloaded)
            freed = sum(map(self._charge, group)) or held[account_id]
            # What cannot be unloaded now is not made up for by other accounts.
            held[account_id] -= freed
            total -= freed
            held = +held

    def _is_due(self, stream: LiveEncounter, weight: _Weight) -> bool:
        if stream.gone or max(stream.used, stream.changed) < weight.weighed - _LOOK_SECONDS:
            return False
        grown = stream.now.size - weight.log_size >= max(_GROWTH, weight.bytes // 20)
        return grown or (time.monotonic() - weight.weighed) * weight.bytes >= _BYTE_SECONDS

    async def look(self) -> None:
        """Weighs the streams that may have grown, and unloads what is too much."""
        made_room = time.monotonic()
        for stream in [stream for stream, weight in self._weights.items() if self._is_due(stream, weight)]:
            size, began = stream.now.size, time.monotonic()
            weight = None if stream.gone else await in_background(partial(weigh, vars(stream)))
            if weight and not stream.gone:
                self._weights[stream] = _Weight(weight, size, began)
            # Weighing takes at most a quarter of the time.
            await asyncio.sleep(3 * (time.monotonic() - began))
            if began - made_room > _LOOK_SECONDS:
                made_room = began
                self.make_room()
        self.make_room()

    async def watch(self) -> None:
        """Runs until it is cancelled."""
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self.look()
