"""Follows what other nodes write to a shared store: at once on a hint, and by polling in case one is lost."""

import asyncio
import contextlib
import logging
from collections.abc import Iterable

from turnlog_service.log.store import Mark
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.store_health import POLL_SECONDS

_log = logging.getLogger(__name__)


class OtherNodes:
    """Only streams that have a call open are followed. Any other call asks the store for itself."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._hinted: set[str] = set()
        self._due = asyncio.Event()
        self._access_changes: dict[str, int] = {}

    async def follow(self) -> None:
        """Runs until it is cancelled."""
        self._node.store.follow(self._hint)
        await asyncio.gather(self._poll(), self._heed_hints())

    def _hint(self, stream_ids: Iterable[str]) -> None:
        self._hinted.update(filter(self._node.live.__contains__, stream_ids))
        if self._hinted:
            self._due.set()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            followed = self._node.followed()
            self._access_changes = {
                key: seen for key, seen in self._access_changes.items() if key in followed
            }
            await self._look_at(followed)
            with contextlib.suppress(Refusal):
                await self._node.participants_changed("")

    async def _heed_hints(self) -> None:
        while await self._due.wait():
            self._due.clear()
            hinted, self._hinted = self._hinted, set()
            live = self._node.live
            campaigns = (
                self._node.followed()
                if any(isinstance(live.get(key), LiveCampaign) for key in hinted)
                else ()
            )
            await self._look_at(
                {key for key in hinted if key in campaigns or (key in live and live[key].watchers.count)}
            )

    async def _look_at(self, stream_ids: set[str]) -> None:
        with contextlib.suppress(Refusal):
            if stream_ids:
                marks = await self._node.store.marks(stream_ids)
                # A stream whose command loop is held up must not hold up the others' next look.
                looks = [asyncio.create_task(self._take_in(key, marks.get(key))) for key in stream_ids]
                await asyncio.wait(looks, timeout=0.1)

    async def _take_in(self, stream_id: str, mark: Mark | None) -> None:
        try:
            # Access comes first, so that a revoked watcher is not shown what was written after.
            if mark is None or mark.access_changes != self._access_changes.get(stream_id):
                await self._node.participants_changed(stream_id)
                if mark:
                    self._access_changes[stream_id] = mark.access_changes
            stream = self._node.live.get(stream_id)
            if stream and (mark is None or mark.head != stream.now.head):
                await stream.catch_up()
        except Refusal:
            # The next poll tries again, and the other streams go on.
            pass
        except Exception:
            _log.exception("Following a stream failed")
