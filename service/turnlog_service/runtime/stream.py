"""One event stream's command loop. Only its task changes the state, which never runs ahead of the log."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from msgspec import Struct

from turnlog_service.log import chain
from turnlog_service.log.database import Conflict, Statement, unavailable
from turnlog_service.log.shielding import shielded
from turnlog_service.log.store import Store
from turnlog_service.log.streams import RevisionRow, StreamRow
from turnlog_service.refusal import Code, Refusal
from turnlog_service.runtime.background import Lane
from turnlog_service.runtime.history import SNAPSHOT_EVERY, Committed, History, S, StateAt, unknown_encounter
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.watchers import Watchers

T = TypeVar("T")


class Draft(Struct, Generic[S], frozen=True):
    """A revision that is decided and sealed, but not yet stored."""

    state: S
    body: bytes
    head: bytes
    # The revision that it goes back to, if it is an undo or a redo.
    restores: int = 0
    # Stored in the same commit.
    also: Sequence[Statement] = ()


Decider = Callable[[StateAt[S]], Awaitable[Draft[S]]]
_Job = tuple[Callable[[], Awaitable[Any]], asyncio.Future[Any]]


class LiveStream(Generic[S]):
    def __init__(
        self, store: Store, row: StreamRow, history: History[S], lane: Lane, now: StateAt[S]
    ) -> None:
        self.id, self.row, self.history, self.lane, self.now = row.id, row, history, lane, now
        self.watchers = Watchers()
        self.used = time.monotonic()
        # When it last got a revision, if it has since it was loaded.
        self.changed = float("-inf")
        # Why it can no longer be used, once it cannot.
        self.gone: Callable[[], Refusal] | None = None
        # Whether the store may hold more than `now`: other nodes write to it, or a write ended in doubt.
        self.may_be_behind = store.shared
        self.busy = False
        self._store = store
        self._recent: deque[Committed[S]] = deque(maxlen=2)
        self._jobs: asyncio.Queue[_Job | None] = asyncio.Queue()
        self._next_catch_up: asyncio.Future[None] | None = None
        self._task = asyncio.create_task(self._loop())

    async def _loop(self) -> None:
        """Takes one job at a time. One that has begun runs to its end even if its caller gives up."""
        while queued := await self._jobs.get():
            job, answer = queued
            try:
                if self.gone:
                    raise self.gone()
                result = None if answer.cancelled() else await job()
            except Exception as error:
                if not answer.cancelled():
                    answer.set_exception(error)
            else:
                if not answer.cancelled():
                    answer.set_result(result)
            self.busy = not self._jobs.empty()
        self.busy = False

    async def _write(self, request: RequestId, decide: Decider[S]) -> Committed[S]:
        streams, conflicted_at = self._store.streams, None
        while True:
            if self.may_be_behind:
                await self._catch_up()
            # Looked up first, so that no die is rolled for a request that cannot be stored.
            if repeat := await streams.repeat(self.id, request.key):
                request.check_repeats(repeat.request_digest)
                if repeat.revision > self.now.revision:
                    await self._catch_up()
                return await self.stored(repeat.revision)
            before = self.now
            if before is conflicted_at:
                raise unavailable()
            draft = await decide(before)
            head, body = draft.head, draft.body
            row = RevisionRow(
                self.id,
                before.revision + 1,
                request.key,
                request.digest,
                draft.restores,
                head,
                body,
                chain.checksum(head, body),
            )
            try:
                await streams.append(row, before.head, *draft.also)
            except Conflict:
                # Another node was first.
                self.may_be_behind, conflicted_at = True, before
                continue
            except Refusal:
                # It may have been stored all the same.
                self.may_be_behind = True
                raise
            self._store.stats.revisions += 1
            committed = Committed(before, before.after(draft.state, head, body), body)
            self._publish(committed)
            if row.revision % SNAPSHOT_EVERY == 0:
                await self.history.keep_snapshot(self.now, self.is_large(self.now.state))
            return committed

    def _publish(self, committed: Committed[S]) -> None:
        self.now, self.changed = committed.after, time.monotonic()
        self._recent.append(committed)
        self.watchers.wake()

    async def _catch_up(self) -> None:
        self._next_catch_up = None
        latest, head = await self._store.streams.end(self.id, self.now.revision)
        if head != self.now.head:
            why = _log_replaced if await self._store.directory.find(self.id) else unknown_encounter
            self.end(why)
            raise why()
        if latest > self.now.revision:
            async for revisions in self.history.map(self.now.revision, latest, lambda c: c, self.now):
                for committed in revisions:
                    self._publish(committed)
        self.may_be_behind = self._store.shared

    def _queue(self, job: Callable[[], Awaitable[T]]) -> asyncio.Future[T]:
        if self.gone:
            raise self.gone()
        answer = asyncio.get_running_loop().create_future()
        self._jobs.put_nowait((job, answer))
        self.busy = True
        return answer

    def submit(self, request: RequestId, decide: Decider[S]) -> Awaitable[Committed[S]]:
        """Gives the request's revision once it is stored. A repeat gets the first one's."""
        return self._queue(partial(self._write, request, decide))

    async def catch_up(self) -> None:
        """Takes in what the store holds beyond `now`. Callers who ask together share one look."""
        if self._next_catch_up is None:
            self._next_catch_up = self._queue(self._catch_up)
        await shielded(self._next_catch_up)

    def recent(self, revision: int) -> Committed[S] | None:
        back = self.now.revision - revision
        return self._recent[-1 - back] if 0 <= back < len(self._recent) else None

    async def stored(self, revision: int) -> Committed[S]:
        if committed := self.recent(revision):
            return committed
        ((committed,),) = [found async for found in self.history.map(revision - 1, revision, lambda c: c)]
        return committed

    async def at(self, revision: int) -> StateAt[S]:
        if revision == self.now.revision:
            return self.now
        committed = self.recent(revision + 1)
        return committed.before if committed else await self.history.at(revision)

    def is_large(self, state: S) -> bool:
        """Whether working with this state can take long enough to hold up other streams."""
        return True

    def end(self, why: Callable[[], Refusal]) -> asyncio.Task[None]:
        """Refuses what is queued and all that comes later, and ends the watches. Gives the loop's task."""
        self.gone = why
        self._jobs.put_nowait(None)
        self.watchers.wake()
        return self._task

    async def finished(self) -> None:
        """After `end`, waits for the job that was under way."""
        await asyncio.wait([self._task])


def _log_replaced() -> Refusal:
    return Refusal(Code.UNAVAILABLE, "LOG_REPLACED", "The stored log was replaced.", "Try again.")
