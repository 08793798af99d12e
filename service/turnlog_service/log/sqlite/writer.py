"""SQLite's one writing connection, on a thread of its own, with one sync for many requests."""

import asyncio
import errno
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain, islice
from queue import SimpleQueue
from threading import Thread
from time import perf_counter

import apsw
from msgspec import Struct

from turnlog_service.log.database import CommitStats, Conflict, Statement, disk_full, unavailable
from turnlog_service.log.sqlite.reserve import Reserve
from turnlog_service.log.streams import RevisionRow
from turnlog_service.refusal import Refusal

_log = logging.getLogger(__name__)

# SQLite takes at most 32,766 values in a statement.
_MOST_IN_A_BATCH = 500
# Each commit costs the event loop several waits for the interpreter. So writes go to the thread in groups:
# once there are enough, or once the loop has turned a few times without another. An idle loop turns in
# microseconds.
_ENOUGH, _QUIET_TURNS = 16, 6


class Write(Struct, frozen=True):
    """Stored whole or not at all: first the statements `before`, then the revisions, then the others."""

    revisions: Sequence[RevisionRow] = ()
    statements: Sequence[Statement] = ()
    before: Sequence[Statement] = ()
    # It may use the reserve.
    urgent: bool = False
    # Runs after the commit, outside any transaction.
    then: Callable[[apsw.Connection], None] | None = None


_Queued = tuple[Write, asyncio.Future[None]]


def _settle(batch: Sequence[_Queued], errors: Sequence[Exception | None]) -> None:
    for (_, waiter), error in zip(batch, errors, strict=True):
        if waiter.cancelled():
            continue
        if error:
            waiter.set_exception(error)
        else:
            waiter.set_result(None)


class Writer:
    """Commits all that is queued together. What arrives during the sync makes the next batch."""

    def __init__(self, connection: apsw.Connection, reserve: Reserve) -> None:
        self.stats = CommitStats()
        # Whether the last commit failed.
        self.failing = False
        # While the disk is full, only urgent writes are tried.
        self.full = not reserve.take()
        self._connection, self._reserve = connection, reserve
        self._loop = asyncio.get_running_loop()
        self._gathered: list[_Queued] = []
        self._queue: SimpleQueue[list[_Queued] | None] = SimpleQueue()
        self._closing = False
        self._thread = Thread(target=self._work, name="turnlog-commit", daemon=True)
        self._thread.start()

    def submit(self, write: Write) -> asyncio.Future[None]:
        """It is stored even if nobody waits for it."""
        waiter = self._loop.create_future()
        if self._closing:
            waiter.set_exception(unavailable())
            return waiter
        self._gathered.append((write, waiter))
        if len(self._gathered) == 1:
            self._loop.call_soon(self._hand_over_when_quiet, self._gathered, 0, 0)
        elif len(self._gathered) >= _ENOUGH:
            self._hand_over()
        return waiter

    def _hand_over_when_quiet(self, gathered: list[_Queued], seen: int, quiet_turns: int) -> None:
        if gathered is self._gathered:
            quiet_turns = quiet_turns + 1 if len(gathered) == seen else 0
            if quiet_turns >= _QUIET_TURNS:
                self._hand_over()
            else:
                self._loop.call_soon(self._hand_over_when_quiet, gathered, len(gathered), quiet_turns)

    def _hand_over(self) -> None:
        gathered, self._gathered = self._gathered, []
        self._queue.put(gathered)

    def retake_reserve(self, connection: apsw.Connection) -> None:
        self.full = not self._reserve.take()

    def _work(self) -> None:
        # The None that ends the queue also ends this iterator for good.
        queued = iter(self._queue.get, None)
        for first in queued:
            batch = [*chain(first, *islice(queued, min(self._queue.qsize(), _MOST_IN_A_BATCH // _ENOUGH)))]
            writes = [write for write, _ in batch]
            errors = [] if self.full else self._try(writes)
            if self.full:
                errors = [self._try([write])[0] if write.urgent else disk_full() for write in writes]
            self._loop.call_soon_threadsafe(_settle, batch, errors)

    def _try(self, writes: Sequence[Write]) -> Sequence[Exception | None]:
        began = perf_counter()
        try:
            conflicts = self._commit(writes)
            if any(write.revisions or write.statements for write in writes):
                self.stats.commits += 1
                self.stats.seconds += perf_counter() - began
                self.failing = False
            for write in writes:
                if write.then:
                    write.then(self._connection)
            return conflicts
        except Exception as error:
            refusal = self._failed(error)
            return [refusal() for _ in writes]

    def _failed(self, error: Exception) -> Callable[[], Refusal]:
        if not (self.failing or self.full):
            _log.error("A write to the database failed: %s", error)
        self.failing = True
        no_room = self._connection.system_errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if isinstance(error, apsw.FullError) or (isinstance(error, apsw.IOError) and no_room):
            self._reserve.release()
            self.full = True
        try:
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK")
        except apsw.Error as second:
            _log.error("A rollback failed: %s", second)
        with suppress(apsw.Error):
            # Lets the next write use the write-ahead log from its start, where it needs no new room.
            self._connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)
        return disk_full if self.full else unavailable

    def _commit(self, writes: Sequence[Write]) -> Sequence[Conflict | None]:
        # Stored together, a new stream would go first, and take in what was meant for a deleted one.
        if not any(write.before for write in writes[1:]):
            with suppress(apsw.ConstraintError):
                self._store(writes)
                return [None] * len(writes)
        conflicts: list[Conflict | None] = []
        with self._connection:
            conflicts += map(self._store_alone, writes)
        return conflicts

    def _store_alone(self, write: Write) -> Conflict | None:
        try:
            self._store([write])
        except apsw.ConstraintError:
            return Conflict()
        return None

    def _store(self, writes: Sequence[Write]) -> None:
        """In few statements, since after each this thread must wait for the interpreter."""
        rows = [row for write in writes for row in write.revisions]
        statements = [statement for write in writes for statement in write.before]
        for start in range(0, len(rows), _MOST_IN_A_BATCH):
            some = rows[start : start + _MOST_IN_A_BATCH]
            places = ",".join(["(?,?,?,?,?,?,?,?)"] * len(some))
            statements.append(
                Statement(f"INSERT INTO revisions VALUES {places}", [*chain.from_iterable(some)])
            )
        statements += [statement for write in writes for statement in write.statements]
        if len(statements) == 1:
            self._connection.execute(*statements[0], can_cache=len(rows) <= 64)
        elif statements:
            with self._connection:
                for statement in statements:
                    self._connection.execute(*statement, can_cache=len(rows) <= 64)

    async def close(self) -> None:
        """Finishes what is queued. Later writes fail."""
        self._closing = True
        self._hand_over()
        self._queue.put(None)
        await asyncio.to_thread(self._thread.join)
        self._connection.close()
